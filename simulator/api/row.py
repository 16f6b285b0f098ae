"""`pyspark.sql.Row`: a tuple whose values have names."""

from collections.abc import Iterable
from typing import Any, Self

from simulator.errors import PySparkAttributeError, PySparkRuntimeError, PySparkTypeError, PySparkValueError


class Row(tuple[Any, ...]):
    """`Row(a=1)` is a row. `Row("a", "b")` is a row of names, and calling it makes rows with those names."""

    __fields__: list[str]

    def __new__(cls, *values: Any, **named: Any) -> Self:
        if values and named:
            raise PySparkValueError(
                "CANNOT_SET_TOGETHER", "A Row takes values by position or by name, not both."
            )
        row = tuple.__new__(cls, named.values() if named else values)
        if named:
            row.__dict__["__fields__"] = list(named)
        return row

    def __call__(self, *values: Any) -> Row:
        if len(values) > len(self):
            raise PySparkValueError("TOO_MANY_VALUES", f"{len(values)} values are too many for {self!r}.")
        return make_row(list(self), values)

    def asDict(self, recursive: bool = False) -> dict[str, Any]:
        if not self._names:
            if not self:
                return {}
            raise PySparkTypeError(
                "CANNOT_CONVERT_TYPE", "This Row has no field names, so it cannot be a dict."
            )
        return dict(zip(self._names, map(_plain, self) if recursive else self, strict=False))

    @property
    def _names(self) -> list[str]:
        names: list[str] = self.__dict__.get("__fields__", [])
        return names

    def __contains__(self, item: object) -> bool:
        return item in self._names if self._names else super().__contains__(item)

    def __getitem__(self, item: Any) -> Any:
        if isinstance(item, int | slice):
            return super().__getitem__(item)
        if item not in self._names:
            raise PySparkValueError(None, str(item))
        return super().__getitem__(self._names.index(item))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name not in self._names:
            raise PySparkAttributeError("ATTRIBUTE_NOT_SUPPORTED", f"This Row has no field `{name}`.")
        return self[name]

    def __setattr__(self, name: str, value: Any) -> None:
        if name != "__fields__":
            raise PySparkRuntimeError("READ_ONLY", "A Row cannot be changed.")
        self.__dict__[name] = value

    def __reduce__(self) -> tuple[Any, ...]:
        return (make_row, (self._names, tuple(self))) if self._names else (Row, tuple(self))

    def __repr__(self) -> str:
        if not self._names:
            return f"<Row({', '.join(map(repr, self))})>"
        return f"Row({', '.join(f'{n}={v!r}' for n, v in zip(self._names, self, strict=False))})"


def make_row(names: list[str], values: Iterable[Any]) -> Row:
    """The rows of one result share one list of names, which may repeat."""
    row = tuple.__new__(Row, values)
    row.__dict__["__fields__"] = names
    return row


def _plain(value: Any) -> Any:
    match value:
        case Row():
            return value.asDict(True)
        case list():
            return [_plain(item) for item in value]
        case dict():
            return {key: _plain(item) for key, item in value.items()}
    return value
