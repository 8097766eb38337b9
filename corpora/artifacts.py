"""Self-describing folders (corpus, model, index) that change all at once or not at all.

A folder holds `manifest.json` and immutable files in `files-*` sub-folders. A writer fills a new
sub-folder and commits by replacing the manifest, so a kill at any moment leaves the earlier state whole.
"""

import json
import os
import re
import secrets
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import xxhash

from corpora.errors import InputError

Kind = Literal["corpus", "model", "index", "classifier"]

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
_PRODUCT = "persona-retriever"
_MAKERS = {"corpus": "ingest", "model": "train", "index": "index", "classifier": "classifier"}
_PUBLISHED = ("personas.parquet",)  # users read these, so a copy stands beside the manifest
_LOCK = ".retriever-lock"
_RESUME = ".retriever-resume"
_GENERATION = re.compile(r"files-[0-9a-f]{12}")
_CHECKSUM_BLOCK = 1 << 20


@dataclass(frozen=True)
class Artifact:
    """A committed folder. `info` is what its writer recorded."""

    folder: Path
    kind: Kind
    version: int
    info: dict[str, Any]
    files: dict[str, dict[str, Any]]

    def path(self, name: str) -> Path:
        return self.folder / str(self.files[name]["path"])

    @cached_property
    def checksum(self) -> str:
        """Of the files' names and contents."""
        return _manifest_checksum({name: entry["xxh3"] for name, entry in self.files.items()})

    @property
    def size(self) -> int:
        return sum(entry["bytes"] for entry in self.files.values())


@dataclass
class Draft:
    """The next state of a folder: every file under `folder` and all of `info` are committed together."""

    folder: Path
    info: dict[str, Any] = field(default_factory=dict)

    def path(self, name: str) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def adopt(self, name: str, file: Path) -> None:
        """Add a file that will never change, without a second copy where the file system allows."""
        _link(file, self.path(name))

    @property
    def resume_folder(self) -> Path:
        """A place for checkpoints: it outlives a killed writer and goes with the next commit."""
        return self.folder.parent / _RESUME


def open_artifact(folder: str | Path, *kinds: Kind, only: Collection[str] | None = None) -> Artifact:
    """Open a folder of one of `kinds` (any, if none is given) and check its files, or `only` some."""
    artifact = _read_manifest(Path(folder), kinds)
    for name, entry in artifact.files.items():
        path = artifact.path(name)
        if only is not None and name not in only:
            continue
        if not path.is_file():
            raise _damaged(artifact.folder, f"{path} is missing")
        if path.stat().st_size != entry["bytes"] or _checksum(path) != entry["xxh3"]:
            raise _damaged(artifact.folder, f"{path} is cut off or was changed")
    return artifact


@contextmanager
def write_artifact(folder: str | Path, kind: Kind) -> Iterator[Draft]:
    """Write a new artifact, or replace one of the same kind, when the block ends without an error."""
    from filelock import FileLock, Timeout  # slow to import, and readers never lock

    folder = Path(folder)
    _check_output(folder, kind)
    is_new = not folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / _LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"Another command is writing {folder}. Wait for it, or choose another folder."
        ) from None
    except OSError as error:
        raise InputError(f"{folder} can't be written ({error.strerror}). Choose another folder.") from None
    try:
        with lock:
            draft = Draft(folder / f"files-{secrets.token_hex(6)}")
            try:
                draft.folder.mkdir()
                yield draft
                _commit(draft, kind)
                shutil.rmtree(draft.resume_folder, ignore_errors=True)
            finally:
                _remove_unused(folder)
    finally:
        with suppress(OSError):
            (folder / _RESUME).rmdir()  # if nothing was left to resume from
        if is_new and {entry.name for entry in folder.iterdir()} <= {_LOCK}:
            shutil.rmtree(folder)


