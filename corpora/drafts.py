"""Writes an artifact, which changes all at once or not at all.

A writer fills a new sub-folder and commits by replacing the manifest, so a kill at any moment leaves the
earlier state whole.
"""

import json
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from corpora.artifacts import (
    FORMAT_VERSIONS,
    MANIFEST,
    PRODUCT,
    Artifact,
    Kind,
    file_checksum,
    manifest_checksum,
    open_artifact,
    read_manifest,
)
from corpora.errors import InputError

_PUBLISHED = ("personas.parquet",)  # users read these, so a copy stands beside the manifest
_LOCK = ".retriever-lock"
_RESUME = ".retriever-resume"
_GENERATION = re.compile(r"files-[0-9a-f]{12}")


@dataclass
class Draft:
    """The next state of a folder: every file under `folder` and all of `info` are committed together."""

    folder: Path
    info: dict[str, Any] = field(default_factory=dict)
    kept: dict[str, dict[str, Any]] = field(default_factory=dict)  # files of the earlier state that stay

    def path(self, name: str) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def adopt(self, name: str, file: Path) -> None:
        """Add a file that will never change, without a second copy where the file system allows."""
        _link(file, self.path(name))

    def drop(self, prefix: str) -> None:
        self.kept = {name: entry for name, entry in self.kept.items() if not name.startswith(prefix)}

    @property
    def resume_folder(self) -> Path:
        """A place for checkpoints: it outlives a killed writer and goes with the next commit."""
        return self.folder.parent / _RESUME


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
                _remove_unused(folder)  # first too, since a killed draft may be what fills the disk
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


@contextmanager
def change_artifact(folder: str | Path, kind: Kind) -> Iterator[tuple[Artifact, Draft]]:
    """The present state, and a draft that starts with all its files and its record."""
    read_manifest(Path(folder), (kind,))
    with write_artifact(folder, kind) as draft:
        present = open_artifact(folder, kind)
        draft.info, draft.kept = dict(present.info), dict(present.files)
        yield present, draft
    for name in present.files.keys() - draft.kept.keys():
        present.path(name).unlink(missing_ok=True)  # gone already, or the caller must hear why not


def _check_output(folder: Path, kind: Kind) -> None:
    if (folder / MANIFEST).is_file():
        existing = read_manifest(folder).kind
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
    files = draft.kept | {
        path.relative_to(draft.folder).as_posix(): {
            "path": path.relative_to(folder).as_posix(),
            "bytes": path.stat().st_size,
            "xxh3": file_checksum(path),
        }
        for path in paths
        if path.is_file()
    }
    manifest = {
        "product": PRODUCT,
        "kind": kind,
        "format_version": FORMAT_VERSIONS[kind],
        "info": draft.info,
        "files": files,
    }
    staged = draft.folder / f".{MANIFEST}"
    staged.write_text(json.dumps(manifest | {"xxh3": manifest_checksum(manifest)}, indent=2) + "\n")
    for path in [*paths, staged, draft.folder, folder]:
        _flush(path)
    if (folder / MANIFEST).exists():  # first, so that a kill never leaves an outdated copy
        for name in read_manifest(folder).files.keys() & _PUBLISHED:
            (folder / name).unlink(missing_ok=True)
    staged.replace(folder / MANIFEST)
    for name in files.keys() & _PUBLISHED:
        shutil.copyfile(draft.folder / name, staged)
        staged.replace(folder / name)
    _flush(folder)


def _remove_unused(folder: Path) -> None:
    """Delete what the manifest does not name: earlier states, and failed or killed drafts."""
    files = read_manifest(folder).files if (folder / MANIFEST).is_file() else {}
    used = {folder / entry["path"] for entry in files.values()}
    used |= {parent for path in used for parent in path.parents}
    for generation in [path for path in folder.iterdir() if _GENERATION.fullmatch(path.name)]:
        for path in sorted({generation, *generation.rglob("*")} - used, reverse=True):
            with suppress(OSError):
                path.rmdir() if path.is_dir() else path.unlink()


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
