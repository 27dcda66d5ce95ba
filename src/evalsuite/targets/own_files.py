"""Finds the files that make up an agent, so that an edit to any of them is noticed. It reads them, and runs nothing."""

import ast
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path

from evalsuite.processes.programs import CODE, JAVASCRIPT

_INTERPRETER = re.compile(r"(python|pypy|node|deno|bun|ruby|java|php|perl|(ba|z|da)?sh|env|uv|np[mx])[\d.]*(\.exe)?")
_RELATIVE_IMPORT = re.compile(r"""["'](\.\.?/[^"'\n]+)["']""")
_WORD = re.compile(r"""[^\s"'=;&|()]+""")
_SHELL_LINE = re.compile(rb"#!.*\b(ba|z|da)?sh\b")
_WRITTEN = re.compile(r"(?i)(?<![a-z])(logs?|traces?|out|output|calls|results?|db|sqlite|jsonl|ndjson)(?![a-z])")
"""The name of a file that an agent writes, and that is no part of it."""
_PROMPT = re.compile(
    r"(?i)[\w./-]{0,200}(prompts/|(prompt|system|instructions|提示词)(?![a-z]))[\w./-]{0,200}(?<!\.log)"
)
"""The name of a prompt's file. Other files that an agent opens may be its output, or switches of a test's."""
_NOT_OURS = {"node_modules", "site-packages", "__pycache__"}
_MOST_FILES = 2000


def files_of_command(words: list[str], folder: Path) -> set[Path]:
    """What its words name, and what that imports."""
    arguments = [*words[1:], *(part for word in words[1:] for part in _WORD.findall(word))]
    is_own_program = os.path.dirname(words[0]) and not _INTERPRETER.fullmatch(Path(words[0]).name)
    programs = {folder / words[0]} if is_own_program else set[Path]()
    named = {path for path in _named(arguments, folder) if path.suffix in CODE or not _WRITTEN.search(path.name)}
    return with_imports(programs | named, [folder])


def code_within_reach(known: set[Path], folder: Path) -> set[Path]:
    """All code in the folder, for a command that could start any of it: `npm start`, or a shell script."""
    code = [path for path in known if path.suffix in CODE or os.access(path, os.X_OK)]
    if code and not any(map(_is_shell_script, code)):
        return set()
    return {path.resolve() for path in _code_under(folder)}


def _first_line(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.readline(200)


def _is_shell_script(path: Path) -> bool:
    return path.suffix == ".sh" or (not path.suffix and bool(_SHELL_LINE.match(_first_line(path))))


def _named(words: list[str], folder: Path) -> Iterator[Path]:
    yield from (folder / word for word in words if os.path.isfile(folder / word))
    for flag, module in pairwise(words):
        if flag == "-m":
            yield from _python_files(f"{module}.__main__", [folder])


def _code_under(folder: Path) -> list[Path]:
    def walk() -> Iterator[Path]:
        for parent, folders, names in os.walk(folder):
            own = (name for name in folders if name[0] != "." and name not in _NOT_OURS)
            folders[:] = sorted(name for name in own if not Path(parent, name, "pyvenv.cfg").exists())
            yield from (Path(parent, name) for name in sorted(names) if name.endswith(CODE))

    return list(islice(walk(), _MOST_FILES))


def with_imports(files: Iterable[Path], roots: list[Path]) -> set[Path]:
    """The files, and those of the user's that they import or start, even inside a function."""
    found: set[Path] = set()
    waiting = [path.resolve() for path in files]
    roots = list(dict.fromkeys([*roots, *(_import_root(path) for path in waiting if path.suffix == ".py")]))
    while waiting and len(found) < _MOST_FILES:
        if (path := waiting.pop()) not in found:
            found.add(path)
            with suppress(OSError, SyntaxError, ValueError, RecursionError):
                waiting += [used.resolve() for used in _used_by(path, roots) if _NOT_OURS.isdisjoint(used.parts)]
    return found


def uses_name(path: Path, name: str) -> bool:
    """Whether a Python file imports this name, or reads it from a module."""
    with suppress(OSError, SyntaxError, ValueError, RecursionError):
        nodes = ast.walk(ast.parse(path.read_bytes())) if path.suffix == ".py" else iter(())
        return any(name in (getattr(node, part, None) for part in ("id", "name", "attr")) for node in nodes)
    return False


def _import_root(path: Path) -> Path:
    return next(parent for parent in path.parents if not (parent / "__init__.py").exists() or parent == parent.parent)


def _used_by(path: Path, roots: list[Path]) -> Iterator[Path]:
    first_line = _first_line(path)
    is_script = not path.suffix and first_line.startswith(b"#!")
    if path.suffix == ".py" or (is_script and b"python" in first_line):
        yield from _used_by_python(path, [path.parent, *roots])
    elif path.suffix in JAVASCRIPT:
        for name in _RELATIVE_IMPORT.findall(path.read_text(errors="replace")):
            guesses = (
                path.parent / f"{name}{index}{suffix}" for index in ("", "/index") for suffix in ("", *JAVASCRIPT)
            )
            yield from (guess for guess in guesses if guess.suffix in JAVASCRIPT and os.path.isfile(guess))
    elif path.suffix == ".sh" or is_script:
        words = _WORD.findall(path.read_text(errors="replace"))
        for folder in (path.parent, *roots):
            yield from (
                named for named in _named([*words, *map(os.path.basename, words)], folder) if named.suffix in CODE
            )


def _used_by_python(path: Path, roots: list[Path]) -> Iterator[Path]:
    nodes = list(ast.walk(ast.parse(path.read_bytes())))
    roots = [*roots, *(root / name for name in _texts_given_to(nodes, "sys.path.") for root in roots)]
    for name in _texts_given_to(nodes, "import_module"):
        yield from _python_files(name, roots)
    for node in nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and _PROMPT.fullmatch(node.value):
            yield from filter(os.path.isfile, (root / node.value for root in roots))
        elif isinstance(node, ast.Import):
            yield from (file for alias in node.names for file in _python_files(alias.name, roots))
        elif isinstance(node, ast.ImportFrom):
            within = list(path.parents[node.level - 1 : node.level]) if node.level else roots
            for alias in node.names:
                yield from _python_files(".".join(filter(None, (node.module, alias.name))), within)


def _texts_given_to(nodes: list[ast.AST], function: str) -> list[str]:
    calls = (node for node in nodes if isinstance(node, ast.Call) and function in ast.unparse(node.func))
    parts = (part for call in calls for part in ast.walk(call) if isinstance(part, ast.Constant))
    return [part.value for part in parts if isinstance(part.value, str)]


def _python_files(module: str, roots: list[Path]) -> Iterator[Path]:
    """Importing a.b.c runs a, then a.b, then a.b.c."""
    parts = module.split(".")
    for stem in (root.joinpath(*parts[:depth]) for root in roots for depth in range(1, len(parts) + 1)):
        yield from filter(os.path.isfile, (Path(f"{stem}.py"), stem / "__init__.py"))
