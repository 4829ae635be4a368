import json

import pytest

from pipelines.cli import main
from pipelines.store.tally import Tally
from tests.tables import begin, publish, rows


def test_sound_tables_pass_and_scratch_is_skipped(tmp_path, capsys):
    publish(tmp_path / "reviews", rows(1, 2), rejects=str(tmp_path / "rejects/reviews"))
    begin(tmp_path / "_work/records").write("00000", rows(1), Tally())
    (tmp_path / "metrics.json").write_text("{}")
    assert main(["verify", str(tmp_path)]) == 0
    assert capsys.readouterr().out.splitlines() == [
        f"ok     {tmp_path}/rejects/reviews (0 rows)",
        f"ok     {tmp_path}/reviews (2 rows)",
    ]


def flip_a_bit(table):
    data = bytearray((table / "part-00000.parquet").read_bytes())
    data[30] ^= 1
    (table / "part-00000.parquet").write_bytes(data)


def edit_manifest(change):
    def damage(table):
        manifest = json.loads((table / "_manifest.json").read_text())
        change(manifest)
        (table / "_manifest.json").write_text(json.dumps(manifest))

    return damage


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (flip_a_bit, "part-00000.parquet does not match its checksum"),
        (lambda table: (table / "part-00000.parquet").unlink(), "part-00000.parquet is missing"),
        (lambda table: (table / "part-00000.parquet").write_text(""), "has 0 bytes"),
        (lambda table: (table / "part-00009.parquet").touch(), "is not in the manifest"),
        (lambda table: (table / "_manifest.json").unlink(), "is unfinished"),
        (lambda table: (table / "_manifest.json").write_text("[]"), "_manifest.json is damaged"),
        (edit_manifest(lambda m: m["counts"].update(read=5)), "5 records were read"),
        (edit_manifest(lambda m: m["parts"]["00000"].update(rows=9)), "has 2 rows, not 9"),
    ],
)
def test_damage_is_named_and_the_other_tables_are_still_checked(tmp_path, capsys, damage, message):
    publish(tmp_path / "a", rows(1, 2))
    publish(tmp_path / "b", rows(1))
    damage(tmp_path / "a")
    assert main(["verify", str(tmp_path)]) == 1
    out, err = capsys.readouterr()
    assert message in out
    assert f"ok     {tmp_path}/b" in out
    assert "1 of 2 tables failed" in err


@pytest.mark.parametrize("name", [".", "missing"])
def test_no_table_is_wrong_usage(tmp_path, name):
    assert main(["verify", str(tmp_path / name)]) == 2
