"""A whole config: its prompts and providers become `targets`, and its tests become samples."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from evalsuite.i18n import say
from evalsuite.importers.moved import CannotMove, Json, Moved, unique
from evalsuite.importers.promptfoo.cases import Case, Cases
from evalsuite.importers.promptfoo.checks import Checks, threshold_of
from evalsuite.importers.promptfoo.config import FILE, Files, is_code, listed, with_references
from evalsuite.importers.promptfoo.nunjucks import each_text, names_in, translated
from evalsuite.importers.promptfoo.prompts import Prompt, prompts_of
from evalsuite.importers.promptfoo.providers import (
    Provider,
    code_in,
    model_of,
    replicate_service,
    service_of,
    tools_of,
    without_keys,
)
from evalsuite.values.jsonio import dumps
from evalsuite.values.quoting import as_text, shorten

_STAND_IN = {"command": ["replace-this-with-your-agent"]}
"""For a config none of whose providers can move. It fails `validate`, at its own line."""
_AROUND = ("prefix", "suffix")
_OF_A_CONFIG = ("extensions", "redteam", "derivedMetrics")
_OF_A_TEST = ("provider", "providers", "prompts", "assertScoringFunction")
_OF_ITS_OPTIONS = ("transformVars", "storeOutputAs", "postprocess", "factuality")


def _providers(config: Json, files: Files, moved: Moved) -> list[tuple[Provider, str]]:
    found = []
    for number, written in enumerate(listed(config.get("providers") or config.get("targets"))):
        try:
            is_a_file = isinstance(written, str) and written.startswith(FILE) and not is_code(written)
            found += [
                (Provider.of(one), f"providers[{number}]")
                for one in listed(files.value(written) if is_a_file else written)
            ]
        except CannotMove as why:
            moved.lose(written, f"providers[{number}]", why)
    return found


class _Targets:
    def __init__(self, prompts: list[Prompt], files: Files, moved: Moved, out: Path) -> None:
        self._prompts, self._files, self._moved, self._out = prompts, files, moved, out
        self.by_label: Json = {}
        self.tools: list[Json] = []

    def add(self, provider: Provider, where: str, has_others: bool) -> None:
        wanted = [
            re.escape(str(name)).replace(r"\*", ".*") + "(:.*)?" for name in listed(provider.written.get("prompts"))
        ]
        for number, prompt in enumerate(self._prompts, 1):
            if wanted and not any(
                re.fullmatch(one, name, re.DOTALL) for one in wanted for name in (prompt.label, prompt.origin)
            ):
                continue
            own = provider.label or (provider.id if not provider.is_http else "http")
            parts = [own] * (has_others or not self._prompts[1:]) + [prompt.label or f"prompt-{number}"] * bool(
                self._prompts[1:]
            )
            try:
                if provider.written.get("transform"):
                    raise CannotMove(say("moved.transform"))
                target = self._target(provider._replace(config=provider.config | prompt.config), prompt)
                self.by_label[unique(shorten(" ".join(parts), 80), self.by_label)] = target
            except CannotMove as why:
                self._moved.lose("http" if provider.is_http else provider.id, where, why)

    def _target(self, provider: Provider, prompt: Prompt) -> Json:
        # A `${` in a prompt is text, where a suite would take it for a variable.
        source = each_text(prompt.source, lambda text: re.sub(r"\$(?=\{\w+(?::-[^}]*)?\})", "{{ '$' }}", text))
        source = each_text(
            source,
            lambda text: text + "{{ '' }}" * bool(re.fullmatch(r"\s*\{\{[^{}]*\}\}\s*", text) and text != text.strip()),
        )
        text = source if isinstance(source, str) else dumps(source).decode()
        if provider.id == "echo":
            return {"echo": text}
        if provider.is_http:
            names_in(service := service_of(provider, self._files, text))
            return {"http": service}
        if provider.id.startswith("replicate:"):
            return {"http": replicate_service(provider, text)}
        if file := code_in(provider, self._files, self._out):
            config = {"config": without_keys(self._files.value(provider.config))} if provider.config else {}
            return {"promptfoo_provider": file, "prompt": source, **config}
        target: Json = {"model": model_of(provider, self._files)}
        if prompt.is_chat or not prompt.names:
            target["messages"] = source if prompt.is_chat else [{"role": "user", "content": source}]
        else:
            target["prompt"] = source
        if tools := tools_of(provider, self._files):
            target["tools"] = self.tools = tools
        return target


def _with_affixes(prompt: Prompt, affixes: list[str]) -> Prompt:
    if not (affixes and isinstance(prompt.source, str)):
        return prompt
    before, after = (f"{{{{ {name} }}}}" * (name in affixes) for name in _AROUND)
    return prompt._replace(source=before + prompt.source + after, names=[*prompt.names, *affixes])


_ASKING = ("echo", "http", "prompt", "messages")


def _asked_with_input(targets: Json) -> tuple[Json, list[str]]:
    """The variables that the targets use become each sample's `input`, which is the one's value if there is one."""
    names = list(
        dict.fromkeys(names_in([part for one in targets.values() for key, part in one.items() if key in _ASKING]))
    )
    renamed = {name: f"input.{name}" if names[1:] else "input" for name in names}
    return {
        label: {key: translated(part, renamed) if key in _ASKING else part for key, part in target.items()}
        for label, target in targets.items()
    }, names


def _sample(case: Case, names: list[str], taken: set[str], prompt: Any, pass_mark: str) -> Json:
    variables = {name: case.options[name] for name in _AROUND if name in case.options} | case.variables
    asked = {name: "" if variables.get(name) is None else variables[name] for name in names}
    taken.add(
        name := unique(
            shorten(" ".join(as_text(case.written.get("description") or "").split()), 80) or f"test-{len(taken) + 1}",
            taken,
        )
    )
    sample = {"id": name, "input": asked if names[1:] else asked[names[0]] if names else variables or prompt}
    if (output := case.written.get("providerOutput")) is not None:
        sample["output"] = output
    if any("context-" in str(one.written.get("type")) for one in case.assertions) and "context" in variables:
        sample["context"] = variables["context"]
    notes = (case.written.get("metadata") or {}).items()
    if tags := [f"{key}={as_text(one)}" for key, value in notes for one in listed(value) if len(as_text(one)) < 40]:
        sample["tags"] = tags
    return sample | ({} if (threshold := threshold_of(case)) is None else {"vars": {pass_mark: threshold}})


def _note_the_rest(config: Json, cases: list[Case], default: Json, moved: Moved) -> None:
    for key in filter(config.get, _OF_A_CONFIG):
        moved.lose(key, key, say("moved.no-key"))
    for case in cases:
        for holder, shared, keys in (
            (case.written, default, _OF_A_TEST),
            (case.options, default.get("options") or {}, _OF_ITS_OPTIONS),
        ):
            for key in filter(holder.get, keys):
                moved.lose(key, "defaultTest" if holder[key] is shared.get(key) else case.where, say("moved.no-key"))


def _add_checks(cases: list[Case], checks: Checks, moved: Moved) -> None:
    """Those of `defaultTest` that are the same for every test become the suite's own."""
    own, are_whole = zip(*map(checks.of, cases), strict=True)
    shared = [pair for pair in own[0] if pair[0].is_default and all(pair in pairs for pairs in own)]
    if shared:
        moved.settings["checks"] = [check for _, check in shared]
    asserts_nothing = not any(case.assertions for case in cases)
    for case, sample, pairs, is_whole in zip(cases, moved.samples, own, are_whole, strict=True):
        if rest := [check for assertion, check in pairs if (assertion, check) not in shared]:
            sample["checks"] = rest
        if not any(options.get("weight", 1) for _, check in pairs for options in check.values()):
            if is_whole and not (asserts_nothing or threshold_of(case)):
                sample.setdefault("checks", []).append("non_empty")
            else:
                moved.leave_to_people(sample)


