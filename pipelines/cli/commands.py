"""The commands. Whatever this module imports, `--help` waits for."""

from pipelines.cli import show
from pipelines.cli.command import Command
from pipelines.sources.options import InspectOptions
from pipelines.store.options import ExportOptions, VerifyOptions

COMMANDS = [
    Command(
        name="inspect",
        help="print each record of an input as it is read",
        options=InspectOptions,
        job="pipelines.jobs.inspect:inspect",
        positional=("paths",),
    ),
    Command(
        name="export",
        help="write a table as CSV or JSON lines",
        options=ExportOptions,
        job="pipelines.jobs.export:export",
        show=show.exported,
        positional=("table",),
    ),
    Command(
        name="verify",
        help="check every table below a folder against its manifest",
        options=VerifyOptions,
        job="pipelines.jobs.verify:verify",
        show=show.verdicts,
        positional=("path",),
    ),
]
