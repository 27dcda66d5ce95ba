# yaml-language-server: $schema=../../schemas/suite.schema.json
name: coding-agent
description: Invented code changes, graded on six weighted dimensions.
# With no judge_model, minimality_judge falls back to its formula, and the report says so.
use: [coding_agent, minimality_judge]
target: recorded
samples: changes.yaml
slos:
  pass_rate: {min: 70%}
  build_pass: {min: 70%}
  score: {min: 0.75}
