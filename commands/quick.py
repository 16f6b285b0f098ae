"""Typer checks each value with pydantic, whose import takes as long as a small script's whole simulation.

Most values need no checking, so those are let through first.
"""

import re
from typing import Any

from typer import BadParameter, TyperException
from typer.core import TyperCommand, TyperGroup

STRAY = "No such option|Got unexpected extra"


class QuickCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except TyperException as error:
            if "allow_side_effects" in (each.name for each in self.params) and re.match(STRAY, error.message):
                error.message += ". The script's own arguments go last, after --."
            raise

    def get_params(self, ctx: Any) -> list[Any]:
        return with_shortcuts(super().get_params(ctx))


class QuickGroup(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return with_shortcuts(super().get_params(ctx))


def with_shortcuts(parameters: list[Any]) -> list[Any]:
    for parameter in parameters:
        parameter.get_runtime_param = Shortcut
    return parameters


class Shortcut:
    def coerce(self, value: Any, param: Any, ctx: object) -> Any:
        wanted = param.type_descriptor
        if value is None or wanted.item_type is str or value in (wanted.choices or ()):
            return list(value) if isinstance(value, tuple) else value
        if wanted.choices and isinstance(value, str):
            raise BadParameter(f"{value!r} is not one of {', '.join(wanted.choices)}.", param=param)
        return type(param).get_runtime_param(param).coerce(value, param=param, ctx=ctx)
