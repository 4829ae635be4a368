import math

import pytest
import torch

from gef_core.factor import explanation_factor, final_loss
from gef_core.model import Gef, Inputs
from gef_core.sub_scores import MISSING, ScoreGenerator


def test_the_factor_compares_the_true_ratings_probabilities():
    factor = explanation_factor(
        predicted=torch.tensor([[0.7, 0.3], [0.5, 0.5]]),
        classified=torch.tensor([[0.4, 0.6], [0.1, 0.9]]),
        gold=torch.tensor([[0.9, 0.1], [0.2, 0.8]]),
        rating=torch.tensor([0, 1]),
    )
    assert factor.tolist() == pytest.approx([0.5 + 0.3, 0.1 + 0.4])


def test_the_factor_weighs_each_examples_loss_and_takes_no_gradient():
    loss = torch.tensor([2.0, 3.0], requires_grad=True)
    factor = torch.tensor([0.8, 0.5], requires_grad=True)
    final = final_loss(loss, factor)
    final.sum().backward()
    assert final.tolist() == pytest.approx([3.6, 4.5])
    assert loss.grad.tolist() == pytest.approx([1.8, 1.5])
    assert factor.grad is None


class Fixed(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.forward = function


def test_the_whole_loss_is_as_worked_out_by_hand():
    """P says 3 in 4. G says value 1, 4 in 5, where gold has 0. C reads 0.9 from 0, 0.2 from 1."""
    predictor, generator = torch.nn.Linear(1, 2), ScoreGenerator(1, names=2, values=2)
    predictor.bias.data = torch.tensor([3.0, 1.0]).log()
    generator.heads.bias.data = torch.tensor([1.0, 1.0, 4.0, 9.0]).log()
    readings = torch.tensor([[0.9, 0.1], [0.2, 0.8]]).log()

    def classify(scores):
        assert scores[0, 1] == MISSING
        return readings[scores[:, 0]]

    model = Gef(
        encoder=Fixed(lambda tokens, lengths: torch.zeros(1, 1)),
        predictor=predictor,
        generator=generator,
        classifier=Fixed(classify),
        dropout=0,
    )
    batch = Inputs(
        tokens=None, lengths=None, rating=torch.tensor([0]), gold=torch.tensor([[0, MISSING]])
    )
    base = -math.log(0.75) - math.log(0.2)
    assert model.losses(batch, gef=False)["loss"].item() == pytest.approx(base)
    assert model.losses(batch, gef=True)["loss"].item() == pytest.approx(base * (1 + 0.7 + 0.55))
