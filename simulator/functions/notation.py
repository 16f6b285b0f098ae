"""Ways to print a call that several functions share. See `shown` and `named` in `registry.Function`."""

from collections.abc import Callable
from typing import Any

from simulator.plan.expressions import Call

# Settings that Spark keeps in the expression show in a plan, and not in a column's name.
WITH_ZONE: dict[str, Any] = {"shown": "{name}({args}, Some({zone}))", "named": "{name}({args})"}
WITH_ANSI: dict[str, Any] = {"shown": "{name}({args}, {ansi})", "named": "{name}({args})"}


def printed_by(write: Callable[[Call, list[str]], str]) -> dict[str, Any]:
    """One form for plans and for column names. `write` gets the call and the texts of its arguments."""
    return {
        "shown": lambda call: write(call, [str(arg) for arg in call.args]),
        "named": lambda call: write(call, [arg.sql for arg in call.args]),
    }


def optional_text(call: Call, position: int) -> str:
    """The arguments as Spark prints them when the one at `position` is an Option."""
    last = f"Some({call.args[position]})" if call.args[position:] else "None"
    return ", ".join([*map(str, call.args[:position]), last])
