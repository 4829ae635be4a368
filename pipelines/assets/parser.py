"""spaCy's small English pipeline. PyPI does not carry it; conda-forge does."""

import asyncio
import importlib.util
import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pipelines.assets.cache import cached
from pipelines.errors import WhybeamError

_NAME = "en_core_web_sm"
_VERSION = "3.8.0"
_SHA256 = bytes.fromhex("27649bd0e680285e186c71d8e3e7ac393a6ead2b857b5fb45e391579280e4121")

_log = logging.getLogger(__name__)


def spacy_model() -> str:
    """A name or a path for `spacy.load`."""
    if importlib.util.find_spec(_NAME):
        return _NAME
    return str(cached(f"{_NAME}-{_VERSION}", _fetch))


def _fetch(scratch: Path) -> Path:
    _log.info("Fetching spaCy's %s from conda-forge", _NAME)
    try:
        # In a notebook, this thread already runs an event loop.
        with ThreadPoolExecutor(1) as thread:
            package = thread.submit(asyncio.run, _download(scratch)).result()
    except Exception as error:  # rattler's errors share no base class.
        raise WhybeamError(
            f"Cannot fetch spaCy's {_NAME} from conda-forge: {error}. Check the network, install "
            "that package yourself, or point WHYBEAM_CACHE at a cache that "
            "`python -m pipelines.assets` filled on another machine."
        ) from error
    return package / "site-packages" / _NAME / f"{_NAME}-{_VERSION}"


async def _download(scratch: Path) -> Path:
    from rattler import Client, Gateway
    from rattler.package_streaming import download_and_extract

    (records,) = await Gateway(cache_dir=scratch / "index").query(
        ["conda-forge"], ["noarch"], [f"spacy-model-{_NAME} =={_VERSION}"], recursive=False
    )
    urls = [record.url for record in records if record.sha256 == _SHA256]
    if not urls:
        raise LookupError(f"no build of {_VERSION} has the expected checksum")
    digest, _ = await download_and_extract(Client(), urls[0], scratch / "package")
    if digest != _SHA256:
        raise ValueError("the download does not have the expected checksum")
    return scratch / "package"
