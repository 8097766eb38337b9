"""The named personas that an index stores."""

import json

from corpora.artifacts import Artifact
from corpora.drafts import Draft
from corpora.names import lacking
from retriever.models.checks import as_persona

COLUMN = "character"
_FILE = "characters.json"

Personas = dict[str, list[str]]


def load_personas(index: Artifact) -> Personas:
    personas: Personas = json.loads(index.path(_FILE).read_bytes()) if _FILE in index.files else {}
    return personas


def save_personas(draft: Draft, personas: Personas) -> None:
    draft.drop(_FILE)
    if personas:
        checked = {name: as_persona(sentences) for name, sentences in personas.items()}
        draft.path(_FILE).write_text(json.dumps(checked, indent=2))
    draft.info["personas"] = len(personas)


def without(personas: Personas, names: list[str]) -> Personas:
    return {name: personas[name] for name in lacking(personas, names)}
