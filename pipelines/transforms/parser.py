"""The parser, loaded once in each worker."""

import functools

from pipelines.assets import spacy_model
from ucepic_core.corpus import Parse


@functools.cache
def parser() -> Parse:
    from ucepic_core.parsing import Parser  # spaCy is slow to import, and few steps need it.

    return Parser(spacy_model())
