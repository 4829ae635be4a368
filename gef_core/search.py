"""Beam search for texts of given lengths. No text has a pair of tokens twice."""

from collections.abc import Callable

import torch
from torch import Tensor

from gef_core.ngrams import LOST, START, Ngrams
from gef_core.subwords import PADDING

# From each row's last token, the tokens left and the decoder's state, which has its rows on its
# second axis: a score for each token, and the next state.
Step = Callable[[Tensor, Tensor, Tensor | None], tuple[Tensor, Tensor]]

# For a token that leaves the n-grams. It is finite, so that any length can be written.
_PENALTY = 100


def contrasted(own: Step, typical: Step, share: float) -> Step:
    """Favours what is likelier for this review than for any, as Li et al. (2016) do for replies."""

    def step(last: Tensor, left: Tensor, state: Tensor | None) -> tuple[Tensor, Tensor]:
        states = (None, None) if state is None else state.chunk(2)
        ours, our_state = own(last, left, states[0])
        theirs, their_state = typical(last, left, states[1])
        return ours - share * theirs, torch.cat([our_state, their_state])

    return step


def search(step: Step, lengths: Tensor, width: int, ngrams: Ngrams | None) -> Tensor:
    """[texts, longest], padded. `step` sees `width` rows for each text, side by side."""
    longest, firsts = int(lengths.max()), width * torch.arange(len(lengths), device=lengths.device)
    lengths = lengths.repeat_interleave(width)[:, None]
    text, runs = torch.full_like(lengths, PADDING), torch.full_like(lengths[:, 0], START)
    totals = torch.full_like(lengths, -torch.inf, dtype=torch.float32).index_fill(0, firsts, 0)
    endings, state = ngrams.endings(longest) if ngrams else None, None
    for place in range(longest):
        left, last = (lengths - place).clamp(min=0), text[:, -1:]
        scores, state = step(last, left, state)
        followers = text[:, 1:].masked_fill(text[:, :-1] != last, PADDING)
        scores.scatter_(1, torch.cat([followers, last], dim=1), -torch.inf)
        if ngrams and endings is not None:
            moves = ngrams.moves(runs, left[:, 0], endings)
            scores.sub_((moves == LOST).float(), alpha=_PENALTY)
        scores[left[:, 0] == 0] = -torch.inf
        scores[:, PADDING] = torch.where(left[:, 0] == 0, 0, -torch.inf)
        totals, best = scores.add_(totals).view(len(firsts), -1).topk(width)
        rows = (firsts[:, None] + best // scores.shape[1]).flatten()
        tokens = best.flatten() % scores.shape[1]
        text, totals = torch.cat([text[rows], tokens[:, None]], dim=1), totals.view(-1, 1)
        state, runs = state[:, rows], moves[rows, tokens] if ngrams else runs
    return text[firsts, 1:]
