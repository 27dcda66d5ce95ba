"""Reads a pasted cURL command. It is only ever parsed."""

import base64
import re
from dataclasses import dataclass, field
from urllib.parse import quote

from evalsuite.problems import BadValue

_SHELL_PIECE = re.compile(
    r"""(?P<gap>(?:\s|[\\`][ \t]*\n)+)|\$'(?P<ansi>(?:[^'\\]|\\.)*)'|'(?P<single>[^']*)'"""
    r"""|"(?P<double>(?:[^"\\]|\\.)*)"|\\(?P<escaped>.)|(?P<stop>[|;>]|&&)|(?P<bare>[^\s'"\\])""",
    re.DOTALL,
)
_ANSI_ESCAPE = re.compile(r"(?:\\x[0-9a-fA-F]{2}|\\[0-7]{3})+|(?:\\u[0-9a-fA-F]{4})+|\\U[0-9a-fA-F]{8}|\\.", re.DOTALL)
_WINDOWS_PIECE = re.compile(r'(?P<slashes>\\*)"|(?P<gap>\s+)|(?P<bare>.)', re.DOTALL)
_DATA = ("-d", "--data", "--data-raw", "--data-binary", "--data-ascii", "--data-urlencode", "--json")
_AS_HEADERS = {"-b": "Cookie", "--cookie": "Cookie", "-A": "User-Agent", "--user-agent": "User-Agent"}
_AS_HEADERS |= {"-e": "Referer", "--referer": "Referer"}
_WITH_VALUE = {
    *(*_DATA, *_AS_HEADERS, "-H", "--header", "-X", "--request", "--url", "-u", "--user", "-F", "--form"),
    *(
        "--oauth2-bearer",
        "-o",
        "--output",
        "-m",
        "--max-time",
        "--connect-timeout",
        "-x",
        "--proxy",
        "-w",
        "--write-out",
    ),
    *("--retry", "-c", "--cookie-jar", "--cacert", "--cert", "--key", "--resolve", "--max-redirs"),
}


@dataclass
class Command:
    url: str = ""
    method: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    body: str | None = None


def _unescaped(escape: re.Match[str]) -> str:
    text = escape[0]
    if not text[2:]:
        return {"n": "\n", "r": "\r", "t": "\t"}.get(text[1], text[1] if text[1] in "\\'\"?" else text)
    characters = text.encode().decode("unicode_escape")
    if text[1] in "uU":
        return characters.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return characters.encode("latin-1", "replace").decode(errors="replace")


def _shell_words(text: str) -> list[str]:
    """As bash splits them. shlex does not know $'…', which browsers write."""
    words: list[str] = []
    position, is_new = 0, True
    while position < len(text):
        if (piece := _SHELL_PIECE.match(text, position)) is None:
            raise BadValue("bad-curl.quote")
        position, kind = piece.end(), piece.lastgroup or ""
        if kind == "stop" and is_new:
            break
        value = piece[kind]
        if kind == "ansi":
            value = _ANSI_ESCAPE.sub(_unescaped, value)
        elif kind == "double":
            value = re.sub(r'\\\n|\\([\\"$`])', lambda escape: escape[1] or "", value)
        if kind != "gap":
            words[len(words) if is_new else -1 :] = [value if is_new else words[-1] + value]
        is_new = kind == "gap"
    return words


def _windows_words(text: str) -> list[str]:
    """cmd takes its carets out, and the program then splits what is left."""
    text = re.sub(r"\^\n(\n?)|\^(.)", lambda escape: escape[1] or escape[2] or "", text, flags=re.DOTALL)
    words, is_quoted = [""], False
    for piece in _WINDOWS_PIECE.finditer(text):
        if piece.lastgroup == "gap" and not is_quoted:
            words.append("")
        elif piece.lastgroup == "slashes":
            pairs, is_escaped = divmod(len(piece["slashes"]), 2)
            words[-1] += "\\" * pairs + ('"' if is_escaped else "")
            is_quoted = is_quoted if is_escaped else not is_quoted
        else:
            words[-1] += piece[0]
    return list(filter(None, words))


def _words(pasted: str) -> list[str]:
    text = pasted.replace("\r\n", "\n")
    start = re.search(r"(?i)(?<![\w-])curl(\.exe)?[ \t\xa0]+(?=[-'\"^$\\`‘“]|https?:|localhost|\d|[\w-]+\.\w)", text)
    if start is None:
        raise BadValue("bad-curl")
    text = re.sub(r"\n\s*```(?:\n.*)?\Z", "", text[start.end() :], flags=re.DOTALL)
    if re.match(r"(?:-\S+\s+(?:[A-Z]+\s+)?)*[‘“]", text):
        raise BadValue("bad-curl.curly")
    is_for_cmd: object = re.search(r'\^\n|(?<!\S)\^"', text) and not re.search(r"\\\n", text)
    if '"{""' in text:  # an older Firefox doubles the quotes
        text, is_for_cmd = re.sub(r'(?<=[^\s\\])""|""(?=\S)', r'\\"', text), True
    return _windows_words(text) if is_for_cmd else _shell_words(text)


def _options(words: list[str]) -> list[tuple[str, str]]:
    """Each flag with its value. The address has none before it."""
    options, rest = [], iter(words)
    for word in rest:
        if word in _WITH_VALUE:
            options.append((word, next(rest, "")))
        elif (name := word.partition("=")[0]).startswith("--") and name in _WITH_VALUE:
            options.append((name, word.partition("=")[2]))
        elif bundle := re.fullmatch(r"-[sSLkNiv]*([XHdbAeuFomxwc])(.*)", word, re.DOTALL):
            options.append((f"-{bundle[1]}", bundle[2] or next(rest, "")))
        else:
            options.append((word, "") if word.startswith("-") else ("--url", word))
    return options


def _data(flag: str, value: str) -> str:
    if value.startswith("@") and flag != "--data-raw":
        raise BadValue("bad-curl.file", name=value[1:])
    if flag != "--data-urlencode":
        return value
    name, equals, content = value.partition("=")
    return f"{name}={quote(content)}" if equals else quote(value)


def read_command(pasted: str) -> Command:
    """Raises BadValue."""
    command, data, options = Command(), [], _options(_words(pasted))
    for flag, value in options:
        if flag in ("-H", "--header") and ":" in value[1:]:
            name, _, content = value.partition(":")
            command.headers[name.strip()] = content.strip()
        elif flag in _AS_HEADERS:
            command.headers[_AS_HEADERS[flag]] = value
        elif flag in ("-u", "--user"):
            command.headers["Authorization"] = f"Basic {base64.b64encode(value.encode()).decode()}"
        elif flag == "--oauth2-bearer":
            command.headers["Authorization"] = f"Bearer {value}"
        elif flag in _DATA:
            data.append(_data(flag, value))
        elif flag in ("-X", "--request"):
            command.method = value.upper()
        elif flag == "--url":
            command.url = command.url or value
        elif flag in ("-F", "--form"):
            raise BadValue("bad-curl.form")
    if not command.url:
        raise BadValue("bad-curl.no-address")
    command.url = command.url if "://" in command.url else f"http://{command.url}"
    if data and any(flag in ("-G", "--get") for flag, _ in options):
        command.url += ("&" if "?" in command.url else "?") + "&".join(data)
    elif data:
        command.body = "&".join(data)
    command.method = command.method or ("GET" if command.body is None else "POST")
    return command
