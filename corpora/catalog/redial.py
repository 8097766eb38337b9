"""ReDial's folder: its list of movies, and whichever of their details, graph and reviews lie beside it."""

import html
from pathlib import Path

from corpora.catalog.dbpedia import dbpedia_items, load_json, resource_id
from corpora.catalog.item import Listing, Review
from corpora.catalog.tables import read_items, read_reviews

MOVIES_FILE = "movies_with_mentions.csv"


def read_redial(folder: Path) -> Listing:
    items = {item.id: item for item in read_items(folder / MOVIES_FILE)}
    details = load_json(path) if (path := folder / "movie_info.json").exists() else {}
    for item in items.values():
        item.title = html.unescape(item.title)
        own = details.get(item.id, {})
        item.attributes |= {
            name: cell for name, cell in own.items() if cell and name not in ("name", "imdb_id")
        }
    if (graph := folder / "dbpedia").is_dir():
        nodes = dbpedia_items(graph)
        for key, uri in load_json(graph / "redial_id2uri.json").items():
            if key in items and (node := nodes.get(resource_id(uri))):
                items[key].links, items[key].graph_id = node.links, node.id
    reviews = read_reviews(path) if (path := folder / "reviews/imdb_reviews.jsonl.zst").exists() else {}
    if (path := folder / "reviews/revcore_review_tokens.json").exists():
        for key, tokens in load_json(path).items():
            reviews.setdefault(key, []).append(Review(" ".join(tokens).rstrip(".!? ") + " …", None))
    return Listing(list(items.values()), reviews)
