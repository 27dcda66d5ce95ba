"""Messages in any shape that we know, as one shape: OpenAI's chat messages."""

from evalsuite.records.messages.chat import Message, ToolCall, calls_in, images_in, last_answer, read_call, text_of
from evalsuite.records.messages.shapes import as_messages, read_messages

__all__ = [
    "Message",
    "ToolCall",
    "as_messages",
    "calls_in",
    "images_in",
    "last_answer",
    "read_call",
    "read_messages",
    "text_of",
]
