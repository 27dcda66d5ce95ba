"""The target that would send what a cURL command sends, with each sample's question in it."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import SplitResult, parse_qsl, quote, unquote, urlsplit

from evalsuite.config.environment import PLAIN_HEADERS
from evalsuite.i18n import say
from evalsuite.importers.curl import Command
from evalsuite.problems import BadValue
from evalsuite.targets.streams.advice import SESSION_KEY
from evalsuite.text.structures import structure_or_text

_BROWSERS_OWN = re.compile(
    r"(?i)sec-.*|host|connection|content-length|accept-encoding|cache-control|pragma|priority|te|dnt|if-.*"
    r"|upgrade-insecure-requests|traceparent|tracestate|sentry-trace|baggage|(x-)?(request-id|idempotency-key)"
)
_CREDENTIAL_WORDS = re.compile(
    r"(api|app|access|auth|csrf|xsrf)?(key|token|secret)s?|pass(word|wd|port)|pwd|credentials?|sign(ature)?|sig"
    r"|auth(orization)?|cookie|ticket|jwt"
)
_LIKE_A_TOKEN = re.compile(r"(?=.*\d)[\w.+/=-]{16,}", re.ASCII)
_PLACEHOLDER = re.compile(r"(?i)\{+[\w -]*\}+|<.*>|\$\{?\w+\}?|.*(\*{3}|x{5}|your[-_ ]).*|")
_QUESTION_KEYS = (
    *("query", "question", "message", "prompt", "input", "user_input", "userinput"),
    *("text", "content", "q", "msg", "utterance", "问题"),
)
_AN_ID = re.compile(r"[0-9a-f]{8}-?[0-9a-f]{4}-?[0-9a-f]{4}-?[0-9a-f]{4}-?[0-9a-f]{12}|\d{15,}")
_NOT_THE_USER = ("ai", "assistant", "bot", "system", "tool")
_INPUT = "{{ input }}"

KeyPath = tuple[Any, ...]


@dataclass
class Imported:
    target: dict[str, Any] = field(default_factory=dict)
    question: str = ""
    variables: dict[str, str] = field(default_factory=dict)
    """What belongs in `.env`. One that the command only had a placeholder for is blank."""
    notes: list[str] = field(default_factory=list)

    def secret(self, name: str, value: str) -> str:
        """Moves it to a variable, whose name ends so that its value is masked."""
        stem = "AGENT_" + (re.sub("[^A-Z0-9]+", "_", name.upper()).strip("_").removeprefix("X_") or "OTHER")
        variable = stem if stem.endswith(("KEY", "TOKEN", "SECRET", "PASSWORD")) else f"{stem}_SECRET"
        while variable in self.variables:
            variable = variable.replace("AGENT_", "AGENT_OTHER_", 1)
        self.variables[variable] = "" if _PLACEHOLDER.fullmatch(value) else value
        return f"${{{variable}}}"


def _is_credential(name: str) -> bool:
    words = [word.lower() for word in re.findall("[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
    return words[:1] not in (["max"], ["min"]) and any(map(_CREDENTIAL_WORDS.fullmatch, words))


def _hides_a_credential(text: str) -> bool:
    """As JSON inside a text may."""
    return any(_is_credential(_key_of(path)) for path, _ in _texts(structure_or_text(text)))


def _literal(text: str) -> str:
    """So that it is not read as a template or a variable."""
    return re.sub(r"\{[{%]|\$(?=\{)", lambda mark: f"{{{{ '{mark[0]}' }}}}", text)


def _texts(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(item, (*path, key))
    else:
        yield path, value


def _key_of(path: KeyPath) -> str:
    return next((key for key in reversed(path) if isinstance(key, str)), "")


def _question_at(body: Any) -> KeyPath | None:
    def likelihood(found: tuple[KeyPath, str]) -> tuple[int, int]:
        key = _key_of(found[0]).lower()
        rank = len(_QUESTION_KEYS) - _QUESTION_KEYS.index(key) + 1 if key in _QUESTION_KEYS else 0
        return rank or any(word in key for word in _QUESTION_KEYS if word != "q"), len(found[1])

    def may_be_it(path: KeyPath, value: Any) -> bool:
        key = _key_of(path)
        is_an_id = re.search("(?:^|_)id$|[a-z]I[dD]$", key) or SESSION_KEY.fullmatch(key) or _is_credential(key)
        return isinstance(value, str) and bool(value) and not is_an_id and "history" not in path

    # Of messages in a shape of their own, only the user's may be it.
    others = [
        path[:-1] for path, value in _texts(body) if path[-1:] in (("role",), ("type",)) and value in _NOT_THE_USER
    ]
    found = [
        (p, v) for p, v in _texts(body) if may_be_it(p, v) and not any(p[: len(other)] == other for other in others)
    ]
    return max(found, key=likelihood)[0] if found else None


def _is_conversation(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(one, dict) and "role" in one for one in value)


def _last_question(messages: list[dict[str, Any]]) -> str:
    said: dict[str, Any] = next((one for one in reversed(messages) if str(one["role"]).lower().endswith("user")), {})
    return next((text for path, text in _texts(said) if _key_of(path) in ("content", "text") and text), "")


class _Templates:
    """Turns a body or a query into templates: the question, the conversation's id, and secrets."""

    def __init__(self, imported: Imported) -> None:
        self._imported = imported
        self.session: str | None = None
        self._is_query = False

    def in_query(self, query: str, has_question: bool) -> str:
        """With its question mark, unless it is empty."""
        pairs, self._is_query = dict(parse_qsl(query, keep_blank_values=True)), True
        made = self.of(pairs, has_question)
        parts = (
            f"{quote(key)}={quote(pairs[key], safe='') if value == _literal(pairs[key]) else value}"
            for key, value in made.items()
        )
        return f"?{'&'.join(parts)}" if made else ""

    def of(self, body: Any, has_question: bool) -> Any:
        lists = [key for key, value in body.items() if _is_conversation(value)] if isinstance(body, dict) else []
        is_chat = next((key for key in lists if body[key][-1]["role"] == "user" and "history" not in key), None)
        made = self._filled(body, (), _question_at(body) if has_question and not is_chat else None)
        for key in lists:
            made[key] = "{{ history }}"
        if is_chat:
            self._imported.question = _last_question(body[is_chat])
            system = [one for one in body[is_chat] if one["role"] == "system"]
            before = f"{system!r} + ".replace("${", "$' ~ '{") if system else ""
            made[is_chat] = f"{{{{ {before}history + [{{'role': 'user', 'content': input}}] }}}}"
        return made

    def _filled(self, value: Any, path: KeyPath, question: KeyPath | None) -> Any:
        key = _key_of(path)
        if path == question:
            self._imported.question = value
            return _INPUT
        if "history" in key and isinstance(value, list):
            return "{{ history }}" if not value or _is_conversation(value) else []
        if _is_conversation(value) and question is None and path:
            return "{{ history }}"
        if isinstance(value, dict):
            return {name: self._filled(item, (*path, name), question) for name, item in value.items()}
        if isinstance(value, list):
            return [self._filled(item, (*path, index), question) for index, item in enumerate(value)]
        if SESSION_KEY.fullmatch(key) and not isinstance(value, bool):
            # The pasted id would put every trial into one conversation. A blank one is the server's to give.
            if value and isinstance(value, str):
                return "{{ conversation_id }}"
            self.session = key
            return "{{ session_id or '' }}" if value == "" else "{{ session_id }}"
        if re.search("(?i)parent|message_?id", key) and value:
            self._imported.notes.append(say("curl.pasted-id", key=key))
        is_secret = any(_is_credential(step) for step in path if isinstance(step, str))
        if not isinstance(value, str):
            return (
                self._imported.secret(key, str(value)) if is_secret and type(value) is int and value > 9999 else value
            )
        is_secret |= _hides_a_credential(value) or (self._is_query and key == "code" and len(value) > 15)
        if not (is_secret and value):
            return _literal(value)
        return self._imported.secret(key, quote(value, safe="{}<>$*") if self._is_query else value)


