"""`whybeam verify`: every table below a folder, against its manifest."""

from collections.abc import Iterator
from dataclasses import dataclass

from pipelines.errors import UsageError
from pipelines.store import files
from pipelines.store.options import VerifyOptions
from pipelines.store.table import Table, is_table


@dataclass(frozen=True)
class Verdict:
    """A table is sound if it has no problems. `rows` is None if it cannot be opened."""

    path: str
    rows: int | None
    problems: list[str]


def verify(options: VerifyOptions) -> list[Verdict]:
    if not files.exists(options.path):
        raise UsageError(f"{options.path} does not exist. Name a job's --out folder.")
    verdicts = [_judge(path) for path in _tables(options.path)]
    if not verdicts:
        raise UsageError(
            f"There is no table in or below {options.path}. Name a job's --out folder."
        )
    return verdicts


def _tables(folder: str) -> Iterator[str]:
    if is_table(folder):
        yield folder
    for name in files.names(folder):
        # Scratch tables and staged parts are in folders that start with `_`.
        if not name.startswith(("_", ".")) and files.is_folder(files.join(folder, name)):
            yield from _tables(files.join(folder, name))


def _judge(path: str) -> Verdict:
    try:
        table = Table.open(path)
        return Verdict(path, table.num_rows, table.problems())
    except UsageError as error:
        return Verdict(path, None, [str(error)])
