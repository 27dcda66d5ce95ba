"""An agent as a program: the task comes on standard input, and the model is at OPENAI_BASE_URL."""

import json
import os
import sys
import urllib.request

task = json.load(sys.stdin)
messages = [
    {"role": "system", "content": "You are a planner."},
    *task["history"],
    {"role": "user", "content": task["input"]},
]
request = urllib.request.Request(
    os.environ["OPENAI_BASE_URL"] + "/chat/completions",
    json.dumps({"model": "gpt-5.4-mini", "messages": messages}).encode(),
    {"Content-Type": "application/json", "Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]},
)
print(json.load(urllib.request.urlopen(request))["choices"][0]["message"]["content"])
