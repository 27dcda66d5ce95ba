name: support-chatbot

# The agent under test. This one is a stand-in that needs no key. To test a real model, replace the
# two lines below with these, and put OPENAI_API_KEY=... in a file called .env beside this one:
#
# target:
#   model: {name: gpt-5.4-mini}
#   system_file: answers.txt
target:
  python: bot.py:answer

# The questions, and what each answer must and must not say. Open it in Excel, and add rows.
samples: questions.csv

# These apply to every row, as well as the row's own "must" columns.
checks:
  - non_empty
  - length: {max: 300}

# Every row must pass. To allow some to fail, remove the # from the next two lines.
# slos:
#   pass_rate: {min: 90%}
