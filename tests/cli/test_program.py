import errno
import logging
import os
import subprocess
import sys
from importlib.metadata import version
from pkgutil import resolve_name

import pytest

from pipelines.cli import main
from pipelines.cli.commands import COMMANDS
from pipelines.cli.show import amount
from pipelines.errors import ThresholdError, UsageError, WhybeamError
from tests.tables import publish, rows

WHYBEAM = [sys.executable, "-m", "pipelines.cli"]


def test_help_imports_nothing_heavy():
    code = f"""
import sys
from pipelines.cli import main
for name in {["", *(command.name for command in COMMANDS)]}:
    assert main([*name.split(), "--help"]) == 0
print({{"apache_beam", "torch", "spacy", "transformers", "pyarrow"}} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("set()\n")


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.name)
def test_every_command_has_its_job(command):
    assert callable(resolve_name(command.job))


def test_the_help_of_a_family_lists_its_commands_alone(capsys):
    assert main(["gef", "--help"]) == 0
    shown = capsys.readouterr().out
    assert "gef train" in shown
    assert "backfill" not in shown


def test_the_help_of_run_groups_the_flags_by_step(capsys):
    assert main(["run", "--help"]) == 0
    expected = [
        *("options:", "--input", "preparing:", "--holdout", "training:", "--train-minutes"),
        *("explaining:", "--max-words", "scoring:", "--nli-model"),
    ]
    shown = capsys.readouterr().out.partition("[options]")[2].split()
    assert [word for word in shown if word in expected] == expected


def test_one_of_a_thing_is_singular():
    assert [amount(count, "row") for count in (0, 1, 1000)] == ["0 rows", "1 row", "1,000 rows"]


def test_version(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"whybeam {version('whybeam')}\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "usage: whybeam COMMAND"),
        ("verfy", "Did you mean verify?"),
        ("verify", "verify needs DIR."),
        ("verify a b", "verify does not take b."),
        ("export t --too a.csv", "Did you mean --to?"),
    ],
)
def test_wrong_usage_exits_with_2(line, message, capsys):
    assert main(line.split()) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("error", "code", "message"),
    [
        (WhybeamError("Failed."), 1, "Failed."),
        (UsageError("Wrong."), 2, "Wrong."),
        (ThresholdError("Too many."), 4, "Too many."),
        (OSError(errno.ENOSPC, "No space", "a"), 1, "a: No space. Free some space"),
        (OSError(errno.EACCES, "Denied", "a"), 1, "a: Denied. Check its permissions"),
        (OSError(errno.ENOTDIR, "Not a directory", "a"), 2, "a: Not a directory. Check the path"),
        (KeyboardInterrupt(), 130, "Interrupted."),
    ],
)
def test_a_failure_is_one_message_and_a_code(error, code, message, monkeypatch, capsys):
    def job(options):
        raise error

    monkeypatch.setattr("pipelines.jobs.verify.verify", job)
    assert main(["verify", "out"]) == code
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith(f"whybeam: {message}")


def test_only_whybeams_logs_reach_stderr(monkeypatch, capsys):
    def job(options):
        logging.getLogger("whybeam").info("reviews: 3/8 parts")
        logging.getLogger("apache_beam").warning("chatter")
        return []

    monkeypatch.setattr("pipelines.jobs.verify.verify", job)
    assert main(["verify", "out"]) == 0
    assert capsys.readouterr() == ("", "reviews: 3/8 parts\n")


def test_a_closed_pipe_is_quiet(tmp_path):
    publish(tmp_path, rows(1))
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*WHYBEAM, "verify", tmp_path], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
