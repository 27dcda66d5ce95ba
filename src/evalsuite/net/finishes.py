"""What a model's finish reason means. Vendors borrow each other's words, so one table serves every protocol."""

from typing import Any, Literal

Finish = Literal["success", "truncated", "refused", "failed", "unknown"]

_WORDS: dict[Finish, str] = {
    "success": "stop eos eos_token end_turn stop_sequence tool_calls function_call tool_use pause_turn",
    "truncated": "length max_tokens model_context_window_exceeded",
    "refused": "content_filter content_filtered refusal sensitive safety recitation blocklist prohibited_content spii "
    "guardrail_intervened model_armor image_safety",
    "failed": "error network_error insufficient_system_resource malformed_function_call malformed_model_output "
    "malformed_tool_use unexpected_tool_call too_many_tool_calls missing_thought_signature",
}
_MEANINGS = {word: meaning for meaning, words in _WORDS.items() for word in words.split()}


def meaning_of(reason: Any) -> Finish:
    """Some servers give no reason at all, which is fine."""
    return _MEANINGS.get(str(reason).lower(), "unknown") if reason else "success"
