"""What a server's refusal means: try again, give up on this trial, or stop the run."""

import re
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from evalsuite.i18n import say
from evalsuite.problems import Hopeless, Unmeasurable
from evalsuite.text.structures import structure_or_text
from evalsuite.values import paths
from evalsuite.values.quoting import as_text, quote, shorten

_OUT_OF_CREDIT = re.compile(
    "insufficient_quota|billing_hard_limit_reached|credit balance is too low"
    "|provider_quota_exceeded"  # Dify
    '|"quotaId": ?"[^"]*PerDay'  # Gemini
)
_LIMITS_BY_THE_MINUTE = re.compile(r"dashscope[\w-]*\.aliyuncs\.com")
"""This host says `insufficient_quota` of its limit on tokens a minute."""
_RETRY_DELAY = re.compile(r'"retryDelay": ?"(\d+(?:\.\d+)?)s"')


class Retryable(Unmeasurable):
    def __init__(
        self, message: str, wait: float | None = None, rate_limited: bool = False, was_turned_away: bool = False
    ) -> None:
        super().__init__(message)
        self.wait, self.rate_limited = wait, rate_limited
        self.was_turned_away = was_turned_away or rate_limited
        """The server surely did nothing with the request."""


class Rejected(Unmeasurable):
    """The server will not take this request, though it may take others."""


class ConnectionLost(Retryable):
    pass


class UnknownModel(Hopeless):
    """Other models at the same address may still work."""


def broke_off(finish_reason: Any) -> Retryable:
    return Retryable(say("error.broke-off", finish_reason=quote(finish_reason, 60)))


def server_message(body: Any) -> str:
    """What the server said went wrong."""
    error = structure_or_text(body)
    error = error[0] if isinstance(error, list) and error else error
    if isinstance(error, dict):
        error = error.get("error") or error.get("detail") or error
    if isinstance(error, dict) and error.get("msg"):
        error = error["msg"]
    if isinstance(error, dict) and error.get("message"):
        upstream = error["metadata"].get("raw") if isinstance(error.get("metadata"), dict) else None
        error = f"{error['message']}: {upstream}" if upstream else error["message"]
    return shorten(" ".join(as_text(error).split()), 600)


def requested_wait(headers: Mapping[str, str]) -> float | None:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        try:
            if (seconds := float(headers.get(name, ""))) >= 0:
                return seconds / per_second
        except ValueError:
            continue
    from email.utils import mktime_tz, parsedate_tz

    date = parsedate_tz(headers.get("retry-after", ""))
    return max(0.0, mktime_tz(date) - time.time()) if date else None


def failure(
    status: int, body: Any, headers: Mapping[str, str], has_succeeded: bool = True, url: str = ""
) -> Unmeasurable:
    message, text = say("error.server", status=status, why=server_message(body)), as_text(body)
    is_a_rate_limit = status == 429 and _LIMITS_BY_THE_MINUTE.fullmatch(urlsplit(url).hostname or "")
    is_zhipus = status == 429 and str(paths.lookup(body, "error.code")) == "1113"
    if status == 402 or is_zhipus or (_OUT_OF_CREDIT.search(text) and not is_a_rate_limit):
        return Hopeless(say("error.out-of-credit", message=message))
    # Once other requests have worked, a 403 is about this one. So is OpenRouter's, where it flags the input.
    is_flagged = paths.lookup(body, "error.metadata.reasons") is not paths.MISSING
    if status == 401 or (status == 403 and not (has_succeeded or is_flagged)) or "API_KEY_INVALID" in text:
        return Hopeless(say("error.check-key", message=message))
    if status == 404 and "model_not_found" in text:
        return UnknownModel(say("error.check-model", message=message))
    advice = headers.get("x-should-retry")
    if advice == "true" or (advice != "false" and (status in (408, 409, 429) or status >= 500)):
        wait = float(delay[1]) if (delay := _RETRY_DELAY.search(text)) else requested_wait(headers)
        return Retryable(message, wait, status == 429, was_turned_away=status == 503 and wait is not None)
    return Rejected(message)
