"""Random transformers models, small enough to build in a test."""

import string
from pathlib import Path

import torch
from transformers import AutoModel, BertConfig, BertTokenizer


def tiny_bert(folder: Path, kind=AutoModel, **config) -> str:
    """Saves a three-layer BERT that reads a letter at a time, 64 at most."""
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.ascii_lowercase]
    pieces += [f"##{letter}" for letter in string.ascii_lowercase]
    BertTokenizer(vocab={piece: n for n, piece in enumerate(pieces)}).save_pretrained(folder)
    torch.manual_seed(0)
    shape = BertConfig(
        vocab_size=len(pieces),
        hidden_size=16,
        intermediate_size=32,
        num_hidden_layers=3,
        num_attention_heads=2,
        max_position_embeddings=64,
        initializer_range=0.5,
        **config,
    )
    kind.from_config(shape).save_pretrained(folder)
    return str(folder)
