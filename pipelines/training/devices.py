"""Where a model runs, and in which precision."""

import torch

from pipelines.options import Precision

INFERENCE_BATCH_TOKENS = {"cpu": 4096, "cuda": 131_072}
# GEF's layers are narrow, and on a CPU are quickest while a batch stays in its cache. A recurrent
# one sees one token of each row at a time, so it needs more rows.
_GEF_CPU_BATCH_TOKENS = {"transformer": 1024, "cnn": 1024, "lstm": 8192, "gru": 8192}


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def gef_batch_tokens(encoder: str, device: torch.device) -> int:
    on_cpu = device.type == "cpu"
    return _GEF_CPU_BATCH_TOKENS[encoder] if on_cpu else INFERENCE_BATCH_TOKENS[device.type]


def has_fast_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def training_dtype(precision: Precision, device: torch.device) -> torch.dtype:
    fast = precision == "bf16" or (precision == "auto" and has_fast_bf16(device))
    return torch.bfloat16 if fast else torch.float32


def inference_dtype(precision: Precision, device: torch.device) -> torch.dtype:
    """On a CPU, bf16 must be asked for: it lets a row's text depend on its batch."""
    exact = precision == "auto" and device.type == "cpu"
    return torch.float32 if exact else training_dtype(precision, device)
