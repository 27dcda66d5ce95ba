"""Posting a message to a chat: Slack, Feishu, DingTalk or WeCom."""

import asyncio
import hmac
import time
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode, urlsplit

from evalsuite.i18n import say
from evalsuite.net.incoming import Incoming
from evalsuite.net.stopwatch import Stopwatch
from evalsuite.net.transport import Request, Transport
from evalsuite.problems import Unmeasurable
from evalsuite.text.structures import structure_or_text
from evalsuite.values.quoting import as_text, shorten

_SECONDS = 10
_LONGEST = 500
"""WeCom refuses more than 2,048 bytes."""
Post = tuple[str, dict[str, Any]]
"""An address and a body."""


def _signature(key: str, message: str) -> str:
    return b64encode(hmac.digest(key.encode(), message.encode(), "sha256")).decode()


def _without_mentions(text: str) -> str:
    """These chats read <...> as a mention and have no escape for it, and a log's values must not make one."""
    return shorten(text.replace("<", "＜").replace(">", "＞").replace("@", "＠"), _LONGEST)


def _slack(url: str, text: str, secret: str) -> Post:
    return url, {"text": text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")}


def _feishu(url: str, text: str, secret: str) -> Post:
    now = str(int(time.time()))
    signed = {"timestamp": now, "sign": _signature(f"{now}\n{secret}", "")} if secret else {}
    return url, {"msg_type": "text", "content": {"text": _without_mentions(text)}, **signed}


def _wecom(url: str, text: str, secret: str) -> Post:
    return url, {"msgtype": "text", "text": {"content": _without_mentions(text)}}


def _dingtalk(url: str, text: str, secret: str) -> Post:
    if secret:
        now = str(int(time.time() * 1000))
        url += ("&" if "?" in url else "?") + urlencode(
            {"timestamp": now, "sign": _signature(secret, f"{now}\n{secret}")}
        )
    return _wecom(url, text, secret)


_CHATS: dict[str, Callable[[str, str, str], Post]] = {
    "slack": _slack,
    "feishu": _feishu,
    "dingtalk": _dingtalk,
    "wecom": _wecom,
}
_PATHS = {"/open-apis/bot/v2/hook/": "feishu", "/robot/send": "dingtalk", "/cgi-bin/webhook/send": "wecom"}
"""Companies run these under their own host names too."""


@dataclass(frozen=True)
class Webhook:
    url: str
    chat: str | None = None
    """By default, its address tells."""
    secret: str = ""
    """What Feishu or DingTalk signs with, if the bot asks for that."""

    def post(self, text: str) -> None:
        """Raises Unmeasurable when the message did not arrive."""
        chat = self.chat or next((name for path, name in _PATHS.items() if path in urlsplit(self.url).path), "slack")
        reply = structure_or_text(asyncio.run(_sent(*_CHATS[chat](self.url, text, self.secret))))
        if isinstance(reply, dict) and _is_refusal(code := reply.get("errcode", reply.get("code")), chat):
            why = shorten(as_text(reply.get("errmsg", reply.get("msg", ""))), 300)
            raise Unmeasurable(say("error.webhook-refused", code=code, why=why))


def _is_refusal(code: Any, chat: str) -> bool:
    """It comes with HTTP 200. Other receivers of Slack's form say that they are content with a small code, as 200."""
    if chat != "slack":
        return code not in (None, 0, "0")
    return type(code) is int and code >= 1000


async def _sent(url: str, body: dict[str, Any]) -> str:
    transport = Transport()
    try:
        sending = transport.send(Request(url, body, {}, retries=0), Incoming.whole_text, Stopwatch())
        return await asyncio.wait_for(sending, _SECONDS)
    except TimeoutError:
        raise Unmeasurable(say("error.webhook-timeout")) from None
    finally:
        await transport.close()
