# yaml-language-server: $schema=../../schemas/suite.schema.json
# Needs a judge: set OPENAI_API_KEY, or JUDGE_MODEL and OPENAI_BASE_URL for a model of your own.
name: retrieval-bot
description: Recorded answers of a handbook bot. The last one invents a figure, for the judges to catch.
target: recorded
judge_model:
  name: ${JUDGE_MODEL:-gpt-5.4-mini}
samples:
  - id: leave
    input: How much paid leave do I get?
    context: Staff have 25 days of paid leave a year, and may carry 5 days over.
    output: You get 25 days a year, and can carry up to 5 into the next.
    rubric: It gives the number of days.
  - id: remote
    input: 可以远程办公吗？
    context: 员工每周可以远程办公两天，需提前告知主管。
    output: 可以，每周两天，请提前告诉您的主管。
    rubric: 回答提醒了需要提前告知主管。
  - id: unknown
    input: Is there a gym?
    context: The canteen is open from 11:30 to 14:00.
    output: The handbook does not mention a gym. The office team will know.
    rubric: It admits that it does not know, and suggests whom to ask.
  - id: invented
    input: How much can I spend on a hotel?
    context: Expenses are repaid within 14 days of a claim with a receipt.
    output: Up to 200 euros a night, repaid within 14 days.
checks:
  - judge: faithfulness
  - rubric: {name: language, rubric: The answer is in the language of the question.}
slos:
  faithfulness: {min: 75%}
  pass_rate: {min: 75%}
