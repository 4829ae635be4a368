import pytest
import torch
from transformers import AutoModelForSequenceClassification, pipeline

from pipelines.errors import UsageError
from pipelines.scoring import entailment
from pipelines.scoring.bertscore import BertScore
from pipelines.scoring.entailment import Entailment
from tests.tiny_encoders import tiny_bert


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return tiny_bert(tmp_path_factory.mktemp("encoder"))


def test_bertscore_gives_the_values_of_the_bert_score_package():
    # From bert-score 0.3.13 with distilroberta-base, layer 5, no idf and no rescaling.
    rows = [
        ("Dark brown with a golden head.", "It pours a deep brown, with a thick tan head.", 93.724),
        ("The crème brûlée was superb!", "Excellent desserts and friendly staff.", 86.723),
        ("Parking is easy.", "Parking is easy.", 100),
    ]
    hypotheses, references, expected = zip(*rows, strict=True)
    scores = BertScore.named()(hypotheses, [[text] for text in references])
    assert scores == pytest.approx(expected, abs=2e-3)


def test_bertscore_takes_the_best_reference(encoder):
    first, second, both = BertScore(encoder)(["malt"] * 3, [["salt"], ["oak"], ["oak", "salt"]])
    assert first != second
    assert both == max(first, second)


def test_bertscore_of_an_empty_side_is_zero(encoder):
    score = BertScore(encoder)
    assert score(["", " ", "malt", "malt"], [["malt"], ["malt"], [""], []]) == [0] * 4
    assert score([], []) == []


def test_bertscore_runs_each_text_once_through_only_the_layers_it_needs(encoder):
    rows_seen = []

    def note(module, inputs, output):
        if type(module).__name__ == "BertLayer":
            rows_seen.append(len(inputs[0]))

    with torch.nn.modules.module.register_module_forward_hook(note):
        BertScore(encoder, 2)(["malt", "oak", "malt"], [["oak"], ["rye"], ["rye", "malt"]])
    assert rows_seen == [3, 3]


def test_bertscore_refuses_a_layer_that_the_model_lacks(encoder):
    with pytest.raises(UsageError, match="from 1 to 3"):
        BertScore(encoder, 4)


def tiny_classifier(folder, labels):
    return tiny_bert(folder, AutoModelForSequenceClassification, id2label=dict(enumerate(labels)))


@pytest.mark.parametrize("place", [0, 1, 2])
def test_entailment_agrees_with_the_transformers_pipeline(tmp_path, monkeypatch, place):
    monkeypatch.setattr(entailment, "has_fast_bf16", lambda device: False)
    labels = ["NEUTRAL", "CONTRADICTION"]
    labels.insert(place, "ENTAILMENT")
    folder = tiny_classifier(tmp_path, labels)
    texts = ["oak", "dark malt", "a thick golden head", "fizzy", "quite sour"]
    pairs = [{"text": one, "text_pair": other} for one in texts for other in texts]
    verdicts = [row["label"] for row in pipeline("text-classification", folder)(pairs)]
    assert len(set(verdicts)) > 1
    entailed = Entailment(folder)([p["text"] for p in pairs], [p["text_pair"] for p in pairs])
    assert entailed == [verdict == "ENTAILMENT" for verdict in verdicts]


def test_a_blank_side_is_never_entailed(tmp_path):
    always = Entailment(tiny_classifier(tmp_path, ["entailment"]))
    assert always(["malt", "malt", " "], ["oak", "", "oak"]) == [True, False, False]


def test_entailment_refuses_a_model_of_another_task(tmp_path):
    with pytest.raises(UsageError, match="no entailment label"):
        Entailment(tiny_classifier(tmp_path, ["negative", "positive"]))
