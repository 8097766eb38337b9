"""How a server is set up, and what follows from that for who may call it."""

import os
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from typing import NamedTuple

from corpora.errors import InputError
from retriever.models.config import Device

KEY_VARIABLE = "RETRIEVER_API_KEY"
SHARED_METRICS = "PROMETHEUS_MULTIPROC_DIR"  # the variable that names the workers' folder of metrics
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")


class Voice(NamedTuple):
    """Only the operator may set these, or a caller could put words in a character's mouth."""

    speak_persona: bool = False
    min_confidence: float = 0.0
    fallback: str | None = None


@dataclass(frozen=True)
class Settings:
    index: str
    host: str = "127.0.0.1"
    port: int = 8000
    workers: int = 1
    allowed_hosts: tuple[str, ...] = ()
    cors_origins: tuple[str, ...] = ()
    precise: bool | str = False
    device: Device = "cpu"
    voice: Voice = Voice()  # noqa: RUF009 (it is a tuple)

    @property
    def is_loopback(self) -> bool:
        with suppress(ValueError):
            return ip_address(self.host).is_loopback
        return self.host.lower() == "localhost"

    @property
    def url_host(self) -> str:
        return f"[{self.host}]" if ":" in self.host else self.host

    @property
    def url(self) -> str:
        return f"http://{self.url_host}:{self.port}"

    def accepted_hosts(self) -> frozenset[str] | None:
        """None accepts any. On loopback the check stops a web page from reaching us under its own name."""
        if not self.is_loopback and not self.allowed_hosts:
            return None
        return frozenset(map(host_name, (*_LOOPBACK_NAMES, self.url_host, *self.allowed_hosts)))

    def api_key(self) -> str | None:
        key = os.environ.get(KEY_VARIABLE, "").strip()
        if not key and not self.is_loopback:
            raise InputError(
                f"Other machines can reach the address {self.host!r}, so it needs an API key. Set "
                f"{KEY_VARIABLE} to a long random text, such as the output of `openssl rand -hex 32`."
            )
        return key or None


def host_name(header: str) -> str:
    """Without the port."""
    name, colon, port = header.lower().rpartition(":")
    return name if colon and port.isdecimal() else header.lower()
