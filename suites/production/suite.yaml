# yaml-language-server: $schema=../../schemas/suite.schema.json
# Try: evalsuite monitor suites/production/suite.yaml --by model
name: support-production
description: Twelve invented hours of traffic, from make_log.py.
use: [observable]
target: recorded
samples:
  - file: log.jsonl
    fields:
      timestamp: time
      input: request.question
      output: reply
      status: result.status
      latency_ms: result.ms
      cost_usd: result.usd
slos:
  status.critic_end.rate: {max: 20%}
