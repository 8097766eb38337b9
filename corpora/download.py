"""The public data sets, fetched and checked against their published checksums."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from corpora.errors import InputError


@dataclass(frozen=True)
class Archive:
    url: str
    sha256: str


DATASETS = {
    "convai2": Archive(
        "http://parl.ai/downloads/convai2/convai2_fix_723.tgz",
        "d0ae89defe2fd0b0a4221eaa642a457d7d40cef475f54798119c7f3b8dd9361d",
    ),
    "personachat": Archive(
        "http://parl.ai/downloads/personachat/personachat.tgz",
        "507cf8641d333240654798870ea584d854ab5261071c5e3521c20d8fa41d5622",
    ),
    "redial": Archive(
        "https://github.com/ReDialData/website/raw/data/redial_dataset.zip",
        "b48756681ec6f84e0af36979c5e9baa21ea8d9e7036b8764ea9b787bb0baf69b",
    ),
}


def download(name: str, folder: Path) -> list[Path]:
    """Put a data set's files directly in `folder`. Its archive stays there, so a second call is offline."""
    if name not in DATASETS:
        raise InputError(f"There is no data set {name!r}. Choose one of {', '.join(DATASETS)}.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder, prefix=".unpacking-") as scratch:
            unpacked = _fetch(DATASETS[name], folder, Path(scratch))
            # Hidden files are what macOS adds to an archive.
            return sorted(path.replace(folder / path.name) for path in unpacked if path.name[0] != ".")
    except OSError as error:
        raise InputError(f"Can't write to {folder} ({error.strerror}). Choose another folder.") from None


def _fetch(archive: Archive, folder: Path, scratch: Path) -> list[Path]:
    import pooch  # slow to import, and `--help` needs only the names
    from requests import RequestException

    file_name = archive.url.rpartition("/")[2]
    unpack = pooch.Unzip if file_name.endswith(".zip") else pooch.Untar
    pooch.get_logger().setLevel("WARNING")
    try:
        paths = pooch.retrieve(
            archive.url,
            f"sha256:{archive.sha256}",
            fname=file_name,
            path=folder,
            processor=unpack(extract_dir=scratch.name),
            progressbar=True,
        )
    except RequestException as error:
        raise InputError(
            f"Can't download {archive.url} ({error}). Check the connection and try again, "
            f"or save that file as {folder / file_name} and run this again."
        ) from None
    except ValueError:
        raise InputError(
            f"The download of {archive.url} does not match its SHA-256 checksum, so it was deleted. "
            "Try again; if this goes on, a proxy or the server is sending another file."
        ) from None
    return list(map(Path, paths))
