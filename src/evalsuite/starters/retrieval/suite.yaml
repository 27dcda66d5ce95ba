name: handbook-bot
target:
  python: bot.py:answer

# With no judge_model, each judge uses its fallback, and the report says so. For real judging, remove "# "
# from the next line, and put OPENAI_API_KEY=... in a file called .env beside this one.
# judge_model: {name: gpt-5.4-mini}

judges:
  faithfulness:
    fallback:
      formula: "{{ output in context or 'does not say' in output }}"
  correctness:
    fallback: contains_expected

samples:
  - {id: leave, input: "How much paid leave do I get?", expected: 25 days}
  - {id: expenses, input: "When are expenses repaid?", expected: 14 days}
  - {id: remote, input: 可以远程办公吗？, expected: 两天}
  - {id: unknown, input: "Is there a gym?", expected: does not say}

checks:
  - judge: faithfulness
  - judge: correctness
