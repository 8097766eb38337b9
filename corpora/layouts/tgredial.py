"""TG-ReDial: Chinese messages, with the movie that each names listed by its number."""

from corpora.catalog.cells import cell_text
from corpora.layouts.fields import Record, records_field, required, split_field, text_field, wrong_type
from corpora.schema import PARTNER, SELF, Dialogue, Mention, Turn

COLUMNS = ("mentionmovies", "messages")

_SPEAKERS = {"recommender": SELF, "seeker": PARTNER}


def to_dialogue(record: Record) -> Dialogue:
    movies = required(record, "mentionmovies") or {}
    if not isinstance(movies, dict) or not all(
        isinstance(movie, list) and len(movie) == 2 for movie in movies.values()
    ):
        raise wrong_type("mentionMovies", movies, "an object from a message's number to an id and a title")
    dialogue = Dialogue(split_field(record))
    for message in records_field(record, "messages"):
        if (role := text_field(message, "role").strip().lower()) not in _SPEAKERS:
            raise wrong_type("role", role, "Recommender or Seeker")
        movie, speaker = movies.get(cell_text(required(message, "local_id"))), _SPEAKERS[role]
        items = [Mention(*map(cell_text, movie))] if movie else []
        dialogue.add(Turn(speaker, text_field(message, "content"), is_response=speaker == SELF, items=items))
    return dialogue
