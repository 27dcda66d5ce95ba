"""代替你的聊天机器人的示例。它根据 answers.txt 作答，那里每一行的格式是“关键词：回答”。"""

from pathlib import Path


def answer(question: str) -> str:
    for line in Path(__file__).with_name("answers.txt").read_text(encoding="utf-8-sig").splitlines():
        word, _, reply = line.replace("：", ":", 1).partition(":")
        if reply and word.strip().lower() in question.lower():
            return reply.strip()
    return "抱歉，我不清楚。"
