import pytest
from nltk.translate.bleu_score import corpus_bleu

from pipelines.scoring.ratings import rating_metrics
from pipelines.store.rated import Explained


def row(rating, probabilities, explained, oracle, **parts):
    predicted = probabilities.index(max(probabilities)) + 1
    return {
        "rating": rating,
        "probabilities": probabilities,
        "predicted_rating": predicted,
        "explained_rating": explained,
        "agrees": explained == predicted,
        "oracle_rating": oracle,
        **parts,
    }


def test_the_scores_are_as_worked_out_by_hand():
    falling = [0.4, 0.3, 0.2, 0.1]
    rows = [
        row(1, falling, 1, 1, sub_scores={"seat": 2}, gold={"seat": 2}),
        row(3, falling, 3, 2, sub_scores={"seat": 2}, gold={"seat": 5}),
        row(4, falling, 1, None, sub_scores={"seat": 2}, gold={"seat": None}),
        row(5, falling[::-1], 4, 5, sub_scores={"seat": 3}, gold={"seat": 3}),
        row(None, falling, 1, None, sub_scores={"seat": 2}, gold={"seat": None}),
    ]
    metrics = rating_metrics(rows, Explained(form="sub_scores", names=("seat",)), [1, 2, 3, 4])
    confusion = metrics.pop("confusion")
    assert metrics == {
        "rows": 5,
        "labelled": 4,
        "top_1": 25,
        "top_3": 50,
        "mean_absolute_error": 1.5,
        "explained_accuracy": 50,
        "oracle_accuracy": 66.667,
        "agreement": 80,
        "sub_scores": {"seat": {"rows": 3, "accuracy": 66.667}},
    }
    assert confusion["ratings"] == [1, 2, 3, 4, 5]
    assert [counts[0] for counts in confusion["counts"]] == [1, 0, 1, 1, 0]
    assert confusion["counts"][4] == [0, 0, 0, 1, 0]


def test_bleu_is_nltks():
    ours = ["the crew was very kind", "bad bad seat", "late", "never scored"]
    gold = ["the crew was very kind to us", "a bad seat", "late again", None]
    rows = [
        row(1, [1.0], 1, 1, comments={"title": a}, gold={"title": b})
        for a, b in zip(ours, gold, strict=True)
    ]
    found = rating_metrics(rows, Explained(form="comments", names=("title",)), [1])["comments"]
    for n in (1, 2, 3, 4):
        theirs = corpus_bleu(
            [[g.split()] for g in gold[:3]], [o.split() for o in ours[:3]], [1 / n] * n
        )
        assert found["title"][f"bleu_{n}"] == pytest.approx(100 * theirs, abs=1e-3)
