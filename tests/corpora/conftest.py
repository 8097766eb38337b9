import polars as pl
import pytest

from corpora.errors import InputError
from corpora.sources import read_turns


@pytest.fixture(scope="session")
def turns():
    return lambda *paths, **options: pl.concat(read_turns(paths, **options))


@pytest.fixture(scope="session")
def refusal(turns):
    """The message that a file is refused with. It must name the file."""

    def refusal(path, **options):
        with pytest.raises(InputError) as caught:
            turns(path, **options)
        assert str(path) in str(caught.value)
        return str(caught.value)

    return refusal
