"""What a pair gets in the end."""

from dataclasses import dataclass
from typing import Literal

from ucepic_core.gate import Verdict
from ucepic_core.planning import Plan


@dataclass(frozen=True, kw_only=True)
class Explanation:
    text: str
    method: Literal["model", "retrieved", "template"]
    plan: Plan
    verdict: Verdict
    stages: tuple[str, ...] = ()
    # In a fallback: why the model's best attempt was refused.
    refused: tuple[str, ...] = ()

    @property
    def evidence(self) -> list[str]:
        return list(dict.fromkeys(e.review_id for e in self.plan.evidence))
