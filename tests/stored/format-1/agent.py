def answer(question):
    return {"output": f"{question} 晴", "tool_calls": [{"name": "look", "arguments": {"city": question}}]}
