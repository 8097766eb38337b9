"""The names that `--format` and `--split` take. Plain Python, so that `--help` can list them quickly."""

# Name -> module with `recognises(source)` and `read(source)`. They are asked in this order.
READERS = {
    "parquet": "corpora.readers.parquet",
    "parlai": "corpora.readers.parlai",
    "jsonl": "corpora.readers.json_lines",
    "json": "corpora.readers.json_document",
    "csv": "corpora.readers.delimited",
    "tsv": "corpora.readers.delimited",
    "text": "corpora.readers.plain_text",
}

FORMATS = (*READERS, "reddit")  # Reddit's records may come in any of the others
SPLITS = ("train", "valid", "test")
SPLIT_NAMES = {name: name for name in SPLITS} | dict.fromkeys(("validation", "val", "dev"), "valid")
