"""`--recipe` and `--set`: a preset, and changes to single settings of it."""

import math
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any, Literal, get_args, get_origin

from pipelines.config import did_you_mean
from pipelines.errors import UsageError
from ucepic_core.recipe import Decoding, Examples, Recipe, Training

Section = Literal["examples", "training", "decoding"]

_JOBS = {"examples": "prepare", "training": "train", "decoding": "explain"}
_SETTINGS = {
    field.name: (section, field)
    for section, kind in zip(_JOBS, (Examples, Training, Decoding), strict=True)
    for field in fields(kind)
}


def changed(recipe: Recipe, changes: Mapping[str, str], section: Section) -> Recipe:
    """Applies the changes, all of which must belong to this section."""
    if others := [name for name in changes if name not in of_section(changes, section)]:
        job = _JOBS[_setting(others[0])[0]]
        raise UsageError(f"--set {others[0]} is a setting of `whybeam {job}`. Give it there.")
    values = {name.replace("-", "_"): _value(name, str(text)) for name, text in changes.items()}
    return replace(recipe, **{section: replace(getattr(recipe, section), **values)})


def of_section(changes: Mapping[str, str], section: Section) -> dict[str, str]:
    """The changes that belong to a section. Checks them all."""
    for name, text in changes.items():
        _value(name, str(text))
    return {name: text for name, text in changes.items() if _setting(name)[0] == section}


def _setting(name: str) -> tuple[str, Any]:
    if found := _SETTINGS.get(name.replace("-", "_")):
        return found
    hint = did_you_mean(name, _SETTINGS, f"There are: {', '.join(_SETTINGS)}.")
    raise UsageError(f"--set knows no setting {name}. {hint}")


def _value(name: str, text: str) -> Any:
    field = _setting(name)[1]
    if field.type is bool or get_origin(field.type) is Literal:
        choices = {str(value).lower(): value for value in get_args(field.type) or (True, False)}
        if text.lower() not in choices:
            raise UsageError(f"--set {name} takes {' or '.join(choices)}, not {text!r}.")
        return choices[text.lower()]
    low, high = field.metadata["range"]
    try:
        value = field.type(text)
    except ValueError:
        value = math.nan
    if not low <= value <= high:
        kind = "a whole number" if field.type is int else "a number"
        raise UsageError(f"--set {name} takes {kind} from {low} to {high}, not {text!r}.")
    return value
