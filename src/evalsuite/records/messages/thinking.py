"""Taking the thinking out of messages, whether it came as a part of its own or as tags in the text."""

from evalsuite.records.messages.chat import Message, text_of
from evalsuite.text.thinking import join_thoughts, split_thinking


def as_sent(message: Message) -> Message:
    """Without the `thinking` that no model's API would take."""
    return {key: value for key, value in message.items() if key != "thinking"} if "thinking" in message else message


def as_spoken(message: Message) -> Message:
    """What the user saw of a message."""
    message = as_sent(message)
    if message["role"] != "assistant" or not (reply := split_thinking(text_of(message))):
        return message
    answer, content = reply.answer or "", message["content"]
    images = [] if isinstance(content, str) else [part for part in content if "image_url" in part]
    return message | {"content": [{"type": "text", "text": answer}, *images] if images else answer}


def thoughts_in(messages: list[Message]) -> list[str]:
    thoughts = []
    for message in messages:
        if message["role"] == "assistant":
            tagged = split_thinking(text_of(message))
            thoughts += [message.get("thinking", ""), tagged.thinking if tagged else ""]
    return thoughts


def thinking_of(thoughts: list[str]) -> str | None:
    """Some servers give one thought twice: as a field, and in tags."""
    return join_thoughts(list(dict.fromkeys(thought.strip() for thought in thoughts))) or None
