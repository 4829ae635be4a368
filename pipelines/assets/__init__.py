"""Models and language data, fetched on first use and read from a cache after that."""

from pipelines.assets.hub import hub_model
from pipelines.assets.parser import spacy_model
from pipelines.assets.thesaurus import wordnet

__all__ = ["hub_model", "spacy_model", "wordnet"]
