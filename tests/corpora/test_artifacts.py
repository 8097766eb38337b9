import json
import subprocess
import sys
from pathlib import Path

import pytest

from corpora import artifacts
from corpora.artifacts import MANIFEST, open_artifact
from corpora.drafts import write_artifact
from corpora.errors import InputError

STALLING_WRITER = """
import sys, time
from corpora import drafts

def stall(*_):
    print("stalled", flush=True)
    time.sleep(60)

if sys.argv[2] == "committing":
    drafts._flush = stall
with drafts.write_artifact(sys.argv[1], "model") as draft:
    draft.path("weights").write_text("new")
    if sys.argv[2] == "writing":
        stall()
"""


def save(folder, content, kind="model"):
    with write_artifact(folder, kind) as draft:
        draft.path("weights").write_text(content)
        draft.info["content"] = content
    return folder


def load(folder):
    artifact = open_artifact(folder, "model")
    assert artifact.path("weights").read_text() == artifact.info["content"]
    return artifact.info["content"]


@pytest.fixture
def model(tmp_path):
    return save(tmp_path / "model", "old")


def test_a_rewrite_replaces_the_earlier_files(model):
    save(model, "newer")
    assert load(model) == "newer"
    assert open_artifact(model).size == 5
    assert len(list(model.glob("files-*"))) == 1


def test_a_failed_write_changes_nothing(model, tmp_path):
    for folder in (model, tmp_path / "new"):
        with pytest.raises(RuntimeError), write_artifact(folder, "model") as draft:
            draft.path("weights").write_text("half")
            raise RuntimeError
    assert load(model) == "old"
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("content", ["", "ol", "odd", None])
def test_a_damaged_file_is_named(model, content):
    weights = open_artifact(model).path("weights")
    weights.unlink()
    if content is not None:
        weights.write_text(content)
    with pytest.raises(InputError, match=r"is damaged: .*weights is (cut off|missing)"):
        open_artifact(model)


@pytest.mark.parametrize(
    "change", [lambda text: text[:40], lambda text: text.replace("old", "odd"), lambda _: "[]", lambda _: ""]
)
def test_a_damaged_manifest_is_named(model, change):
    (model / MANIFEST).write_text(change((model / MANIFEST).read_text()))
    with pytest.raises(InputError, match=r"is damaged: .*manifest.json"):
        open_artifact(model)


def test_a_newer_format_asks_for_an_upgrade(model):
    manifest = json.loads((model / MANIFEST).read_text())
    (model / MANIFEST).write_text(json.dumps(manifest | {"format_version": manifest["format_version"] + 1}))
    with pytest.raises(InputError, match="Upgrade persona-retriever"):
        open_artifact(model)


def test_the_wrong_kind_is_neither_opened_nor_replaced(model):
    with pytest.raises(InputError, match=r"holds no index: its kind is model.*retriever index"):
        open_artifact(model, "index")
    with pytest.raises(InputError, match="holds something else"):
        save(model, "new", "index")
    assert load(model) == "old"


def test_a_foreign_folder_or_file_is_left_alone(tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("mine")
    for output in (tmp_path, notes):
        with pytest.raises(InputError, match="holds something else"):
            save(output, "new")
    assert list(tmp_path.iterdir()) == [notes]
    assert notes.read_text() == "mine"


@pytest.mark.parametrize("moment", ["writing", "committing"])
def test_a_writer_excludes_others_and_its_death_leaves_the_earlier_state(model, moment):
    command = [sys.executable, "-c", STALLING_WRITER, str(model), moment]
    root = Path(artifacts.__file__).parents[1]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=root) as writer:
        try:
            assert writer.stdout.readline() == "stalled\n"
            with pytest.raises(InputError, match="Another command is writing"):
                save(model, "second")
        finally:
            writer.kill()
    assert load(model) == "old"
    assert load(save(model, "next")) == "next"
    assert len(list(model.glob("files-*"))) == 1
