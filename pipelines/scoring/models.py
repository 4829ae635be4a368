"""BERTScore's models by name. It is apart from the metric, so that a launcher needs no torch."""

# The layers that the bert-score package reads.
_LAYERS = {
    "distilbert/distilroberta-base": 5,
    "FacebookAI/roberta-base": 10,
    "FacebookAI/roberta-large": 17,
}
_FULL_NAMES = {name.partition("/")[2]: name for name in _LAYERS}


def resolve_bertscore(name: str) -> tuple[str, int | None]:
    """The model's full name, and its customary layer if it has one."""
    name = _FULL_NAMES.get(name, name)
    return name, _LAYERS.get(name)
