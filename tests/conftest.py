import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data() -> Path:
    """The folder of real data sets."""
    if not os.environ.get("RETRIEVER_DATA"):
        pytest.skip("needs the real data sets: set RETRIEVER_DATA to their folder")
    return Path(os.environ["RETRIEVER_DATA"])
