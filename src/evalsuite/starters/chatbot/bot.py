"""A stand-in for your chatbot. It answers from answers.txt, where each line is `word: answer`."""

from pathlib import Path


def answer(question: str) -> str:
    for line in Path(__file__).with_name("answers.txt").read_text(encoding="utf-8-sig").splitlines():
        word, _, reply = line.replace("：", ":", 1).partition(":")
        if reply and word.strip().lower() in question.lower():
            return reply.strip()
    return "Sorry, I do not know."
