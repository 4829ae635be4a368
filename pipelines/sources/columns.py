"""Which column holds which field."""

import re
import shlex
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

from pipelines.errors import UsageError
from pipelines.sources.datasets import DATASETS, NAMES, Dataset, Names
from pipelines.sources.records import Kind

_EXTRA_FIELD = re.compile(r"sub_scores\.\w+|comments\.(positive|negative|neutral)")
_KNOWN = {
    name
    for names in (*NAMES.values(), *(dataset.names for dataset in DATASETS.values()))
    for ranks in names.values()
    for rank in ranks
    for name in rank.split()
}


@lru_cache(maxsize=4096)
def plain(header: str) -> str:
    """`User ID`, `userId` and `user_id (hashed)` are all `userid`."""
    return re.sub(r"(?<=.)\([^()]*\)\s*$|[\W_]", "", unicodedata.normalize("NFKC", header).lower())


def is_known(header: str, chosen: Mapping[str, str]) -> bool:
    return plain(header) in _KNOWN or any(plain(header) == plain(h) for h in chosen.values())


def check_fields(chosen: Mapping[str, str]) -> None:
    fields = sorted({field for names in NAMES.values() for field in names})
    for field in chosen:
        if field not in fields and not _EXTRA_FIELD.fullmatch(field):
            raise UsageError(
                f"--column takes FIELD=HEADER, and {field!r} is not a field. The fields are "
                f"{', '.join(fields)}, sub_scores.NAME and comments.positive, .negative, .neutral."
            )


def dataset_of(headers: Iterable[str]) -> Dataset:
    spelled = set(map(plain, headers))
    return next(dataset for dataset in DATASETS.values() if dataset.matches(spelled))


def is_field_of(kind: Kind, field: str) -> bool:
    return field in NAMES[kind] or (kind == "reviews" and bool(_EXTRA_FIELD.fullmatch(field)))


def find(header: str, headers: Collection[str]) -> list[str]:
    """The header as typed, else those that differ only in case and spacing."""
    return [header] if header in headers else [h for h in headers if plain(h) == plain(header)]


def candidates(
    headers: Collection[str], kind: Kind, dataset: Dataset, chosen: Mapping[str, str]
) -> dict[str, list[str]]:
    """For each field that the headers have, the best of them; more than one is a tie."""
    found = {
        field: matches
        for field, header in chosen.items()
        if is_field_of(kind, field) and (matches := find(header, headers))
    }
    free = [header for header in headers if not any(header in taken for taken in found.values())]
    for field, ranks in _names(kind, dataset).items():
        for rank in ranks:
            if field not in found and (matches := [h for h in free if plain(h) in rank.split()]):
                found[field] = matches
    return found


def settle(found: Mapping[str, list[str]], file_name: str) -> dict[str, str]:
    for field, headers in found.items():
        if len(headers) > 1:
            raise UsageError(
                f"{file_name} has {len(headers)} columns that could be {field}: "
                f"{', '.join(map(repr, headers))}. "
                f"Choose one, as in --column {shlex.quote(f'{field}={headers[0]}')}."
            )
    return {field: header for field, (header,) in found.items()}


def _names(kind: Kind, dataset: Dataset) -> Names:
    fields = [field for field in {**NAMES[kind], **dataset.names} if is_field_of(kind, field)]
    return {field: dataset.names.get(field, ()) + NAMES[kind].get(field, ()) for field in fields}
