name: 员工手册问答
language: zh
target:
  python: bot.py:answer

# 没有 judge_model 时，每个裁判都会改用它的备用检查（fallback），报告里会注明。要让模型来评判，
# 请删掉下一行开头的“# ”，并在本文件旁边新建一个名为 .env 的文件，写上 OPENAI_API_KEY=...
# judge_model: {name: gpt-5.4-mini}

judges:
  faithfulness:
    fallback:
      formula: "{{ output in context or '没有相关规定' in output }}"
  correctness:
    fallback: contains_expected

samples:
  - {id: 年假, input: 带薪年假有几天？, expected: 25天}
  - {id: 报销, input: 报销多久到账？, expected: 14天}
  - {id: 远程办公, input: 可以远程办公吗？, expected: 两天}
  - {id: 手册之外, input: 公司有健身房吗？, expected: 没有相关规定}

checks:
  - judge: faithfulness
  - judge: correctness
