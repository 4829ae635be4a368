"""How a data set differs from any other table."""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field

# For each field, the headers that may hold it, in lower case and without punctuation. Each
# string is one rank of names: an earlier rank wins, and two headers of one rank are ambiguous.
Names = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True, kw_only=True)
class Dataset:
    name: str
    matches: Callable[[Set[str]], bool]  # given the headers, spelled as in Names
    names: Names = field(default_factory=dict)  # tried before the common ones
    rating_max: float | None = None
    sub_score_max: float | None = None
    zero_is_unrated: bool = False
    default_item: str | None = None
    omits_empty_text: bool = False
    # Removes the site's own additions from a field's text, before it is cleaned.
    tidy: Callable[[str, str], str] = lambda _field, text: text
