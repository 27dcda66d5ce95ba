name: stored
target: {python: "agent.py:answer"}
baseline: baseline.json
repeats: 2
samples:
  - {input: 苏州, must_mention: [晴], tags: [zh]}
  - {id: wrong, input: Oslo, must_mention: [rain, Oslo]}
  - turns: [{input: a, must_call: look}, {input: b}]
