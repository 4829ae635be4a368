"""All that is corpus-wide and is no weight. `prepare` learns it, and a model freezes it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from ucepic_core.aspects import Aspect, Aspects
from ucepic_core.grammar import Grammar
from ucepic_core.lexicon import Lexicon


@dataclass(frozen=True)
class Knowledge:
    lexicon: Lexicon
    grammar: Grammar
    aspects: Aspects

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(
            Lexicon.from_json(stored["lexicon"]),
            Grammar.from_json(stored["grammar"]),
            Aspects([Aspect(**aspect) for aspect in stored["aspects"]["members"]]),
        )
