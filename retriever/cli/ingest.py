from retriever.cli.options import Data, Deny, Format, Json, KeyFile, Output, Ray, Split, TextColumn, Workers
from retriever.cli.output import show


def ingest(
    data: Data,
    output: Output,
    format: Format = None,
    text_column: TextColumn = None,
    split: Split = None,
    deny: Deny = None,
    key_file: KeyFile = None,
    workers: Workers = None,
    ray: Ray = None,
    as_json: Json = False,
) -> None:
    """Read dialogues, reply banks or Reddit data into a corpus folder."""
    from corpora.ingest import ingest
    from corpora.reddit.build import Options

    options = Options(deny, key_file, workers, ray)
    show(ingest(data, output, format=format, text_column=text_column, split=split, options=options), as_json)