def _read_manifest(folder: Path, kinds: tuple[Kind, ...] = ()) -> Artifact:
    wanted = " or ".join(kinds) or "corpus, model or index"
    remedy = (
        f"Give a folder made by `retriever {_MAKERS[kinds[0]]}`."
        if kinds
        else "Give a folder made by `retriever`."
    )
    if not folder.exists():
        raise InputError(f"{folder} does not exist. {remedy}")
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} holds no {wanted}: it has no {MANIFEST}. {remedy}")
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["product"] != _PRODUCT:
            raise KeyError("product")
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{folder} has format version {manifest['format_version']}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade persona-retriever."
            )
        if manifest.pop("xxh3") != _manifest_checksum(manifest):
            raise _damaged(folder, f"{folder / MANIFEST} was changed")
    except InputError:
        raise
    except (ValueError, KeyError, TypeError):
        raise _damaged(folder, f"{folder / MANIFEST} is cut off or belongs to another program") from None
    if kinds and manifest["kind"] not in kinds:
        raise InputError(f"{folder} holds no {wanted}: its kind is {manifest['kind']}. {remedy}")
    return Artifact(folder, manifest["kind"], manifest["format_version"], manifest["info"], manifest["files"])


def _damaged(folder: Path, reason: str) -> InputError:
    return InputError(
        f"{folder} is damaged: {reason}. Restore it from a copy, or delete it and build it again."
    )


def _check_output(folder: Path, kind: Kind) -> None:
    if (folder / MANIFEST).is_file():
        existing = _read_manifest(folder).kind
        if existing != kind:
            raise InputError(
                f"{folder} holds something else (its kind is {existing}). Choose a new or empty folder."
            )
    elif folder.exists() and not (folder.is_dir() and all(map(_is_leftover, folder.iterdir()))):
        raise InputError(f"{folder} holds something else. Choose a new or empty folder for the {kind}.")


def _is_leftover(path: Path) -> bool:
    return path.name in (_LOCK, _RESUME) or bool(_GENERATION.fullmatch(path.name))


def _commit(draft: Draft, kind: Kind) -> None:
    folder = draft.folder.parent
    paths = sorted(draft.folder.rglob("*"))
    files = {
        path.relative_to(draft.folder).as_posix(): {
            "path": path.relative_to(folder).as_posix(),
            "bytes": path.stat().st_size,
            "xxh3": _checksum(path),
        }
        for path in paths
        if path.is_file()
    }
    manifest = {
        "product": _PRODUCT,
        "kind": kind,
        "format_version": FORMAT_VERSION,
        "info": draft.info,
        "files": files,
    }
    staged = draft.folder / f".{MANIFEST}"
    staged.write_text(json.dumps(manifest | {"xxh3": _manifest_checksum(manifest)}, indent=2) + "\n")
    for path in [*paths, staged, draft.folder]:
        _flush(path)
    if (folder / MANIFEST).exists():  # first, so that a kill never leaves an outdated copy
        for name in _read_manifest(folder).files.keys() & _PUBLISHED:
            (folder / name).unlink(missing_ok=True)
    staged.replace(folder / MANIFEST)
    for name in files.keys() & _PUBLISHED:
        shutil.copyfile(draft.folder / name, staged)
        staged.replace(folder / name)
    _flush(folder)


def _remove_unused(folder: Path) -> None:
    """Delete the sub-folders that the manifest does not name: earlier states, and failed or killed drafts."""
    files = _read_manifest(folder).files if (folder / MANIFEST).is_file() else {}
    used = {Path(entry["path"]).parts[0] for entry in files.values()}
    for path in folder.iterdir():
        if _GENERATION.fullmatch(path.name) and path.name not in used:
            shutil.rmtree(path, ignore_errors=True)


def _link(file: Path, link: Path) -> None:
    try:
        link.hardlink_to(file)
    except OSError:
        shutil.copyfile(file, link)


def _flush(path: Path) -> None:
    with suppress(PermissionError):  # Windows can't open a folder
        descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _checksum(path: Path) -> str:
    digest = xxhash.xxh3_64()
    with path.open("rb") as file:
        while block := file.read(_CHECKSUM_BLOCK):
            digest.update(block)
    return digest.hexdigest()


def _manifest_checksum(manifest: dict[str, Any]) -> str:
    return xxhash.xxh3_64_hexdigest(json.dumps(manifest, sort_keys=True).encode())
