description: Health of a production log. It needs no reference answers and no model.

vars:
  success_statuses: [success]

slos:
  success_rate: {min: 0.85}
  status.critic_end.rate: {max: 0.10}
  latency_ms.p99: {max: 30000}
  cost_usd.p99: {max: 0.50}
  status.failure_no_LLM.rate: {max: 0.02}