def _headers(command: Command, imported: Imported, *left_out: str) -> dict[str, str]:
    headers = {}
    for name, value in command.headers.items():
        if _BROWSERS_OWN.fullmatch(name) or name.lower() in left_out or not value:
            continue
        if name.lower() in PLAIN_HEADERS:
            headers[name] = _literal(value.partition("?")[0] if name.lower() == "referer" else value)
        elif bearer := re.fullmatch(r"(?i)(bearer\s+)(.*)", value):
            headers[name] = bearer[1] + imported.secret("key", bearer[2])
        elif re.fullmatch(r"(?i)(x-)?(conversation|thread|chat)-id", name):
            headers[name] = "{{ conversation_id }}"
        else:
            is_secret = (
                _is_credential(name)
                or "session" in name.lower()
                or _LIKE_A_TOKEN.fullmatch(value)
                or _hides_a_credential(value)
            )
            headers[name] = imported.secret(name, value) if is_secret else _literal(value)
    return headers


def _platform(address: SplitResult, body: dict[str, Any]) -> tuple[str, dict[str, Any]] | None:
    host, path = f"{address.scheme}://{address.netloc}", address.path.rstrip("/")
    if (dify := re.fullmatch("(.*)/(chat-messages|workflows/run)", path)) and "inputs" in body:
        return "dify", {"url": host + dify[1], **({} if dify[2] == "chat-messages" else {"app": "workflow"})}
    if path.endswith("/v3/chat") and "bot_id" in body:
        return "coze", {"url": host + path.removesuffix("/v3/chat"), "bot_id": str(body["bot_id"])}
    if path.endswith("/v1/chat/completions") and body.keys() & {"chatId", "detail"}:
        app = {"app_id": body["appId"]} if body.get("appId") else {}
        return "fastgpt", {"url": host + path.removesuffix("/v1/chat/completions"), **app}
    ragflow = re.fullmatch("(.*)/api/v1/(?:chats/([^/]+)|chat)/completions", path)
    if ragflow and (chat := ragflow[2] or body.get("chat_id")):
        return "ragflow", {"url": host + ragflow[1], "chat_id": chat}
    if {"threadId", "runId", "messages"} <= body.keys():
        return "ag_ui", {"url": host + path}
    if _is_conversation(body.get("messages")) and "id" in body and "parts" in body["messages"][-1]:
        return "vercel", {"url": host + path}
    if re.fullmatch("message/(send|stream)|Send(Streaming)?Message", str(body.get("method"))):
        return "a2a", {"url": host + path}
    return None


