"""Printing what the jobs return."""

from typing import TYPE_CHECKING

from pipelines.errors import WhybeamError

if TYPE_CHECKING:
    from pipelines.jobs.export import Exported
    from pipelines.jobs.verify import Verdict


def exported(result: "Exported") -> None:
    print(f"Wrote {result.rows:,} rows to {result.path}")


def verdicts(results: list["Verdict"]) -> None:
    for verdict in results:
        rows = "" if verdict.rows is None else f" ({verdict.rows:,} rows)"
        print(f"{'FAILED' if verdict.problems else 'ok':<6} {verdict.path}{rows}")
        for problem in verdict.problems:
            print(f"       {problem}")
    if failed := sum(bool(verdict.problems) for verdict in results):
        raise WhybeamError(
            f"{failed} of {len(results)} tables failed. Remove any that is damaged, "
            "then run its job again; an unfinished one resumes."
        )
