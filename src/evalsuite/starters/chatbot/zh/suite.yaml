name: 客服机器人
language: zh

# 被测的智能体。这里用的是一个不需要密钥的示例。要测试真实的模型，请把下面两行换成这几行，
# 并在本文件旁边新建一个名为 .env 的文件，写上 OPENAI_API_KEY=...
#
# target:
#   model: {name: gpt-5.4-mini}
#   system_file: answers.txt
target:
  python: bot.py:answer

# 问题，以及每条回答必须包含和禁止包含的内容。用 Excel 或 WPS 打开这个文件就可以添加用例。
# fields 下面，冒号左边是 evalsuite 的字段名，右边是表格里的列名。
samples:
  - file: questions.csv
    fields:
      id: 编号
      input: 问题
      must_mention: 必须包含
      must_not_mention: 禁止包含
      tags: 标签

# 对每一行都要做的检查写在 checks 下面；运行 evalsuite checks --language zh 可以列出所有检查项。
# 这里留空时，“必须包含”和“禁止包含”都没填的行会被拒绝，正好提醒你补上。
checks:

# 必须通过的行所占的比例。
slos:
  pass_rate: {min: 100%}
