"""How alike two strings are, in spelling or in sound."""

import itertools

import polars as pl
from rapidfuzz.distance import Levenshtein

from simulator.functions.registry import spark_function
from simulator.functions.scope import Scope
from simulator.functions.strings import optional_text
from simulator.plan.types import INT, STRING


@spark_function(
    STRING,
    STRING,
    INT,
    returns=INT,
    shown=lambda call: f"levenshtein({optional_text(call, 2)})",
)
def levenshtein(
    left: pl.Expr, right: pl.Expr, threshold: pl.Expr | None = None, *, scope: Scope
) -> pl.Expr | pl.Series:
    """The fewest edits that turn one string into the other, or -1 if that is above the threshold."""
    edits = scope.per_value(Levenshtein.distance, left, right)
    return edits if threshold is None else pl.when(threshold < edits).then(-1).otherwise(edits)


@spark_function(STRING)
def soundex(text: pl.Expr, *, scope: Scope) -> pl.Series:
    """A letter and three digits that are alike for names that sound alike."""
    sounds = dict(zip("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "01230127022455012623017202", strict=True))

    def code(name: str) -> str:
        letters = [letter.upper() if letter.isascii() else "" for letter in name]
        if not letters or letters[0] not in sounds:
            return name
        heard = [sounds[letters[0]], *(s for letter in letters[1:] if (s := sounds.get(letter, "0")) != "7")]
        digits = "".join(sound for sound, _ in itertools.groupby(heard))[1:].replace("0", "")
        return (letters[0] + digits + "000")[:4]

    return scope.per_value(code, text)
