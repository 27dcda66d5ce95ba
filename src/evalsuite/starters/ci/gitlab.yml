evalsuite:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    # An agent can change while this repository does not. Add a schedule under Build > Pipeline schedules.
    - if: $CI_PIPELINE_SOURCE == "schedule"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    # Where evalsuite is installed from: git+ and the address of its repository.
    SOURCE: INSTALL_SOURCE
  script:
    - |
      pip install "${SOURCE:?Set the CI/CD variable EVALSUITE_SOURCE to git+ and the address of evalsuite}"
    - |
      evalsuite run SUITE_PATH --strict --out evalsuite-report
  artifacts:
    when: always
    expose_as: evalsuite report
    paths:
      - evalsuite-report/
    reports:
      junit:
        - evalsuite-report/junit.xml
        - evalsuite-report/*/junit.xml
