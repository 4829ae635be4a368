import pytest
import torch

from gef_core.settings import Settings
from pipelines.store.rated import Explained
from pipelines.training.rating_start import start
from tests.tiny_encoders import tiny_bert

TEXTS = [
    "Bad.",
    "The seat was fine and the crew were kind to us all.",
    "Crème brûlée <pad> 😀 again",
]
GOLD = {
    "sub_scores": [{"a": 1.0, "b": None}, {"a": 4.0, "b": 5.0}, {"a": None, "b": 4.0}],
    "comments": [
        {"a": "bad", "b": None},
        {"a": "kind crew, fine seat", "b": "none"},
        {"a": None, "b": "crème"},
    ],
}


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    return tiny_bert(tmp_path_factory.mktemp("bert"))


@pytest.fixture
def new_gef(bert):
    def make(form, encoder="gru"):
        rows = [
            {"text": text, "rating": float(n), form: gold}
            for n, (text, gold) in enumerate(zip(TEXTS, GOLD[form], strict=True))
        ]
        settings = Settings(embedding_size=8, hidden_size=12, latent_size=4, dropout=0)
        explained = Explained(form=form, names=("a", "b"))
        network, codec = start(
            rows, explained, encoder=encoder, settings=settings, backbone=bert, seed=0
        )
        return network.eval(), codec, rows, codec.inputs(codec.examples(rows), torch.device("cpu"))

    return make
