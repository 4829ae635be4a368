import pytest
import torch

from gef_core.ngrams import Ngrams, learn_ngrams
from gef_core.search import contrasted, search

COMMENTS = [[3, 4, 5, 6, 7], [8, 4, 5, 6, 9, 10], [11, 12]]
VOCABULARY = 14


def written(liked, lengths, *, held=True):
    """By a decoder that scores a token the same wherever it stands."""
    scores = torch.full((VOCABULARY,), -2.0).index_fill(0, torch.tensor(liked), -1)
    edges = learn_ngrams(COMMENTS)
    ngrams = Ngrams(len(edges), VOCABULARY)
    ngrams.edges.copy_(edges)

    def step(last, left, state):
        return scores.repeat(len(last), 1), torch.zeros(1, len(last), 1)

    texts = search(step, torch.tensor(lengths), 4, ngrams if held else None)
    return [text[:length] for text, length in zip(texts.tolist(), lengths, strict=True)]


def test_a_held_text_joins_comments_only_where_they_share_three_tokens():
    assert written([3, 9, 10, 13], [6, 2]) == [[3, 4, 5, 6, 9, 10], [11, 12]]
    assert 13 in written([3, 9, 10, 13], [6], held=False)[0]


@pytest.mark.parametrize("length", [1, 3, 9])
def test_a_length_that_no_comment_allows_is_still_written(length):
    assert 0 not in written([3], [length])[0]


def test_contrast_prefers_the_token_that_a_typical_review_would_not_get():
    def decoder(chances, mark):
        def step(last, left, state):
            assert state is None or (state == mark).all()
            scores = torch.tensor(chances).log().repeat(len(last), 1)
            return scores, torch.full((1, len(last), 1), mark)

        return step

    own, typical = decoder([0.01, 0.5, 0.3, 0.19], 1), decoder([0.01, 0.8, 0.04, 0.15], 2)
    assert search(own, torch.tensor([2]), 1, None).tolist() == [[1, 2]]
    assert search(contrasted(own, typical, 0.65), torch.tensor([2]), 1, None).tolist() == [[2, 3]]
