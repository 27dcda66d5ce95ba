"""Opening users' files, and replacing any file whole or not at all."""

import codecs
import io
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from hashlib import file_digest
from pathlib import Path
from typing import IO

from evalsuite.i18n import say
from evalsuite.problems import Place, SuiteError, did_you_mean, nearest, os_reason, refuse, shown_path
from evalsuite.state.context import confinement

_OUR_FILES = Path(__file__).resolve().parents[1]


def refuse_outside(path: Path, asked_at: Place | None = None) -> None:
    """In the editor, a suite can reach only the folder that is being served, and our presets."""
    if (confined := confinement()) and not confined.allows(path):
        if path.suffix != ".yaml" or not Path(os.path.realpath(path)).is_relative_to(_OUR_FILES):
            raise refuse("outside-folder", asked_at, path=shown_path(path))


def open_binary(path: Path) -> io.BufferedReader:
    """With the changes that the editor has not saved yet."""
    if (confined := confinement()) and (content := confined.unsaved.get(path.resolve())) is not None:
        return io.BufferedReader(io.BytesIO(content))
    return path.open("rb")


def missing_file(path: Path, asked_at: Place | None) -> SuiteError:
    refuse_outside(path, asked_at)
    if path.is_dir():
        return refuse("folder-not-file", asked_at, path=shown_path(path))
    neighbours = [entry.name for entry in path.parent.iterdir()] if path.parent.is_dir() else []
    fix = say("missing-file.relative") if asked_at else say("missing-file.check-name")
    if close := nearest(path.name, neighbours, 0.7):
        fix = did_you_mean(close)
    return refuse("missing-file", asked_at, fix=fix, path=shown_path(path))


def as_text_stream(binary: IO[bytes], encoding: str | None = None, errors: str = "strict") -> IO[str]:
    if encoding is None or codecs.lookup(encoding).name == "utf-8":
        encoding = json.detect_encoding(binary.peek(4)[:4])  # type: ignore[attr-defined]
    return io.TextIOWrapper(binary, encoding, errors)


@contextmanager
def reading(path: Path, asked_at: Place | None = None) -> Iterator[None]:
    refuse_outside(path, asked_at)
    with explaining_failures(path, asked_at):
        yield


@contextmanager
def explaining_failures(path: Path, asked_at: Place | None = None) -> Iterator[None]:
    """Turns the ways in which reading a file fails into messages."""
    try:
        yield
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
        raise missing_file(path, asked_at) from None
    except UnicodeError:
        raise refuse("wrong-encoding", asked_at, path=shown_path(path)) from None
    except (OSError, EOFError) as error:
        reason = os_reason(error)
        raise refuse("cannot-read", asked_at, path=shown_path(path), why=reason) from None


def read_text(path: Path, most_bytes: int, asked_at: Place | None = None, encoding: str | None = None) -> str:
    with reading(path, asked_at), open_binary(path) as binary, as_text_stream(binary, encoding) as stream:
        is_too_large = path.stat().st_size > most_bytes
        text = "" if is_too_large else stream.read(most_bytes + 1)
    if is_too_large or len(text) > most_bytes:
        raise refuse("file-too-large", asked_at, path=shown_path(path), megabytes=most_bytes // 10**6)
    return text


def content_hash(path: Path) -> str:
    """Empty for a file that cannot be read."""
    try:
        with path.open("rb") as file:
            return file_digest(file, "blake2b").hexdigest()
    except OSError:
        return ""


def begins_otherwise(path: Path, start: bytes) -> bool:
    """Whether a file is there, and holds something other than an earlier output of ours with this start."""
    if not os.path.isfile(path):
        return False
    with reading(path), path.open("rb") as file:
        return file.read(len(start)) not in (b"", start)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """What is written takes the file's place only once it is whole. A link stays a link, and permissions stay."""
    if path.exists() and not path.is_file():  # such as /dev/stdout
        with path.open("wb") as device:
            yield device
        return
    path = path.resolve()
    draft = path.with_name(f".{path.name[:50]}.{os.urandom(4).hex()}")
    try:
        with draft.open("wb") as file:
            yield file
        with suppress(FileNotFoundError):
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turns a failure to write a user's file into a message."""
    refuse_outside(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise refuse("cannot-write", path=path, why=os_reason(error)) from None


def write_file(path: Path, content: str | bytes | Iterable[str | bytes]) -> None:
    with writing(path), replacing(path) as file:
        for part in [content] if isinstance(content, str | bytes) else content:
            file.write(part if isinstance(part, bytes) else part.encode(errors="replace"))


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "evalsuite"
