from dataclasses import is_dataclass
from pathlib import Path

import pytest

from pipelines import api
from pipelines.options import Checked


def test_every_public_class_of_options_is_checked():
    kinds = [getattr(api, name) for name in api.__all__ if name.endswith(("Options", "Runner"))]
    assert len(kinds) > 10
    assert all(is_dataclass(kind) and issubclass(kind, Checked) for kind in kinds)


@pytest.mark.parametrize("given", ["a.csv", Path("a.csv"), ["a.csv"], iter([Path("a.csv")])])
def test_a_path_may_be_an_object_and_may_stand_alone(given):
    options = api.RunOptions(input=given, out=Path("out"))
    assert (options.input, options.out) == (("a.csv",), "out")


@pytest.mark.parametrize(
    ("kind", "given"),
    [
        (api.PrepareOptions, {"input": "a", "out": "b", "holdout": "users"}),
        (api.RunOptions, {"input": "a", "out": "b", "mode": None}),
        (api.GefTrainOptions, {"data": "a", "out": "b", "encoder": "CNN"}),
        (api.GefExplainOptions, {"data": "a", "model": "m", "out": "b", "split": "train"}),
        (api.ReadOptions, {"date_order": "dmy"}),
    ],
)
def test_a_mistyped_choice_is_refused(kind, given):
    with pytest.raises(api.UsageError, match=f"^{list(given)[-1]} must be one of '"):
        kind(**given)


def test_none_is_an_empty_list():
    assert api.GefExplainOptions(data="a", model="m", out="b", input=None).input == ()


def test_a_url_in_a_path_is_not_taken_for_a_local_folder():
    with pytest.raises(api.UsageError, match="cannot hold a URL"):
        api.RunOptions(input="a", out=Path("gs://bucket/out"))
