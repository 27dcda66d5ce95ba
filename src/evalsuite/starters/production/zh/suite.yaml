name: 线上健康度
language: zh

# 五条 SLO，不需要参考答案，也不需要模型：成功率、耗时、费用，以及两种状态的占比，
# 即 critic_end（智能体的自检环节放弃了）和 failure_no_LLM（连不上模型）。
use: [observable]
target: recorded

samples:
  - file: log.jsonl
    # 冒号左边是 evalsuite 的字段名，右边是它在你的日志里的位置。
    fields:
      timestamp: time
      input: request.question
      output: reply
      status: result.status
      latency_ms: result.ms
      cost_usd: result.usd
    # 如果是持续写入的日志，可以只看最近一天：
    # since: 24h

# 你写的 SLO 会替换预设里同名的那一条。
slos:
  latency_ms.p99: {max: 20s, min_count: 5}
