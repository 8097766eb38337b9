import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import pytest
import requests


class Server(NamedTuple):
    url: str
    process: subprocess.Popen

    def get(self, path, **options):
        return requests.get(self.url + path, timeout=60, **options)

    def post(self, path, body=None, **options):
        return requests.post(self.url + path, json=body, timeout=60, **options)

    def stop(self):
        """Returns the rest of its log."""
        self.process.terminate()
        return self.process.communicate(timeout=60)[1]


@contextmanager
def serving(index, *options, key="", before=""):
    """The real command, on a free port of this machine. `before` is code to run first."""
    code = f"{before}\nfrom retriever.cli import main\nmain()"
    command = [sys.executable, "-c", code, "serve", index, "--port", "0", *options]
    environment = os.environ | {"RETRIEVER_API_KEY": key}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            line = process.stderr.readline()
            assert line.startswith("Serving at "), line + process.stderr.read()
            yield Server(line.split()[2], process)
        finally:
            process.terminate()


@pytest.fixture
def serve():
    with ExitStack() as servers:
        yield lambda *arguments, **options: servers.enter_context(serving(*arguments, **options))


@pytest.fixture(scope="session")
def starter_server(starter_index):
    with serving(starter_index) as server:
        yield server


@pytest.fixture(scope="session")
def town_server(town_index):
    with serving(town_index) as server:
        yield server


@pytest.fixture(scope="session")
def shop_server(shop_index):
    with serving(shop_index) as server:
        yield server
