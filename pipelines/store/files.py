"""Files at a local path or at a URL of an object store, such as gs://. Writes are atomic.

Paths are taken literally, although fsspec's `rm`, `copy`, `get` and `put` would expand globs.
"""

import glob
import hashlib
import json
import os
import posixpath
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import IO, Any

import fsspec

from pipelines.errors import UsageError

# The suffix of a file being written. Only a killed process leaves one behind.
TEMPORARY = ".tmp"


def join(*parts: str) -> str:
    return posixpath.join(*parts)


def is_local(path: str) -> bool:
    return fsspec.core.split_protocol(os.fspath(path))[0] in (None, "file", "local")


def absolute(path: str) -> str:
    """The same place, named so that the working directory does not matter."""
    return os.path.abspath(_locate(path)[1]) if is_local(path) else path.rstrip("/")


def exists(path: str) -> bool:
    fs, inner = _locate(path)
    return fs.exists(inner)


def size(path: str) -> int:
    fs, inner = _locate(path)
    return fs.size(inner)


def names(path: str) -> list[str]:
    """What a folder holds, sorted. A missing folder holds nothing."""
    fs, inner = _locate(path)
    try:
        entries = [entry.rstrip("/") for entry in fs.ls(inner, detail=False)]
    except (FileNotFoundError, NotADirectoryError):
        return []
    return sorted({posixpath.basename(entry) for entry in entries if entry != inner})


def below(path: str) -> list[str]:
    """Every file in a folder or deeper, named from that folder."""
    fs, inner = _locate(path)
    return [posixpath.relpath(file, inner) for file in fs.find(inner) if not file.endswith("/")]


def is_folder(path: str) -> bool:
    fs, inner = _locate(path)
    return fs.isdir(inner)


def open_file(path: str, mode: str = "rb") -> AbstractContextManager[IO[Any]]:
    """Opens a file, text as UTF-8. In mode `w` it appears whole when the block ends, or never."""
    text = {} if "b" in mode else {"encoding": "utf-8", "newline": ""}
    if "w" in mode:
        return _create(path, mode, text)
    fs, inner = _locate(path)
    return open(inner, mode, **text) if is_local(path) else fs.open(inner, mode, **text)  # type: ignore[call-overload]


def read_bytes(path: str) -> bytes:
    with open_file(path, "rb") as file:
        return file.read()


def write_bytes(path: str, data: bytes) -> None:
    with open_file(path, "wb") as file:
        file.write(data)


def create_once(path: str, data: bytes) -> None:
    """Raises FileExistsError if the file is there. Of two that try at once, one succeeds."""
    fs, inner = _locate(path)
    if not is_local(path):
        fs.pipe_file(inner, data, mode="create")
        return
    draft = f"{inner}.{uuid.uuid4().hex}{TEMPORARY}"
    write_bytes(draft, data)
    try:
        os.link(draft, inner)
    finally:
        os.remove(draft)


def read_json(path: str) -> Any:
    return json.loads(read_bytes(path))


def write_json(path: str, value: Any) -> None:
    # A lone surrogate, as in an undecodable file name, becomes its JSON escape.
    text = json.dumps(value, indent=2, ensure_ascii=False) + "\n"
    write_bytes(path, text.encode(errors="backslashreplace"))


def sha256(path: str) -> str:
    digest = hashlib.sha256()
    with open_file(path, "rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def remove(path: str) -> None:
    """Removes a file or a whole folder, if it is there."""
    fs, inner = _locate(path)
    with suppress(FileNotFoundError):
        if is_local(path) or not glob.has_magic(inner):
            fs.rm(inner, recursive=True)
        else:
            for file in fs.find(inner):
                fs.rm_file(file)


def rename(source: str, target: str) -> None:
    """Moves a local folder, all at once."""
    os.makedirs(os.path.dirname(target), exist_ok=True)
    os.rename(source, target)


def link(source: str, target: str) -> None:
    """Gives an immutable file a second name: a hard link or a server-side copy where possible."""
    (fs, inner_source), (target_fs, inner_target) = _locate(source), _locate(target)
    if is_local(source) and is_local(target):
        # Some file systems have no hard links; a real failure recurs in the copy below.
        with suppress(OSError), _replacing(inner_target) as temporary:
            os.link(inner_source, temporary)
            return
    elif fs is target_fs:
        fs.cp_file(inner_source, inner_target)
        return
    _copy(source, target)


def local_copy(path: str) -> str:
    """A local path with the same content. A remote one is fetched once for each version of it."""
    if is_local(path):
        return path
    fs, inner = _locate(path)
    found = sorted(fs.find(inner))
    if not found:
        raise UsageError(f"{path} does not exist. Check the path.")
    version = hashlib.sha256(repr([path, [fs.ukey(file) for file in found]]).encode()).hexdigest()
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    copy = join(cache, "whybeam", "copies", version[:32], posixpath.basename(inner))
    for file in found:
        below = file.removeprefix(inner)
        if not file.endswith("/") and not exists(copy + below):
            _copy(absolute(path) + below, copy + below)
    return copy


def _locate(path: str) -> tuple[fsspec.AbstractFileSystem, str]:
    if is_local(path):
        local = fsspec.filesystem("file")
        return local, local._strip_protocol(path)
    try:
        # Other processes write the same folders, so a cached listing would lie.
        fs, inner = fsspec.url_to_fs(path, use_listings_cache=False)
    except (ImportError, ValueError) as error:
        raise UsageError(f"Cannot reach {path}: {error}. Use a local path or gs://.") from None
    return fs, inner.rstrip("/")


def _copy(source: str, target: str) -> None:
    with open_file(source, "rb") as reader, open_file(target, "wb") as writer:
        shutil.copyfileobj(reader, writer)


@contextmanager
def _create(path: str, mode: str, text: dict[str, Any]) -> Iterator[IO[Any]]:
    fs, inner = _locate(path)
    if is_local(path):
        with _replacing(inner) as temporary, open(temporary, mode, **text) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
    else:
        # A remote file would commit on close, even after an error. An upload is all or nothing.
        with tempfile.NamedTemporaryFile(mode, **text) as spool:
            yield spool
            spool.flush()
            fs.put_file(spool.name, inner)


@contextmanager
def _replacing(path: str) -> Iterator[str]:
    """A temporary name beside `path`, renamed to it if the block succeeds."""
    folder = os.path.dirname(path)
    os.makedirs(folder, exist_ok=True)
    temporary = join(folder, f"_{uuid.uuid4().hex}{TEMPORARY}")
    try:
        yield temporary
        os.replace(temporary, path)
    except OSError as error:
        if error.filename == temporary or (error.errno and not error.filename):
            error.filename = path  # The user has never heard of the temporary name.
        raise
    finally:
        with suppress(FileNotFoundError):
            os.remove(temporary)
