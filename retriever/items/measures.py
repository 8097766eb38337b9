"""The kinds of number that catalogues have, and the words that people use for each."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from retriever.words import forms_in


class Measure(NamedTuple):
    columns: str  # words in the name of its column, the most telling first
    units: dict[str, float]  # as multiples of the usual one
    less: str = "$^"  # patterns
    more: str = "$^"
    least: str = "$^"
    most: str = "$^"

    def column(self, columns: Sequence[str]) -> str | None:
        return column_named(self.columns.split(), columns)


def _units(**names: float) -> dict[str, float]:
    return {name: size for words, size in names.items() for name in words.split("_")}


PRICE = Measure(
    "price cost rrp msrp usd eur gbp",
    _units(dollar_dollars_buck_bucks_quid_euro_euros_usd_eur_gbp=1) | dict.fromkeys("$£€¥₹", 1),
    "cheaper|less expensive|too (?:expensive|pricey|dear)",
    "pricier|more expensive",
    "cheapest|least expensive|lowest price",
    "priciest|most expensive",
)
TIME = Measure(
    "year published released release date vintage",
    {},
    "older|too new",
    "newer|more recent|too old",
    "oldest",
    "newest|most recent",
)
AGE = Measure("age ages", _units(year_years_yr_yrs=1))
PEOPLE = Measure("players people serves servings sleeps seats", _units(player_players_people_guests=1))
_LENGTH_WORDS = ("shorter|quicker|too long", "longer|too short", "shortest|quickest", "longest")
MEASURES = (
    PRICE,
    Measure("pages", _units(page_pages_pp=1), *_LENGTH_WORDS),
    Measure(
        "duration runtime playtime time minutes mins hours length",
        _units(min_mins_minute_minutes=1, h_hr_hrs_hour_hours=60),
        *_LENGTH_WORDS,
    ),
    Measure(
        "weight mass",
        _units(g_gram_grams=1, kg_kilo_kilos=1000, oz_ounce_ounces=28.3495, lb_lbs_pound_pounds=453.592),
        "lighter|too heavy",
        "heavier",
        "lightest",
        "heaviest",
    ),
    Measure(
        "rating rated stars score",
        _units(star_stars=1),
        more="(?:better|higher) rated",
        most="(?:best|top|highest)[ -]rated",
    ),
    Measure(
        "abv alcohol percent", {"%": 1, "percent": 1}, "weaker|too strong", "stronger", "weakest", "strongest"
    ),
    TIME,
    AGE,
    PEOPLE,
)


def column_named(words: Iterable[str], columns: Sequence[str]) -> str | None:
    """The plainest column that has the first word that any has: "price" before "sale price"."""
    names = {column: [form.removesuffix("s") for form in forms_in(column)] for column in columns}
    for word in words:
        if having := [column for column in columns if word.removesuffix("s") in names[column]]:
            return min(having, key=lambda column: len(names[column]))
    return None


def conversion(unit: str, to: str) -> float | None:
    """None if the two don't measure the same thing."""
    if unit == to or not unit:
        return 1
    fitting = (
        measure.units for measure in MEASURES if unit in measure.units and (to in measure.units or not to)
    )
    return next((units[unit] / units.get(to, 1) for units in fitting), None if to else 1)


def unit_in_name(column: str) -> str:
    """Of "Weight (g)" or "battery_hours"."""
    last = forms_in(column)[-1:]
    return next((unit for unit in last for measure in MEASURES if unit in measure.units), "")
