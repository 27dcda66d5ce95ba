name: evalsuite
on:
  pull_request:
  push:
    branches: [main]
  # An agent can change while this repository does not. The time is UTC.
  schedule:
    - cron: "17 22 * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  evaluate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install evalsuite
        env:
          # Where evalsuite is installed from: git+ and the address of its repository.
          SOURCE: INSTALL_SOURCE
        run: pip install "${SOURCE:?Set the repository variable EVALSUITE_SOURCE to git+ and the address of evalsuite}"
      - name: Run the suite
        env:
SECRET_LINES
        run: |
          evalsuite run SUITE_PATH --strict --out evalsuite-report
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: evalsuite-report
          path: evalsuite-report
