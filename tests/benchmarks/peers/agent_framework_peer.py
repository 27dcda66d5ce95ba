"""The workloads in agent-framework-core: ROWS OUT [URL]. Prints the number that passed."""

import asyncio
import json
import re
import sys
from pathlib import Path

from agent_framework import Content, EvalItem, LocalEvaluator, Message, evaluator, keyword_check, tool_called_check

DEGREES = re.compile(r"\d+ degrees")


@evaluator
def regex(response):
    return bool(DEGREES.search(response))


@evaluator
def non_empty(response):
    return bool(response.strip())


@evaluator
def equals(response, expected_output):
    return response.strip().lower() == expected_output.lower()


def item(row, answer, tool):
    said = [Content.from_function_call("1", tool, arguments={}), Content.from_text(answer)]
    return EvalItem([Message("user", [row["input"]]), Message("assistant", said)], expected_output=row["expected"])


async def ask_all(rows, url):
    from openai import AsyncOpenAI

    client, room = AsyncOpenAI(base_url=url, api_key="unused"), asyncio.Semaphore(64)

    async def ask(row):
        async with room:
            reply = await client.chat.completions.create(
                model="m", messages=[{"role": "user", "content": row["input"]}]
            )
        return item(row, reply.choices[0].message.content, reply.choices[0].message.tool_calls[0].function.name)

    return await asyncio.gather(*map(ask, rows))


async def main(rows_file, out, url=None):
    rows = [json.loads(line) for line in Path(rows_file).read_text().splitlines()]
    items = await ask_all(rows, url) if url else [item(r, r["output"], r["tool_calls"][0]["name"]) for r in rows]
    checks = (keyword_check("sunny"), regex, non_empty, equals, tool_called_check("get_weather"))
    results = await LocalEvaluator(*checks).evaluate(items)
    with open(out, "w") as file:
        for result in results.items:
            scores = [vars(score) for score in result.scores]
            file.write(json.dumps({"status": result.status, "output": result.output_text, "scores": scores}) + "\n")
    print(results.passed)


asyncio.run(main(*sys.argv[1:]))
