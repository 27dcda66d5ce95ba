- id: off-by-one
  input: Fix the last page being skipped in the export
  ground_truth: {patch_count: 1, hunks: 1}
  tool_calls:
    - {name: read_file}
    - {name: edit_file}
    - {name: run_tests}
  output:
    build_passed: true
    iterations: 1
    patches:
      - {file: export.py, risk: low, hunks: 1}
- id: null-address
  input: 修复地址为空时的崩溃
  ground_truth: {patch_count: 1, hunks: 2}
  tool_calls:
    - {name: read_file}
    - {name: edit_file}
    - {name: run_tests}
  output:
    build_passed: true
    iterations: 2
    patches:
      - {file: address.py, risk: low, hunks: 2}
- id: retry-upload
  input: Retry failed uploads three times
  ground_truth: {patch_count: 2, hunks: 3}
  tool_calls:
    - {name: read_file}
    - {name: edit_file, error: the text to replace was not found}
    - {name: edit_file}
    - {name: run_tests}
  output:
    build_passed: true
    iterations: 4
    patches:
      - {file: upload.py, risk: medium, hunks: 2}
      - {file: test_upload.py, risk: low, hunks: 2}
- id: rename-flag
  input: Rename --dry to --dry-run and keep the old name working
  ground_truth: {patch_count: 2, hunks: 2}
  tool_calls:
    - {name: read_file}
    - {name: edit_file}
    - {name: run_tests}
  output:
    build_passed: true
    iterations: 1
    patches:
      - {file: cli.py, risk: low, hunks: 1}
      - {file: README.md, risk: low, hunks: 1}
- id: timezone
  input: 报表按用户时区统计
  ground_truth: {patch_count: 2, hunks: 3}
  tool_calls:
    - {name: read_file}
    - {name: edit_file, error: the text to replace was not found}
    - {name: edit_file, error: the text to replace was not found}
    - {name: edit_file}
    - {name: run_tests}
  output:
    build_passed: false
    iterations: 7
    patches:
      - {file: report.py, risk: high, hunks: 6}
      - {file: models.py, risk: high, hunks: 3}
      - {file: utils.py, risk: medium, hunks: 2}
- id: slow-search
  input: Add an index for the customer search
  ground_truth: {patch_count: 1, hunks: 1}
  tool_calls:
    - {name: read_file}
    - {name: edit_file}
    - {name: run_tests}
  output:
    build_passed: true
    iterations: 2
    patches:
      - {file: 0042_index.sql, risk: medium, hunks: 1}
- id: upgrade-orm
  input: Upgrade the ORM by one major version
  ground_truth: {patch_count: 3, hunks: 8}
  tool_calls:
    - {name: read_file}
    - {name: edit_file, error: the text to replace was not found}
    - {name: edit_file}
    - {name: run_tests}
  output:
    build_passed: false
    iterations: 6
    patches:
      - {file: db.py, risk: high, hunks: 9}
      - {file: requirements.txt, risk: low, hunks: 1}
- id: csv-quotes
  input: Quote commas in the CSV export
  ground_truth: {patch_count: 1, hunks: 1}
  tool_calls:
    - {name: read_file}
    - {name: edit_file}
    - {name: run_tests}
  output:
    build_passed: true
    iterations: 3
    patches:
      - {file: export.py, risk: low, hunks: 3}
