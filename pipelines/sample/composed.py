"""Synthetic reviews for `demo --gef`, put together from fixed sentences by seeded draws."""

import random
from collections.abc import Iterator
from statistics import fmean
from typing import Any

# From the worst to the best.
_QUALITIES = (
    ("dreadful", "awful"),
    ("poor", "disappointing"),
    ("fair", "passable"),
    ("good", "pleasant"),
    ("superb", "excellent"),
)
_FRAMES = ("The {} was {}.", "I found the {} {}.", "As for the {}, it was {}.")
_FLIGHT = {
    "seat_comfort_rating": ("seat", "legroom"),
    "cabin_staff_rating": ("crew", "service on board"),
    "food_beverages_rating": ("meal", "food"),
    "inflight_entertainment_rating": ("choice of films", "entertainment"),
    "value_money_rating": ("value for money", "fare"),
}
_DEVICES = ("laptop", "tablet", "phone", "camera")
_PARTS = ("screen", "battery life", "build", "speed", "sound", "software")


def flights(count: int) -> Iterator[dict[str, Any]]:
    """In Skytrax's columns. One sub-score in ten is missing."""
    rng = random.Random(0)
    for number in range(count):
        levels = _levels(rng, len(_FLIGHT))
        said = [
            _sentence(rng, rng.choice(n), at)
            for n, at in zip(_FLIGHT.values(), levels, strict=True)
        ]
        yield {
            "airline_name": f"Airline {number % 7 + 1}",
            "content": " ".join(rng.sample(said, len(said))),
            "overall_rating": round(1 + 9 * fmean(levels) / 4),
            **{
                name: at + 1 if rng.random() < 0.9 else None
                for name, at in zip(_FLIGHT, levels, strict=True)
            },
        }


def gadgets(count: int) -> Iterator[dict[str, Any]]:
    """In PCMag's form: a review, its pros, its cons, a verdict, and a rating in half steps."""
    rng = random.Random(0)
    for number in range(count):
        device, parts = rng.choice(_DEVICES), rng.sample(_PARTS, 2)
        best, worst = rng.randint(3, 4), rng.randint(0, 2)
        said = [_sentence(rng, parts[0], best), _sentence(rng, parts[1], worst)]
        yield {
            "product": f"{device} {number}",
            "review": " ".join([f"We tested this {device}.", *rng.sample(said, 2)]),
            "pros": f"{_QUALITIES[best][0].title()} {parts[0]}.",
            "cons": f"{_QUALITIES[worst][0].title()} {parts[1]}.",
            "verdict": f"This {device} is {_QUALITIES[(best + worst + 1) // 2][0]} on the whole.",
            "rating": 1 + (best + worst) / 2,
        }


def _levels(rng: random.Random, count: int) -> list[int]:
    mood = rng.uniform(0, 4)
    return [min(max(round(rng.gauss(mood, 0.8)), 0), 4) for _ in range(count)]


def _sentence(rng: random.Random, noun: str, level: int) -> str:
    return rng.choice(_FRAMES).format(noun, rng.choice(_QUALITIES[level]))
