"""Getting back the error that a step raised, from what Beam made of it."""

import re
from collections.abc import Iterator

from pipelines.errors import WhybeamError


def original(error: BaseException) -> BaseException:
    """Beam raises a copy whose message ends in the step's name, or a RuntimeError in its place."""
    while getattr(error, "_tagged_with_step", False) and error.__context__:
        error = error.__context__
    return error


def reported(error: BaseException) -> WhybeamError | None:
    """The WhybeamError in a remote runner's failure, which holds only a traceback's text."""
    for kind in _family(WhybeamError):
        name = re.escape(f"{kind.__module__}.{kind.__qualname__}")
        # The last mention is Beam's copy, and only that ends in the step's name.
        pattern = rf".*{name}: (.*?) \[while running '"
        if found := re.match(pattern, str(error), re.DOTALL):
            return kind(found[1])
    return None


def _family(kind: type[WhybeamError]) -> Iterator[type[WhybeamError]]:
    yield kind
    for child in kind.__subclasses__():
        yield from _family(child)
