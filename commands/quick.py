"""Typer checks each value with pydantic, whose import takes as long as a small script's whole simulation.

Most values need no checking, so those are let through first.
"""

from typing import Any

from typer.core import TyperCommand, TyperGroup


class QuickCommand(TyperCommand):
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
        return type(param).get_runtime_param(param).coerce(value, param=param, ctx=ctx)
