from retriever.cli.options import Data, Format, Json, TextColumn
from retriever.cli.output import printable, show


def screen(data: Data, text_column: TextColumn = None, format: Format = None, as_json: Json = False) -> None:
    """List the replies that `index` and `add` leave out: abusive, sexual, or with contact details."""
    from corpora.sources import read_turns
    from retriever.engine.screening import unfit, with_reasons

    turns = read_turns(data, format=format, text_column=text_column, personas=False)
    found = (one for replies in with_reasons(turns) for one in unfit(replies))
    if as_json:
        show({"screened": [one._asdict() for one in found]}, as_json)
    else:
        for one in found:
            print(printable(f"{one.reason:8} {f'[{one.id}] ' if one.id else ''}{one.text}"))
