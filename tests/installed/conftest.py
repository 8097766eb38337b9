"""The package as users install it: in a new environment, far from the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """The files that git would commit, as they are now."""
    folder = tmp_path_factory.mktemp("repository")
    for name in run(
        "git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT
    ).splitlines():
        if (CHECKOUT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "core.compression=0")
    for step in (("init",), ("add", "."), ("commit", "--no-gpg-sign", "-m", "test")):
        run(*git, *step, cwd=folder)
    return folder


def installed(folder, requirement):
    """Its variables. It borrows the dependencies from this environment, but not the editable package."""
    venv.create(folder, symlinks=True)
    variables = os.environ | {"PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}", "PYTHONPATH": ""}
    pip = (sys.executable, "-m", "pip", "--python", folder / "bin/python")
    run(*pip, "install", "--no-deps", requirement, env=variables, cwd=folder)
    packages = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    place = run("python", "-c", "import retriever; print(retriever.__file__)", env=variables, cwd=folder)
    assert Path(place).is_relative_to(packages)
    return variables


@pytest.fixture(scope="session")
def from_wheel(tmp_path_factory, repository):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, repository)
    return installed(folder / "environment", *folder.glob("*.whl"))


@pytest.fixture(scope="session")
def from_git(tmp_path_factory, repository):
    return installed(tmp_path_factory.mktemp("git"), f"git+{repository.as_uri()}")


class Terminal:
    """Runs command lines. A server gets a free port, and is left running."""

    def __init__(self, folder, variables):
        self.folder, self._address, self._servers = folder, "", []
        self._options = {"cwd": folder, "env": variables | {"no_proxy": "127.0.0.1"}}

    def __call__(self, line):
        if not line.startswith("retriever serve"):
            line = line.replace("localhost:8000", self._address)
            return run("sh", "-ec", line, input="Hello!\n", **self._options)
        command = ["sh", "-c", f"exec {line.partition('#')[0]} --port 0"]
        self._servers.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **self._options))
        said = self._servers[-1].stderr.readline()
        assert said.startswith("Serving at "), said
        self._address = said.split()[2]
        return self("curl -sf localhost:8000/")

    def close(self):
        for server in self._servers:
            server.terminate()
            server.communicate()


@pytest.fixture
def terminal(request, tmp_path):
    terminal = Terminal(tmp_path, request.getfixturevalue(getattr(request, "param", "from_wheel")))
    yield terminal
    terminal.close()
