"""Pretrained models as a job's settings name them."""

from pathlib import Path

from pipelines.assets.hub import hub_model
from pipelines.errors import UsageError
from pipelines.store import files
from pipelines.store.fingerprint import fingerprint
from ucepic_core.tokenizer import Tokenizer


def model_digest(name: str) -> str:
    """Identifies a model by its weights, wherever they lie."""
    weights = sorted(Path(hub_model(name)).glob("*.safetensors"))
    return fingerprint([files.sha256(str(file)) for file in weights])[:16]


def backbone_tokenizer(name: str) -> Tokenizer:
    try:
        return Tokenizer(hub_model(name))
    except ValueError as error:
        raise UsageError(f"--backbone {name} cannot be used: {error}. Give a RoBERTa.") from None
