"""GEF's inference against a plain loop. Its time does not depend on training, so it has none."""

import time
from collections.abc import Callable

import torch

from benchmarks.running import whybeam
from benchmarks.speed.bench import Bench, Result, Results
from gef_core.codec import Codec, Row
from gef_core.model import Gef
from gef_core.settings import PRESETS
from pipelines.jobs.options import ENCODER
from pipelines.store.rated import Explained, open_rated
from pipelines.training.devices import GEF_BATCH_TOKENS
from pipelines.training.rating_start import start

_REVIEWS, _BATCH = 512, 32


def gef(bench: Bench) -> Results:
    source, folder = bench.data / "skytrax" / "airlines_2025.csv.gz", bench.kept / "airlines"
    whybeam("gef", "prepare", "--input", source, "--out", folder)
    data = open_rated(str(folder))
    rows, explained = list(data.rows()), Explained.of(data.manifest.settings)
    for encoder in ("transformer", "cnn", "lstm"):
        settings = PRESETS[encoder][0]
        network, codec = start(
            rows, explained, encoder=encoder, settings=settings, backbone=ENCODER, seed=0
        )
        ours, theirs = _rates(network.eval(), codec, rows[:_REVIEWS])
        shown = f"{ours:,.0f} reviews/s", f"{theirs:,.0f}"
        yield Result(f"GEF inference, {encoder}", *shown, ours / theirs, "2")


def _rates(network: Gef, codec: Codec, rows: list[Row]) -> tuple[float, float]:
    def plain(some: list[Row]) -> None:
        """In the order of the file, each batch padded to its longest review."""
        for first in range(0, len(some), _BATCH):
            examples = codec.examples(some[first : first + _BATCH])
            network.predict(codec.inputs(examples, torch.device("cpu")))

    def ours(some: list[Row]) -> None:
        codec.predict(network, some, batch_tokens=GEF_BATCH_TOKENS["cpu"])

    def rate(predict: Callable[[list[Row]], None]) -> float:
        predict(rows[:_BATCH])
        began = time.perf_counter()
        predict(rows)
        return len(rows) / (time.perf_counter() - began)

    return rate(ours), rate(plain)