def _on_platform(
    name: str, settings: dict[str, Any], command: Command, body: Any, imported: Imported
) -> dict[str, Any]:
    left_out = [*PLAIN_HEADERS[:4], "a2a-version"]
    if name in ("dify", "coze", "fastgpt", "ragflow"):
        given = next((value for key, value in command.headers.items() if key.lower() == "authorization"), "")
        settings["api_key"] = imported.secret("key", re.sub(r"(?i)^bearer\s*", "", given))
        left_out.append("authorization")
    for key in {"dify": ["inputs"], "fastgpt": ["variables"]}.get(name, ()):
        has_question = settings.get("app") == "workflow"
        if body.get(key):
            settings[key] = _Templates(imported).of(body[key], has_question)
        if has_question and not imported.question:
            settings[key] = settings.get(key, {}) | {"query": _INPUT}
            imported.notes.append(say("curl.name-input"))
    if name in ("ag_ui", "vercel", "a2a"):
        settings["url"] += _Templates(imported).in_query(urlsplit(command.url).query, has_question=False)
    wanted = {
        "coze": ["custom_variables", "parameters"],
        "ag_ui": ["forwardedProps"],
        "vercel": body.keys() - {"id", "messages", "trigger", "messageId"},
    }
    if more := {key: value for key, value in body.items() if value and key in wanted.get(name, ())}:
        settings["body"] = _Templates(imported).of(more, has_question=False)
    if "***" in settings.get("bot_id", ""):
        imported.notes.append(say("curl.fill-address", blanks=settings["bot_id"]))
    messages = body.get("additional_messages") or body.get("messages") or [(body.get("params") or {}).get("message")]
    asked = _last_question(messages) if _is_conversation(messages) else body.get("query") or body.get("question")
    imported.question = imported.question or (asked if isinstance(asked, str) else "")
    return settings | ({"headers": headers} if (headers := _headers(command, imported, *left_out)) else {})


def _on_http(address: SplitResult, command: Command, body: Any, imported: Imported) -> dict[str, Any]:
    templates, settings = _Templates(imported), dict[str, Any]()
    headers = _headers(command, imported)
    if isinstance(body, str) and re.fullmatch(r"[\w.%\[\]-]+=[^\n]*", body):
        body = dict(parse_qsl(body, keep_blank_values=True))
        headers = {name: value for name, value in headers.items() if name.lower() != "content-type"}
        headers["Content-Type"] = "application/x-www-form-urlencoded"
    elif isinstance(body, str) and (body.lstrip()[:1] in "{[" or body.startswith("--")):
        raise BadValue("bad-curl.body", body=_without_values(body))
    if body is not None:
        settings["body"] = templates.of(body, has_question=True)
    query = templates.in_query(address.query, has_question=not imported.question)
    if not imported.question:
        raise BadValue("bad-curl.no-question")
    if _AN_ID.search(address.path):
        imported.notes.append(say("curl.id-in-address"))
    url = f"{address.scheme}://{address.netloc}{_literal(address.path)}{query}"
    more: dict[str, Any] = {"method": command.method} if command.method != "POST" else {}
    more |= {"headers": headers} if headers else {}
    carried = {"session": templates.session} if templates.session else {}
    return {"url": url, **more, **settings, **carried, "cookies": True}


def _without_values(body: str) -> str:
    """Enough to recognise it by. The rest may hold a password."""
    return " ".join(body.split())[:20] + "…"


def target_for(command: Command) -> Imported:
    """Raises BadValue."""
    imported = Imported()
    try:
        address = urlsplit(command.url)
    except ValueError:
        raise BadValue("bad-curl.no-address") from None
    if "@" in address.netloc:
        user, _, host = address.netloc.rpartition("@")
        command.headers["Authorization"] = f"Basic {base64.b64encode(unquote(user).encode()).decode()}"
        address = address._replace(netloc=host)
    if command.method not in ("GET", "POST", "PUT", "PATCH"):
        raise BadValue("bad-curl.no-question")
    body = structure_or_text(command.body or None)
    if isinstance(body, str) and body.lstrip().startswith("{"):
        # Documentation often has a comma before a closing bracket.
        body = structure_or_text(re.sub(r",(\s*[}\]])", r"\1", body))
    if isinstance(body, dict) and (platform := _platform(address, body)):
        imported.target = {platform[0]: _on_platform(*platform, command, body, imported)}
    else:
        imported.target = {"http": _on_http(address, command, body, imported)}
    if blanks := re.findall(r"(?<![{$])\{\w+\}|<\w+>", command.url):
        imported.notes.append(say("curl.fill-address", blanks=", ".join(blanks)))
    return imported
