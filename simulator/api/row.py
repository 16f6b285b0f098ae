"""`pyspark.sql.Row`: a tuple whose values have names."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any, Self

from simulator.errors import (
    PySparkAttributeError,
    PySparkKeyError,
    PySparkRuntimeError,
    PySparkTypeError,
    PySparkValueError,
)


class Row(tuple[Any, ...]):
    """`Row(a=1)` is a row. `Row("a", "b")` is a row of names, and calling it makes rows with those names."""

    __fields__: list[str]  # A row of values by position has none.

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
        names = getattr(self, "__fields__", ())
        if self and not names:
            raise PySparkTypeError(
                "CANNOT_CONVERT_TYPE", "This Row has no field names, so it cannot be a dict."
            )
        return dict(zip(names, map(_plain, self) if recursive else self, strict=False))

    def __contains__(self, item: object) -> bool:
        return item in (getattr(self, "__fields__", None) or tuple(self))

    def __getitem__(self, item: Any) -> Any:
        if isinstance(item, (int, slice)):
            return tuple.__getitem__(self, item)
        try:
            return tuple.__getitem__(self, self.__fields__.index(item))
        except ValueError:
            raise PySparkValueError(None, str(item)) from None
        except IndexError:
            raise PySparkKeyError("KEY_NOT_EXISTS", f"This Row has no value for `{item}`.") from None

    def __getattr__(self, name: str) -> Any:
        try:
            if not name.startswith("__"):
                return tuple.__getitem__(self, self.__fields__.index(name))
        except AttributeError, IndexError, ValueError:
            pass
        raise PySparkAttributeError("ATTRIBUTE_NOT_SUPPORTED", f"This Row has no field `{name}`.")

    def __setattr__(self, name: str, value: Any) -> None:
        if name != "__fields__":
            raise PySparkRuntimeError("READ_ONLY", "A Row cannot be changed.")
        object.__setattr__(self, "__dict__", {name: value})  # The old one may be shared: see `make_rows`.

    def __reduce__(self) -> tuple[Any, ...]:
        names = getattr(self, "__fields__", None)
        return (make_row, (names, tuple(self))) if names else (Row, tuple(self))

    def __repr__(self) -> str:
        if not (names := getattr(self, "__fields__", None)):
            return f"<Row({', '.join(map(repr, self))})>"
        return f"Row({', '.join(f'{n}={v!r}' for n, v in zip(names, self, strict=False))})"


def make_row(names: list[str], values: Iterable[Any]) -> Row:
    """Unlike keyword arguments, the names may repeat."""
    row = tuple.__new__(Row, values)
    row.__dict__["__fields__"] = names
    return row


def make_rows(names: list[str], columns: Sequence[Sequence[Any]], count: int) -> list[Row]:
    """They share their attributes, since a dict for each would be larger than the row itself."""
    tuples = zip(*columns, strict=True) if columns else repeat((), count)
    rows, attributes = list(map(tuple.__new__, repeat(Row), tuples)), {"__fields__": names}
    for row in rows:
        object.__setattr__(row, "__dict__", attributes)
    return rows


def _plain(value: Any) -> Any:
    match value:
        case Row():
            return value.asDict(True)
        case list():
            return [_plain(item) for item in value]
        case dict():
            return {key: _plain(item) for key, item in value.items()}
    return value
