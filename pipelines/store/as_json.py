"""Dataclasses as JSON."""

import json
from dataclasses import fields
from typing import Any


def as_json(value: Any) -> str:
    """The JSON of `asdict(value)`, whose deep copy would take most of the time."""
    return json.dumps(
        value, default=lambda own: {f.name: getattr(own, f.name) for f in fields(own)}
    )
