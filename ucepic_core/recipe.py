"""The settings of UCEpic, and the two presets. No code branches on a preset's name."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Examples:
    """How reviews become stage tuples, and what the model reads beside them."""

    target: Literal["sentence", "review"] = "sentence"
    # Learn only from text that the gate would publish, so that the model learns that style.
    publishable_only: bool = True
    max_target_tokens: int = 28
    chains_per_text: int = 2
    # The share of chains that end in keyphrases. The others mask at random, down to nothing.
    phrase_chains: float = 0.92
    # The share of words that one stage deletes, in each kind of chain (the paper's p).
    phrase_chain_rate: float = 1.0
    random_chain_rate: float = 0.3
    item_references: Literal["sentences", "phrases"] = "sentences"
    item_reference_tokens: int = 32
    user_reference_tokens: int = 8


@dataclass(frozen=True, kw_only=True)
class Training:
    attention: Literal["prefix", "joint"] = "prefix"
    use_references: bool = True
    use_aspects: bool = True
    # The first position of the references. 0 restarts them, as the paper does.
    reference_position: int = 128
    learning_rate: float = 1e-4
    # For the insertion head and the aspect embeddings, which start from nothing.
    new_learning_rate: float = 2e-3
    warmup: float = 0.05
    batch_tokens: int = 1024
    dropout: float = 0.0
    freeze_embeddings: bool = True
    # How many of a chain's stages one visit trains on.
    stages_per_visit: int = 3
    # The paper's q: the share of zero insertion counts left out of the loss.
    drop_zero_counts: float = 0.0
    # BERT's noise: this share of masks shows the true token, and as many a random one.
    mask_noise: float = 0.0
    # Also train on half-filled stages, which `fill="confident"` meets when decoding.
    partial_fills: bool = True


@dataclass(frozen=True, kw_only=True)
class Decoding:
    max_stages: int = 3
    max_tokens: int = 32
    # Texts drafted from each plan, and the plans tried before a pair falls back.
    candidates: int = 4
    plans: int = 3
    # The first candidate is greedy. The others sample counts, and tokens among the `top_k`.
    count_temperature: float = 1.0
    token_temperature: float = 0.5
    top_k: int = 5
    # "parallel" fills all masks in one pass; "confident" fills the surest of each gap, in turns.
    fill: Literal["confident", "parallel"] = "confident"
    # Write only words of the evidence, and words that claim nothing.
    grounded: bool = True
    gate: bool = True
    max_phrases: int = 3


@dataclass(frozen=True, kw_only=True)
class Recipe:
    name: str
    examples: Examples = field(default_factory=Examples)
    training: Training = field(default_factory=Training)
    decoding: Decoding = field(default_factory=Decoding)


GROUNDED = Recipe(name="grounded")

PAPER = Recipe(
    name="paper",
    examples=Examples(
        target="review",
        publishable_only=False,
        max_target_tokens=64,
        chains_per_text=1,
        phrase_chains=0.2,
        phrase_chain_rate=0.2,
        random_chain_rate=0.2,
        item_references="phrases",
        item_reference_tokens=64,
        user_reference_tokens=64,
    ),
    training=Training(
        attention="joint",
        reference_position=0,
        learning_rate=3e-5,
        new_learning_rate=3e-5,
        dropout=0.1,
        freeze_embeddings=False,
        stages_per_visit=1,
        drop_zero_counts=0.9,
        mask_noise=0.1,
        partial_fills=False,
    ),
    decoding=Decoding(
        max_stages=20, max_tokens=64, candidates=1, plans=1, fill="parallel", grounded=False
    ),
)

RECIPES = {recipe.name: recipe for recipe in (GROUNDED, PAPER)}
