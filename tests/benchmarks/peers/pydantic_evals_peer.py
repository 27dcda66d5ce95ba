"""The workloads in pydantic-evals: ROWS OUT [URL]. Prints the number that passed."""

import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import Evaluator
from pydantic_evals.reporting import EvaluationReportAdapter

DEGREES = re.compile(r"\d+ degrees")


@dataclass
class FiveChecks(Evaluator):
    """One evaluator with five results is this library's fastest way."""

    def evaluate(self, ctx):
        text, tool = ctx.output
        return {
            "keyword": "sunny" in text.lower(),
            "regex": bool(DEGREES.search(text)),
            "non_empty": bool(text.strip()),
            "equals": text.strip().lower() == ctx.expected_output.lower(),
            "tool": tool == "get_weather",
        }


def main(rows_file, out, url=None):
    rows = [json.loads(line) for line in Path(rows_file).read_text().splitlines()]
    if url:
        from openai import AsyncOpenAI

        client = AsyncOpenAI(base_url=url, api_key="unused")

    async def task(row):
        if not url:
            return row["output"], row["tool_calls"][0]["name"]
        reply = await client.chat.completions.create(model="m", messages=[{"role": "user", "content": row["input"]}])
        return reply.choices[0].message.content, reply.choices[0].message.tool_calls[0].function.name

    cases = [Case(name=row["id"], inputs=row, expected_output=row["expected"]) for row in rows]
    dataset = Dataset(name="bench", cases=cases, evaluators=[FiveChecks()])
    report = dataset.evaluate_sync(task, max_concurrency=64, progress=False)
    Path(out).write_bytes(EvaluationReportAdapter.dump_json(report))
    print(sum(all(result.value for result in case.assertions.values()) for case in report.cases))


main(*sys.argv[1:])
