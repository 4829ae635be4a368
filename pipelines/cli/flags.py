"""A command's parser and its `--help`, derived from its settings."""

import argparse
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

from pipelines.cli.command import Command
from pipelines.cli.settings import Setting
from pipelines.errors import UsageError


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")


def parser_for(command: Command, settings: Mapping[str, Setting], *, on_beam: bool) -> Parser:
    """Only what is given is parsed into a value, and nothing is required: --config may have it."""
    synopsis = [spelled(command, setting) for setting in settings.values() if setting.required]
    parser = Parser(
        prog=f"whybeam {command.name}",
        usage=" ".join(["%(prog)s", *synopsis, "[options]"]),
        description=command.help,
        epilog="Beam's own flags, such as --runner=DataflowRunner, work too." if on_beam else None,
        allow_abbrev=False,
        argument_default=argparse.SUPPRESS,
    )
    headings = dict.fromkeys(setting.heading for setting in settings.values() if setting.heading)
    groups = {heading: parser.add_argument_group(heading) for heading in headings}
    for setting in sorted(settings.values(), key=lambda setting: not setting.required):
        if setting.name in command.positional:
            # Made optional here: with nargs `?` or `*`, one that follows a flag would be missed.
            parser.add_argument(setting.name, **_argument(setting)).required = False
        elif setting.heading and not setting.required:
            groups[setting.heading].add_argument(setting.flag, **_argument(setting))
        else:
            parser.add_argument(setting.flag, **_argument(setting))
    parser.add_argument("--config", metavar="FILE", help="the same settings as YAML; flags win")
    return parser


def spelled(command: Command, setting: Setting) -> str:
    """As a user would type it: `--input PATH...`."""
    value = _metavar(setting) + ("..." if setting.kind is Sequence else "")
    return value if setting.name in command.positional else f"{setting.flag} {value}"


def _argument(setting: Setting) -> dict[str, Any]:
    text = setting.help.replace("%", "%%")
    if setting.kind is bool:
        return {"action": argparse.BooleanOptionalAction, "help": text}
    if isinstance(setting.default, str | int | float) and "(default" not in text:
        text += f" (default: {setting.default})".replace("%", "%%")
    shown = {"help": text, "metavar": _metavar(setting)}
    if setting.kind is Sequence:
        return {"nargs": "+", "action": "extend", **shown}
    if setting.kind is Mapping:
        return {"type": _pair, "action": "append", **shown}
    return {"type": setting.kind, **shown}


def _metavar(setting: Setting) -> str:
    if setting.choices:
        return "{" + ",".join(map(str, setting.choices)) + "}"
    return setting.metavar or {int: "N", float: "X"}.get(setting.kind, setting.name.upper())


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return name, value
