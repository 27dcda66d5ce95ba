"""代替你的检索问答机器人的示例。它返回回答，以及回答所依据的段落。"""

import re
from pathlib import Path


def _terms(text: str) -> set[str]:
    return set(re.findall(r"(?=([\u4e00-\u9fff]{2}))", text))


def answer(question: str) -> dict[str, object]:
    passages = Path(__file__).with_name("handbook.txt").read_text(encoding="utf-8-sig").strip().splitlines()
    best = max(passages, key=lambda passage: len(_terms(passage) & _terms(question)))
    if not _terms(best) & _terms(question):
        return {"output": "手册里没有相关规定。", "context": passages}
    return {"output": best, "context": [best]}
