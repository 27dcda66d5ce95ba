"""Help and mistakes on the command line, in the spoken language. click has them only in English."""

import os
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from evalsuite.i18n import say, translated
from evalsuite.problems import BadValue, Place, Problem, SuiteError, caution, mistake, refuse, suggest
from evalsuite.state.language import LANGUAGES, VARIABLE, language_called
from evalsuite.values.quoting import between


def asked_language(arguments: list[str]) -> str | None:
    """It is needed before click parses them, because parsing may itself end in help or a mistake."""
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--language=") else [word])]
    names = [name for flag, name in pairwise(words) if flag == "--language"]
    return language_called(names[-1]) if names else None


def subjects(group: click.Group, arguments: list[str]) -> list[Path]:
    """The suites and runs that a call names, even if the rest of it is wrong."""
    if not arguments or (command := group.commands.get(arguments[0])) is None:
        return []
    with_values = {
        flag for one in command.params if isinstance(one, click.Option) and not one.is_flag for flag in one.opts
    }
    return [
        Path(word)
        for before, word in pairwise(arguments)
        if word[:1] != "-" and before not in with_values - {"--suite"}
    ]


def _check_language(context: click.Context, option: click.Parameter, name: str | None) -> None:
    if name is not None and not language_called(name):
        raise refuse("unknown-language", name=name)


def unknown_language_in_environment() -> Problem | None:
    name = os.environ.get(VARIABLE)
    return caution("unknown-language", Place(VARIABLE), name=name) if name and not language_called(name) else None


def flags_of(command: click.Command) -> Iterator[tuple[str, str]]:
    """Each flag with its value's name, and its help."""
    context = click.Context(command)
    for option in command.get_params(context):
        if isinstance(option, click.Option) and (record := option.get_help_record(context)):
            notes = [translated(option.help or "")]
            if option.show_default:
                notes.append(say("help.default", default=option.default))
            if option.required:
                notes.append(say("help.required"))
            yield record[0], " ".join(notes)


def _refuse_long_dashes(arguments: list[str]) -> None:
    """A Chinese keyboard, or a word processor, turns `--` into them."""
    for word in arguments:
        if (typed := re.fullmatch("[—–－]+([a-z][a-z-]+)", word)) and not os.path.exists(word):
            raise refuse("unknown-flag", fix=say("unknown-flag.hyphens", name=typed[1]), flag=word)


class Command(click.Command):
    """It has the flags that every command has."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.add_help_option = False
        languages = f"[{'|'.join(LANGUAGES)}]"
        for add_flag in (
            click.option(
                "--language",
                metavar=languages,
                expose_value=False,
                callback=_check_language,
                help="The language to speak. Default: the suite's, else EVALSUITE_LANGUAGE, else English.",
            ),
            click.option("--debug", is_flag=True, expose_value=False, help="Show tracebacks."),
            click.help_option("-h", "--help", help="Show this help."),
        ):
            add_flag(self)

    def format_help(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        words = " ".join([context.command_path, *self.collect_usage_pieces(context)])
        formatter.write(say("help.usage", words=words) + "\n\n")
        with formatter.indentation():
            formatter.write_text(translated(self.help or ""))
        with formatter.section(say("help.options")):
            formatter.write_dl(list(flags_of(self)))

    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        context.allow_extra_args = True
        if not context.resilient_parsing:
            _refuse_long_dashes(arguments)
        try:
            extra = super().parse_args(context, arguments)
        except click.UsageError as error:
            error.ctx = error.ctx or context
            raise
        if extra and not (isinstance(self, click.Group) or context.resilient_parsing):
            raise refuse("extra-argument", command=context.command_path, word=extra[0])
        return extra


class Commands(Command, click.Group):
    command_class = Command

    def format_help(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        super().format_help(context, formatter)
        with formatter.section(say("help.commands")):
            formatter.write_dl(
                [
                    (name, translated(command.help or "").partition("\n\n")[0])
                    for name, command in sorted(self.commands.items())
                ]
            )

    def resolve_command(self, context: click.Context, arguments: list[str]) -> Any:
        if (name := arguments[0]) not in self.commands and not context.resilient_parsing:
            raise refuse("unknown-command", fix=suggest(name, self.commands), name=name)
        return super().resolve_command(context, arguments)


def as_problem(error: click.UsageError) -> Problem:
    """What click found wrong with the call."""
    see_help = say("help.see", command=error.ctx.command_path if error.ctx else "evalsuite")
    if isinstance(error, click.NoSuchOption):
        fix = suggest(error.option_name, error.possibilities or (), see_help)
        return mistake("unknown-flag", fix=fix, flag=error.option_name)
    if isinstance(error, click.BadOptionUsage):
        options = error.ctx.command.params if error.ctx else []
        if any(isinstance(one, click.Option) and one.is_flag and error.option_name in one.opts for one in options):
            return mistake("flag-value.unwanted", fix=see_help, flag=error.option_name)
        return mistake("flag-value", fix=see_help, flag=error.option_name)
    if not (isinstance(error, click.BadParameter) and (parameter := error.param)):
        return mistake("bad-call", fix=see_help, why=error.message.rstrip("."))
    name = parameter.opts[0] if isinstance(parameter, click.Option) else parameter.human_readable_name.rstrip(".")
    if isinstance(error, click.MissingParameter):
        return mistake("missing-argument", fix=see_help, name=name)
    if wanted := _wanted(parameter.type):
        return mistake("bad-argument", fix=see_help, name=name, wanted=wanted)
    return mistake("bad-call", fix=see_help, why=error.format_message().rstrip("."))


def _wanted(kind: object) -> str | None:
    if isinstance(kind, click.Choice):
        return say("value.one-of", choices=", ".join(kind.choices))
    if isinstance(kind, click.FloatRange) and kind.min_open and kind.max is None:
        return say("value.above", low=kind.min)
    if isinstance(kind, click.IntRange):
        bounds = between(*(None if limit is None else f"{limit:,}" for limit in (kind.min, kind.max)))
        return say("value.bounded", bounds=bounds)
    if isinstance(kind, click.Path):
        return say("value.path")
    return say("value.whole") if kind is click.INT else say("value.number") if kind is click.FLOAT else None


def read_with(reader: Callable[[str], Any]) -> Callable[[click.Context, click.Parameter, str | None], Any]:
    """A flag's callback, from a reader that raises BadValue."""

    def read(context: click.Context, option: click.Parameter, value: str | None) -> Any:
        try:
            return None if value is None else reader(value)
        except BadValue as error:
            raise SuiteError(error.problem.at(Place(option.opts[0]))) from None

    return read
