"""Pretrained models as local folders, from Hugging Face or from any storage."""

import hashlib
import json
import logging
import sys
from contextlib import nullcontext, suppress
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

from pipelines.assets.cache import cached
from pipelines.errors import UsageError, WhybeamError

# Weights, configuration and tokenizer: nothing that is pickled or runs.
_FILES = ["*.safetensors", "*.json", "vocab.txt", "merges.txt", "*.model"]
_MEND = (
    "Give a Hugging Face name such as distilbert/distilroberta-base, "
    "or a folder with config.json, safetensors weights and a tokenizer."
)

_log = logging.getLogger(__name__)


def hub_model(name: str) -> str:
    """A local folder for a Hugging Face name, a local folder or a remote one such as gs://.

    A Hugging Face model that is in its cache costs no network call.
    """
    if "://" in name:
        folder = _copy_remote(name)
    elif Path(name).expanduser().is_dir():
        folder = Path(name).expanduser().absolute()
    else:
        folder = _cached_snapshot(name) or _download_snapshot(name)
    if missing := _missing(folder):
        raise UsageError(f"The model {name} has no {missing}. {_MEND}")
    return str(folder)


def _missing(folder: Path) -> str | None:
    """The first thing that a model needs and `folder` lacks."""
    if not (folder / "config.json").is_file():
        return "config.json"
    if not any(folder.glob("*.safetensors")):
        return "safetensors weights"
    if (index := folder / "model.safetensors.index.json").is_file():
        for shard in json.loads(index.read_text())["weight_map"].values():
            if not (folder / shard).is_file():
                return shard
    if not any(any(folder.glob(files)) for files in ("tokenizer.json", "vocab.*", "*.model")):
        return "tokenizer"
    return None


def _cached_snapshot(name: str) -> Path | None:
    from huggingface_hub.errors import HFValidationError, LocalEntryNotFoundError

    with suppress(HFValidationError, LocalEntryNotFoundError):
        folder = _snapshot(name, local_files_only=True)
        if not _missing(folder):  # Another program may have cached only some of the files.
            return folder
    return None


def _download_snapshot(name: str) -> Path:
    from huggingface_hub.errors import HfHubHTTPError, HFValidationError
    from huggingface_hub.utils import disable_progress_bars

    _log.info("Fetching %s from Hugging Face", name)
    try:
        with nullcontext() if sys.stderr.isatty() else disable_progress_bars():
            return _snapshot(name, local_files_only=False)
    except HFValidationError:
        raise UsageError(f"There is no model folder {name}. {_MEND}") from None
    except Exception as error:  # The hub's client lets its HTTP library's errors through.
        refusal = error if isinstance(error, HfHubHTTPError) else error.__cause__
        if isinstance(refusal, HfHubHTTPError) and refusal.response.status_code in (401, 403, 404):
            raise UsageError(
                f"{name} is neither a folder nor a model that Hugging Face serves. {_MEND} "
                "A private model needs HF_TOKEN."
            ) from None
        raise WhybeamError(
            f"Cannot fetch {name} from Hugging Face: {error.__cause__ or error}. "
            "Check the network and HF_HUB_OFFLINE, or give a folder that holds the model."
        ) from error


def _snapshot(name: str, *, local_files_only: bool) -> Path:
    from huggingface_hub import snapshot_download

    return Path(
        snapshot_download(
            name, allow_patterns=_FILES, ignore_patterns="*/*", local_files_only=local_files_only
        )
    )


def _copy_remote(url: str) -> Path:
    """Lists the folder each time: a model replaced under the same name must be copied anew."""
    import fsspec

    try:
        storage, root = fsspec.url_to_fs(url)
        versions = {
            path: storage.ukey(path)
            for path in sorted(storage.ls(root, detail=False))
            if any(fnmatch(PurePosixPath(path).name, files) for files in _FILES)
        }
    except (OSError, ValueError, ImportError) as error:
        raise UsageError(f"Cannot read the model folder {url}: {error}. {_MEND}") from error

    def copy(scratch: Path) -> Path:
        for path in versions:
            storage.get_file(path, str(scratch / PurePosixPath(path).name))
        return scratch

    digest = hashlib.sha256(repr((storage.protocol, versions)).encode()).hexdigest()
    return cached(f"model-{digest[:16]}", copy)
