"""Self-describing folders (corpus, model, index): `manifest.json`, and immutable files in `files-*`."""

import json
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeVar

import xxhash

from corpora.errors import InputError

Kind = Literal["corpus", "model", "index", "classifier", "recommender", "guard"]

Loaded = TypeVar("Loaded")

FORMAT_VERSIONS = {"corpus": 4, "model": 3, "index": 5, "classifier": 2, "recommender": 2, "guard": 1}
MANIFEST = "manifest.json"
PRODUCT = "persona-retriever"
_MAKERS = {"corpus": "ingest", "model": "train", "recommender": "rec train"}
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
        return manifest_checksum({name: entry["xxh3"] for name, entry in self.files.items()})

    @property
    def size(self) -> int:
        return sum(entry["bytes"] for entry in self.files.values())

    def files_in(self, prefix: str) -> dict[str, dict[str, Any]]:
        return {name: entry for name, entry in self.files.items() if name.startswith(prefix)}


def open_artifact(
    folder: str | Path, *kinds: Kind, only: Collection[str] | None = None, checked: Artifact | None = None
) -> Artifact:
    """Open a folder of one of `kinds` (any, if none is given) and check its files, or `only` some.

    Files that it shares with `checked`, an earlier state of the folder, are not read again.
    """

    def check() -> Artifact:
        artifact = read_manifest(Path(folder), kinds)
        for name, entry in artifact.files.items():
            path = artifact.path(name)
            if (only is not None and name not in only) or (checked and checked.files.get(name) == entry):
                continue
            if not path.is_file():
                raise _damaged(artifact.folder, f"{path} is missing")
            if path.stat().st_size != entry["bytes"] or file_checksum(path) != entry["xxh3"]:
                raise _damaged(artifact.folder, f"{path} is cut off or was changed")
        return artifact

    return between_commits(Path(folder), check)


def commit_stamp(folder: Path) -> tuple[int, ...] | None:
    """Changes with every commit, and costs microseconds."""
    try:
        status = (folder / MANIFEST).stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


def between_commits(folder: Path, load: Callable[[], Loaded]) -> Loaded:
    """Load from a folder, and start again if a writer has meanwhile taken the files away."""
    while True:
        stamp = commit_stamp(folder)
        try:
            return load()
        except Exception:  # each library has its own error for a missing file
            if commit_stamp(folder) == stamp:
                raise


def read_manifest(folder: Path, kinds: tuple[Kind, ...] = ()) -> Artifact:
    wanted = " or ".join(kinds) or "corpus, model or index"
    remedy = (
        f"Give a folder made by `retriever {_MAKERS.get(kinds[0], kinds[0])}`."
        if kinds
        else "Give a folder made by `retriever`."
    )
    if not folder.exists():
        raise InputError(f"{folder} does not exist. {remedy}")
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} holds no {wanted}: it has no {MANIFEST}. {remedy}")
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["product"] != PRODUCT:
            raise KeyError("product")
        newest = FORMAT_VERSIONS.get(manifest["kind"], 0)
        if manifest["format_version"] > newest:
            raise InputError(
                f"{folder} has format version {manifest['format_version']}, and this release reads up to "
                f"{newest}. Upgrade persona-retriever."
            )
        if manifest.pop("xxh3") != manifest_checksum(manifest):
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


def file_checksum(path: Path) -> str:
    digest = xxhash.xxh3_64()
    with path.open("rb") as file:
        while block := file.read(_CHECKSUM_BLOCK):
            digest.update(block)
    return digest.hexdigest()


def manifest_checksum(manifest: dict[str, Any]) -> str:
    return xxhash.xxh3_64_hexdigest(json.dumps(manifest, sort_keys=True).encode())
