"""Writes log.jsonl: twelve invented hours, in which one model's provider has a bad hour."""

import json
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

TOPICS = {
    "Can I return a jacket?": "Yes, within 30 days, with the receipt.",
    "Where is my order?": "It ships today.",
    "发货要多久？": "下单后3个工作日内送达。",
    "可以开发票吗？": "可以，在订单页面申请即可。",
}


def records(count=360):
    chance, start = random.Random(7), datetime(2026, 3, 1, 8, tzinfo=UTC)
    for number in range(count):
        moment, model = start + timedelta(hours=12 * number / count), chance.choice(["small", "large"])
        outage = model == "large" and moment.hour == 14 and chance.random() < 0.4
        status = "failure_no_LLM" if outage else "critic_end" if chance.random() < 0.02 else "success"
        question, size = chance.choice(list(TOPICS)), 2 if model == "large" else 1
        result = {
            "status": status,
            "ms": round(chance.lognormvariate(7.3, 0.5) * size),
            "usd": round(chance.uniform(0.002, 0.01) * size, 4),
        }
        reply = TOPICS[question] if status == "success" else ""
        yield {
            "id": f"r{number}",
            "time": moment.isoformat(),
            "model": model,
            "request": {"question": question},
            "reply": reply,
            "result": result,
        }


if __name__ == "__main__":
    lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in records())
    Path(__file__).with_name("log.jsonl").write_text("".join(lines), encoding="utf-8")
