"""The DBpedia graphs that UniCRS published with ReDial and INSPIRED."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from corpora.catalog.graph import Graph
from corpora.catalog.item import Item, Link
from corpora.readers.json_values import parse_json
from corpora.source import Source
from corpora.text import text_chunks

GRAPH_FILE = "dbpedia_subkg.json"

_QUALIFIER = re.compile(r" \((?:(\d{4}) )?[^()]*\)$")


def resource_id(uri: str) -> str:
    return uri.strip("<>").split("/", 4)[-1]


def load_json(path: Path) -> Any:
    return parse_json(Source(path), "".join(text_chunks(path)))


def dbpedia_items(folder: Path) -> dict[str, Item]:
    """By the id of their resource."""
    nodes = {number: resource_id(uri) for uri, number in load_json(folder / "entity2id.json").items()}
    relations = {number: resource_id(uri) for uri, number in load_json(folder / "relation2id.json").items()}
    titles = {nodes[number]: _title(nodes[number]) for number in load_json(folder / "item_ids.json")}
    graph = Graph(
        (nodes[int(head)], relations[relation], nodes[tail])
        for head, edges in load_json(folder / GRAPH_FILE).items()
        for relation, tail in edges
    )
    return {
        node: Item(node, title, links=_named(graph.links(node, titles.get)), graph_id=node)
        for node, title in titles.items()
    }


def _title(node: str) -> str:
    """ "Home_(2015_film)" becomes "Home (2015)"."""
    return _QUALIFIER.sub(lambda match: f" ({match[1]})" if match[1] else "", unquote(node).replace("_", " "))


def _named(links: list[Link]) -> list[Link]:
    """Without DBpedia's nameless helper nodes."""
    return [(relation, _QUALIFIER.sub("", _title(node))) for relation, node in links if "__" not in node]
