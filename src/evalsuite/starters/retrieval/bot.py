"""A stand-in for your retrieval bot. It returns its answer with the passages that it drew on."""

import re
from pathlib import Path


def _terms(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{4,}|[\u4e00-\u9fff]", text.lower()))


def answer(question: str) -> dict[str, object]:
    passages = Path(__file__).with_name("handbook.txt").read_text(encoding="utf-8-sig").strip().splitlines()
    best = max(passages, key=lambda passage: len(_terms(passage) & _terms(question)))
    if not _terms(best) & _terms(question):
        return {"output": "The handbook does not say.", "context": passages}
    return {"output": best, "context": [best]}
