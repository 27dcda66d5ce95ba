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

from evalsuite.problems import Place, SuiteError, nearest, refuse, shown_path

ENCODING_FIX = (
    'Save it as UTF-8 (in Excel: "CSV UTF-8"). For a file of samples you may instead name its encoding, '
    "as in `samples: [{file: FILE, encoding: gb18030}]` for Chinese Windows (cp1252 for Western)."
)


def missing_file(path: Path, asked_at: Place | None) -> SuiteError:
    if path.is_dir():
        return refuse(f"{shown_path(path)} is a folder, but a file is wanted.", "Name a file in it.", asked_at)
    neighbours = [entry.name for entry in path.parent.iterdir()] if path.parent.is_dir() else []
    fix = "Paths start from the folder of the file that holds them." if asked_at else "Check the name and the folder."
    if close := nearest(path.name, neighbours, 0.7):
        fix = f"Did you mean `{close}`?"
    return refuse(f"The file {shown_path(path)} does not exist.", fix, asked_at)


def as_text_stream(binary: IO[bytes], encoding: str | None = None) -> IO[str]:
    if encoding is None or codecs.lookup(encoding).name == "utf-8":
        encoding = json.detect_encoding(binary.peek(4)[:4])  # type: ignore[attr-defined]
    return io.TextIOWrapper(binary, encoding)


@contextmanager
def reading(path: Path, asked_at: Place | None = None) -> Iterator[None]:
    """Turns the ways in which reading a file fails into messages."""
    try:
        yield
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
        raise missing_file(path, asked_at) from None
    except UnicodeError:
        message = f"{shown_path(path)} is not in the expected encoding (UTF-8, unless one is named)."
        raise refuse(message, ENCODING_FIX, asked_at) from None
    except (OSError, EOFError) as error:
        reason = getattr(error, "strerror", None) or error
        raise refuse(f"{shown_path(path)} cannot be read: {reason}.", "", asked_at) from None


def read_text(path: Path, most_bytes: int, asked_at: Place | None = None, encoding: str | None = None) -> str:
    with reading(path, asked_at), path.open("rb") as binary, as_text_stream(binary, encoding) as stream:
        is_too_large = path.stat().st_size > most_bytes
        text = "" if is_too_large else stream.read(most_bytes + 1)
    if is_too_large or len(text) > most_bytes:
        fix = "Keep large sets of samples in JSONL or CSV files, which may be of any size."
        raise refuse(f"{shown_path(path)} is larger than the limit of {most_bytes // 10**6} MB.", fix, asked_at)
    return text


def content_hash(path: Path) -> str:
    """Empty for a file that cannot be read."""
    try:
        with path.open("rb") as file:
            return file_digest(file, "blake2b").hexdigest()
    except OSError:
        return ""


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
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise refuse(f"{path} cannot be written: {error.strerror}.", "Nothing in it was changed.") from None


def write_file(path: Path, content: str | bytes | Iterable[str]) -> None:
    with writing(path), replacing(path) as file:
        for part in [content] if isinstance(content, str | bytes) else content:
            file.write(part if isinstance(part, bytes) else part.encode(errors="replace"))
