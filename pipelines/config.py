"""Settings in YAML files, and the hint that a misspelt name gets."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

import yaml

from pipelines.errors import UsageError
from pipelines.store import files


def read_config(path: str) -> dict[str, Any]:
    """A file's settings. `train-minutes` and `train_minutes` are the same name."""
    try:
        settings = yaml.safe_load(files.read_bytes(path))
    except (FileNotFoundError, IsADirectoryError):
        raise UsageError(f"There is no config file at {path}. Check the path.") from None
    except (yaml.YAMLError, ValueError) as error:
        raise UsageError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(settings, dict | None):
        raise UsageError(f"{path} must hold settings, one `name: value` a line.")
    return {str(name).replace("-", "_"): value for name, value in (settings or {}).items()}


def did_you_mean(name: str, known: Iterable[str], otherwise: str) -> str:
    known = list(known)
    close = [one for one in known if one.startswith(name)] or get_close_matches(
        name, known, 1, 0.75
    )
    return f"Did you mean {min(close, key=len)}?" if close else otherwise
