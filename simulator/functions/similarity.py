"""How alike two strings are, in spelling or in sound."""

import string

import polars as pl
from rapidfuzz.distance import Levenshtein

from simulator.functions.notation import optional_text
from simulator.functions.registry import spark_function
from simulator.functions.scope import Scope
from simulator.plan.types import INT, STRING

_SOUNDS = dict(zip(string.ascii_letters, "01230127022455012623017202" * 2, strict=True))
_VOWEL, _SILENT = "0", "7"  # A sound is written once, unless a vowel parts its letters. H and W do not.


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


def _soundex(name: str) -> str:
    if name[:1] not in _SOUNDS:
        return name
    code, last = name[0].upper(), _SOUNDS[name[0]]
    for letter in name[1:]:
        sound = _SOUNDS.get(letter, _VOWEL)
        if sound == _SILENT:
            continue
        if sound not in (_VOWEL, last):
            code += sound
            if len(code) == 4:
                break
        last = sound
    return code.ljust(4, "0")


@spark_function(STRING)
def soundex(text: pl.Expr, *, scope: Scope) -> pl.Series:
    """A letter and three digits that are alike for names that sound alike."""
    return scope.per_value(_soundex, text)
