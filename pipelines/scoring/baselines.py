"""What could be published without a model, given the same phrases."""

from collections.abc import Sequence

from ucepic_core.references import Evidence, nearest
from ucepic_core.templates import templates
from ucepic_core.words import content_stems

OURS, HUMAN = "whybeam", "human"
BASELINES = ("phrases", "template", "retrieval")
SYSTEMS = (OURS, *BASELINES, HUMAN)

DESCRIPTIONS = {
    OURS: "The explanations as given, fallbacks included.",
    "phrases": "The row's phrases alone. For a row that has none, the known phrases in its text.",
    "template": "Those phrases in the first fallback template.",
    "retrieval": "The item's training sentence that shares most words with those phrases.",
    HUMAN: "The reference that shares most words with those phrases. It has no overlap scores.",
}


def baseline_texts(
    phrases: Sequence[str], evidence: Sequence[Evidence], references: Sequence[str]
) -> dict[str, str]:
    wanted = " ".join(phrases)
    found = nearest(evidence, wanted) or evidence
    stems = set(content_stems(wanted))
    return {
        "phrases": ", ".join(phrases),
        "template": next(templates(phrases, reviewed=True)),
        "retrieval": found[0].sentence.text if found else "",
        HUMAN: max(references, key=lambda text: len(stems.intersection(content_stems(text)))),
    }
