# yaml-language-server: $schema=../../schemas/suite.schema.json
name: command-agent
target:
  command: [python3, program.py]
samples:
  - id: planned
    input: Plan my day
    expected: "1. Coffee"
    mock_responses:
      You are a planner: [1. Coffee]
checks: [equals]
