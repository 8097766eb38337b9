from retriever.cli.options import Index, Json
from retriever.cli.output import show


def compact(index: Index, as_json: Json = False) -> None:
    """Merge the segments that `add` has made into one, which is quicker to search."""
    from retriever.engine.change import compact_index

    show(compact_index(index), as_json)