def from_promptfoo(config: Json, path: Path, out: Path, objection_to: Callable[[Json], str]) -> Moved:
    moved, files = Moved(), Files(path.parent)
    config, settings = with_references(config, config, files), moved.settings
    settings |= {"description": as_text(config["description"])} if config.get("description") else {}
    cases = (reader := Cases(config, files, moved)).all()
    affixes = [name for name in _AROUND if any(name in case.options for case in cases)]
    prompts = [_with_affixes(prompt, affixes) for prompt in prompts_of(config, files, moved)]
    targets, providers = _Targets(prompts, files, moved, out), _providers(config, files, moved)
    recorded = [case for case in cases if case.written.get("providerOutput") is not None]
    for provider, where in providers if len(recorded) < len(cases) or not cases else ():
        targets.add(provider, where, has_others=len(providers) > 1)
    by_label, names = _asked_with_input(targets.by_label)
    if cases and len(recorded) == len(cases):
        settings["target"] = "recorded"
    elif len(by_label) > 1:
        settings["targets"] = by_label
    else:
        settings["target"] = next(iter(by_label.values()), _STAND_IN)
        if not by_label and prompts:
            moved.lose("prompts", "prompts", say("moved.no-target"))
    for case in recorded if len(recorded) < len(cases) else ():
        moved.lose("providerOutput", case.where, say("moved.some-recorded"))
    taken, given = set[str](), {name for case in cases for name in case.variables}
    for name in (name for name in names if cases and name not in {*given, *affixes}):
        moved.lose(name, "prompts", say("moved.variable-never-given"))
    pass_mark = unique("threshold", given).replace("-", "_")
    moved.samples = [_sample(case, names, taken, prompts[0].source if prompts else "", pass_mark) for case in cases]
    checks = Checks(files, moved, targets.tools, objection_to)
    if cases:
        _add_checks(cases, checks, moved)
    elif usual := [check for _, check in checks.of(reader.of_defaults())[0]]:
        settings["checks"] = usual  # for the samples that its author will add
    if any("vars" in sample for sample in moved.samples):
        settings["scorer"] = {"pass_score_in": pass_mark}
    if any("promptfoo_provider" in target for target in by_label.values()):  # its code may read any of them
        for sample, case in zip(moved.samples, cases, strict=True):
            sample["vars"] = case.variables | sample.get("vars", {})
    flags = {**(config.get("commandLineOptions") or {}), **(config.get("evaluateOptions") or {})}
    settings |= {
        ours: flags[theirs]
        for theirs, ours in (("repeat", "repeats"), ("maxConcurrency", "concurrency"))
        if flags.get(theirs)
    }
    _note_the_rest(config, cases, reader.default, moved)
    return moved
