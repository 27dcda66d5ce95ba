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

# Checks for every row go under `checks`; `evalsuite checks` lists them. With none here, a row
# whose "must" columns are all blank is refused, which is a good reminder to fill them in.
checks:

# The share of the rows that must pass.
slos:
  pass_rate: {min: 100%}
