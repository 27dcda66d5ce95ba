name: production-health

# Five SLOs that need no reference answers and no model: success, latency, cost, and the rates of two
# statuses, critic_end (the agent's critic gave up) and failure_no_LLM (the model could not be reached).
use: [observable]
target: recorded

samples:
  - file: log.jsonl
    # Our name for each value, and where your log has it.
    fields:
      timestamp: time
      input: request.question
      output: reply
      status: result.status
      latency_ms: result.ms
      cost_usd: result.usd
    # On a live log, look at the last day only:
    # since: 24h

# Yours replace the preset's.
slos:
  latency_ms.p99: {max: 20s, min_count: 5}
