"""The parser, loaded once in each worker."""

import functools

from pipelines.assets import spacy_model
from ucepic_core.corpus import Parse

# Raise it whenever the same text gives other sentences.
PARSER_VERSION = 1


@functools.cache
def parser() -> Parse:
    from ucepic_core.parsing import Parser  # spaCy is slow to import, and few steps need it.

    return Parser(spacy_model())
