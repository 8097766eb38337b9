"""Authors' names become pseudonyms under a secret key, which no corpus holds."""

import hashlib
import os
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from platformdirs import user_config_path

from corpora.artifacts import Artifact
from corpora.errors import InputError

KEY_VARIABLE = "RETRIEVER_KEY_FILE"
_SHORTEST_KEY = 16
_PSEUDONYM = re.compile(r"[0-9a-f]{16}")


@dataclass(frozen=True)
class Key:
    path: Path
    secret: bytes = field(repr=False)

    def pseudonym(self, name: str) -> str:
        """Reddit's names ignore case."""
        return hashlib.blake2b(name.lower().encode(), key=self.secret, digest_size=8).hexdigest()

    def pseudonyms(self, name_or_id: str) -> set[str]:
        """What a corpus may call this author. Sixteen hexadecimal digits could be a name or an id."""
        name = name_or_id.lower()
        return {self.pseudonym(name)} | ({name} if is_pseudonym(name) else set())

    @property
    def fingerprint(self) -> str:
        return self.pseudonym("/fingerprint")  # no name holds a slash

    def check(self, corpus: Artifact) -> None:
        if corpus.info["reddit"]["key"] != self.fingerprint:
            raise InputError(
                f"The authors of {corpus.folder} were named under another key than {self.path}. "
                "Give the key that it was made with, in --key-file."
            )


def is_pseudonym(text: str) -> bool:
    return bool(_PSEUDONYM.fullmatch(text))


def mark(pseudonym: str) -> str:
    """Recognises an author who must stay out of a corpus, without holding their id."""
    return hashlib.blake2b(pseudonym.encode(), digest_size=8).hexdigest()


def load_key(path: Path | None, corpus: Path) -> Key:
    """The key in `path`, or the user's own. A missing one is made."""
    default = os.environ.get(KEY_VARIABLE) or user_config_path("persona-retriever", False) / "author.key"
    path = Path(path or default).expanduser()
    if path.resolve().is_relative_to(corpus.resolve()):
        raise InputError(f"{path} is inside the corpus, whose readers could then name its authors. Move it.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with (
        suppress(FileExistsError),
        open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file,
    ):
        file.write(secrets.token_hex(32) + "\n")
    secret = path.read_bytes().strip()
    if len(secret) < _SHORTEST_KEY:
        raise InputError(f"{path} is too short for a key. Restore it, or name a new file to get a new key.")
    return Key(path, hashlib.blake2b(secret).digest())
