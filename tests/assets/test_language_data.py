import importlib.util
from types import SimpleNamespace

import pytest
import rattler
import spacy

from pipelines.assets import spacy_model, wordnet
from pipelines.errors import WhybeamError

needs_fetching = pytest.mark.skipif(
    importlib.util.find_spec("en_core_web_sm") is not None, reason="spaCy's model is installed"
)


def test_the_spacy_model_finds_noun_chunks():
    doc = spacy.load(spacy_model())("The beer has a golden head.")
    assert [chunk.text for chunk in doc.noun_chunks] == ["The beer", "a golden head"]


def test_an_installed_spacy_model_is_preferred(tmp_path, monkeypatch):
    (tmp_path / "en_core_web_sm.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    assert spacy_model() == "en_core_web_sm"


@needs_fetching
def test_the_spacy_model_offline_names_the_mend(tmp_path, monkeypatch):
    async def query(*args, **kwargs):
        raise ConnectionError("no route")

    monkeypatch.setenv("WHYBEAM_CACHE", str(tmp_path))
    monkeypatch.setattr(rattler.Gateway, "query", query)
    with pytest.raises(WhybeamError, match=r"no route\. Check the network"):
        spacy_model()


@needs_fetching
def test_a_spacy_model_with_another_checksum_is_refused(tmp_path, monkeypatch):
    async def query(*args, **kwargs):
        return [[SimpleNamespace(url="", sha256=bytes(32))]]

    monkeypatch.setenv("WHYBEAM_CACHE", str(tmp_path))
    monkeypatch.setattr(rattler.Gateway, "query", query)
    with pytest.raises(WhybeamError, match="checksum"):
        spacy_model()


def test_wordnet_knows_synonyms():
    assert any("odor" in sense.lemma_names() for sense in wordnet().synsets("smells"))


def test_wordnet_is_none_where_pip_cannot_get_it(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("WHYBEAM_CACHE", str(tmp_path))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    assert wordnet.__wrapped__() is None
    assert "METEOR will match no synonyms" in caplog.text
