"""Writes the reference page: `python -m simulator.functions.reference > docs/functions.md`."""

import sys

from simulator.functions.registry import Function, all_functions, names_in_spark

_INTRODUCTION = """\
# Functions

These are the functions that cachelab simulates. Each works in SQL and as `pyspark.sql.functions.NAME`, where
PySpark has it. Any other function of Spark stops the run with `NOT_SIMULATED` and the function's name.

A parameter in brackets may be left out. Parameters are in the order of SQL; in Python they have PySpark's
names and order. `python -m simulator.functions.reference > docs/functions.md` writes this page.
"""

# By the module that defines the function.
_SECTIONS = {
    "Aggregates": "aggregates statistics percentiles collecting cardinality",
    "Windows": "windows",
    "Conditions and nulls": "predicates conditionals",
    "Numbers": "arithmetic math bitwise",
    "Strings": "strings searching formatting encodings similarity",
    "Patterns": "regexp",
    "Dates and times": "dates date_text timestamps intervals",
    "Arrays, maps and structs": "collections arrays sequences extraction",
    "Lambdas": "higher_order",
    "Generators": "generators",
    "JSON": "json",
    "Hashes": "digests",
    "Random numbers and partitions": "random",
}


def _row(function: Function, spellings: list[str]) -> str:
    parameters = ", ".join(
        f"{p.name}..." if p.variadic else f"[{p.name}]" if p.optional else p.name for p in function.parameters
    )
    others = ", ".join(f"`{spelling}`" for spelling in spellings if spelling != function.name)
    summary = " ".join(function.doc.partition("\n\n")[0].split()) + f" Also {others}." * bool(others)
    return f"| `{function.name}({parameters})` | {summary.strip().replace('|', '\\|')} |"


def page() -> str:
    functions = all_functions()
    in_spark = names_in_spark()
    spellings: dict[str, list[str]] = {}
    for spelling, function in functions.items():
        if spelling.isidentifier() and spelling in in_spark:  # Not operators, nor the parts of a rewrite.
            spellings.setdefault(function.name, []).append(spelling)
    section_of = {module: title for title, modules in _SECTIONS.items() for module in modules.split()}
    rows: dict[str, list[str]] = {title: [] for title in _SECTIONS}
    for name in sorted(spellings):
        title = section_of.get(functions[name].body.__module__.rpartition(".")[2], "Others")
        rows.setdefault(title, []).append(_row(functions[name], spellings[name]))
    sections = [
        f"## {title}\n\n| Function | Gives |\n|---|---|\n{'\n'.join(rows[title])}\n" for title in rows
    ]
    return "\n".join([_INTRODUCTION, *sections])


if __name__ == "__main__":
    sys.stdout.buffer.write(page().encode())
