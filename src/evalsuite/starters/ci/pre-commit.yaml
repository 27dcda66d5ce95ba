repos:
  - repo: local
    hooks:
      - id: evalsuite-validate
        name: evalsuite validate
        entry: >-
          evalsuite validate SUITE_PATH
        language: system
        pass_filenames: false
