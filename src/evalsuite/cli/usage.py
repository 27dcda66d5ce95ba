"""Help and mistakes on the command line, in the spoken language. click has them only in English."""

import os
from collections.abc import Callable, Iterator
from itertools import pairwise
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
            notes += [say("help.default", default=option.default)] * bool(option.show_default)
            notes += [say("help.required")] * option.required
            yield record[0], " ".join(notes)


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
        extra = super().parse_args(context, arguments)
        if extra and not (isinstance(self, click.Group) or context.resilient_parsing):
            raise refuse("extra-argument", command=context.command_path, word=extra[0])
        return extra


class Commands(Command, click.Group):
    command_class = Command

    def format_help(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        super().format_help(context, formatter)
        with formatter.section(say("help.commands")):
            formatter.write_dl(
                [(name, translated(command.help or "")) for name, command in sorted(self.commands.items())]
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
        return mistake("flag-value", fix=see_help, flag=error.option_name)
    if not (isinstance(error, click.BadParameter) and (parameter := error.param)):
        return mistake("bad-call", fix=see_help, why=error.message.rstrip("."))
    name = parameter.opts[0] if isinstance(parameter, click.Option) else parameter.human_readable_name.rstrip(".")
    if isinstance(error, click.MissingParameter):
        return mistake("missing-argument", fix=see_help, name=name)
    return mistake("bad-argument", fix=see_help, name=name, wanted=_wanted(parameter.type))


def _wanted(kind: object) -> str:
    if isinstance(kind, click.Choice):
        return say("value.one-of", choices=", ".join(kind.choices))
    if isinstance(kind, click.FloatRange):
        return say("value.above", low=kind.min)
    if isinstance(kind, click.IntRange):
        bounds = between(*(None if limit is None else f"{limit:,}" for limit in (kind.min, kind.max)))
        return say("value.bounded", bounds=bounds)
    return say("value.whole" if kind is click.INT else "value.path")


def read_with(reader: Callable[[str], Any]) -> Callable[[click.Context, click.Parameter, str | None], Any]:
    """A flag's callback, from a reader that raises BadValue."""

    def read(context: click.Context, option: click.Parameter, value: str | None) -> Any:
        try:
            return None if value is None else reader(value)
        except BadValue as error:
            raise SuiteError(error.problem.at(Place(option.opts[0]))) from None

    return read
