"""Defines functions and finds them by name. Spark: FunctionRegistry."""

from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from simulator.errors import AnalysisException, NotSimulated
from simulator.functions.parameters import ANY, Input, Parameter
from simulator.plan.expressions import Call, Expression
from simulator.plan.types import DataType

if TYPE_CHECKING:
    import polars as pl

# Modules of this package. They are imported in turn until a name is found, so the common ones come first.
FAMILIES = [
    "predicates",
    "extraction",
    "arithmetic",
    "conditionals",
    "aggregates",
    "math",
    "strings",
    "dates",
    "searching",
    "windows",
    "random",
    "regexp",
    "date_text",
    "collections",
    "generators",
    "timestamps",
    "arrays",
    "sequences",
    "digests",
    "higher_order",
    "json",
    "statistics",
    "percentiles",
    "collecting",
    "cardinality",
    "intervals",
    "bitwise",
    "internal",
    "formatting",
    "encodings",
    "similarity",
    "number_formats",
    "csv",
]
PANDAS_AGGREGATE = "pandas aggregate"  # The name of every such UDF. Its own name is its spelling.
_CO_VARARGS = 4

type Printer = str | Callable[[Call], str]


class Function(Struct, frozen=True, eq=False):
    """One entry of the registry. Every field from `returns` on is an option of `spark_function`."""

    name: str
    spelling: str  # The name that it was called by.
    body: Callable[..., Any]
    parameters: tuple[Parameter, ...]
    returns: DataType | Callable[[Call], DataType] | None = None  # None: the type of the first argument.
    kind: Literal["scalar", "aggregate", "window", "generator"] = "scalar"
    # Sees the call after the implicit casts. It may check it, change its arguments or its `detail`, or
    # return some other expression to stand in its place.
    prepare: Callable[[Call], Expression] | None = None
    # Whether the result can be null. None: if an argument can.
    null: bool | Callable[[Call], bool] | None = None
    null_intolerant: bool = True  # A null argument gives null, and the body need not see to that.
    deterministic: bool = True
    constant_folds: bool = True
    # In a plan. A template gets the arguments as {0}, {1}, ... and as {args}, and {name}, {zone} and {ansi}.
    shown: Printer | None = None
    named: Printer | None = None  # As a column's name. None: as it is shown, if that is a template.
    # The body gets `pl.Series`, of length 1 for a constant, and not `pl.Expr`. It must pass nulls on itself.
    on_series: bool = False
    # For a function that skips arguments: from the values of the earlier ones and the number of arguments,
    # the rows for which Spark computes the next. None is all of them.
    reaches: Callable[[Sequence[pl.Series], int], pl.Series | None] | None = None
    # For a higher-order function: the type of each variable of its lambda, and whether it can be null.
    lambda_types: Callable[[Sequence[Expression]], Sequence[tuple[DataType, bool]]] | None = None
    right_first: bool = False  # A division skips its dividend where the divisor is null.
    is_rewrite: bool = False  # See `spark_rewrite`.

    @property
    def doc(self) -> str:
        return self.body.__doc__ or ""

    @property
    def foldable(self) -> bool:
        return self.constant_folds and self.deterministic and self.kind == "scalar"

    @property
    def object_buffer(self) -> bool:
        """Whether an aggregate keeps a JVM object for each group, and so needs ObjectHashAggregate."""
        return getattr(self.body, "object_buffer", False)

    def buffer(self, call: Call) -> Sequence[tuple[str, DataType]]:
        slots: Sequence[tuple[str, DataType]] = self.body(call).buffer
        return slots

    def parameter(self, position: int) -> Parameter:
        return self.parameters[min(position, len(self.parameters) - 1)]

    def replacement(self, call: Call) -> Expression:
        """What the optimizer puts in the place of a call: itself, unless it is a rewrite."""
        replaced: Expression = self.body(*call.args, call=call) if self.is_rewrite else call
        return replaced

    def nullable(self, call: Call) -> bool:
        if self.is_rewrite and self.null is None:
            return self.replacement(call).nullable
        if self.null is None:
            return any(arg.nullable for arg in call.args)
        return self.null if isinstance(self.null, bool) else self.null(call)

    def text(self, call: Call) -> str:
        return self._print(self.shown, call, str)

    def sql(self, call: Call) -> str:
        printer = self.named or (self.shown if isinstance(self.shown, str) else None)
        return self._print(printer, call, lambda arg: arg.sql)

    def _print(self, printer: Printer | None, call: Call, write: Callable[[Expression], str]) -> str:
        if callable(printer):
            return printer(call)
        args = [write(arg) for arg in call.args]
        template = printer or "{name}({args})"
        zone, ansi = call.settings.time_zone, str(call.settings.ansi).lower()
        return template.format(*args, name=self.spelling, args=", ".join(args), zone=zone, ansi=ansi)

    def __repr__(self) -> str:
        return self.spelling

    def __reduce__(self) -> tuple[Any, ...]:
        return lookup, (self.spelling,)


_functions: dict[str, Function] = {}


def spark_function[Body: Callable[..., Any]](
    *inputs: Input, name: str | None = None, aliases: Sequence[str] = (), **options: Any
) -> Callable[[Body], Body]:
    """Registers a function under its Python name, less any trailing underscore. See `Function` for options.

    `inputs` go with the body's positional parameters; the last one given serves for the rest. The body
    returns a `pl.Expr` or a `pl.Series`, which is cast to the result's type. If it has the keyword-only
    parameter `scope`, it gets the `Scope` of the call, with which it can fail a row.
    """

    def register(body: Body) -> Body:
        main = name or body.__name__.rstrip("_")
        function = Function(main, main, body, tuple(_parameters(body, inputs or (ANY,))), **options)
        _functions[main] = function
        for alias in aliases:
            _functions[alias] = replace(function, spelling=alias)
        return body

    return register


def spark_rewrite[Body: Callable[..., Expression]](*inputs: Input, **options: Any) -> Callable[[Body], Body]:
    """A function that only names its column: `body(*arguments, call=call)` is the expression that runs.

    Spark: RuntimeReplaceable.
    """
    return spark_function(*inputs, is_rewrite=True, null_intolerant=False, **options)


def _parameters(body: Any, inputs: Sequence[Input]) -> Iterator[Parameter]:
    is_class = isinstance(body, type)  # An aggregate: its `update` method takes the arguments.
    source = body.update if is_class else body
    code, defaults = source.__code__, source.__defaults__ or ()
    names = code.co_varnames[is_class : code.co_argcount]
    required = len(names) - len(defaults)
    for i, name in enumerate(names):
        default = defaults[i - required] if i >= required else None
        yield Parameter(name, inputs[min(i, len(inputs) - 1)], i >= required, default)
    if code.co_flags & _CO_VARARGS:
        name = code.co_varnames[code.co_argcount + code.co_kwonlyargcount]
        yield Parameter(name, inputs[-1], optional=True, variadic=True)


def find(name: str) -> Function | None:
    name = name.lower()
    families = iter(FAMILIES)
    while name not in _functions and (family := next(families, None)):
        import_module(f"{__package__}.{family}")
    return _functions.get(name)


def names_in_spark() -> list[str]:
    """Those that are simulated, and those that are not."""
    return Path(__file__).with_name("spark_functions.txt").read_text(encoding="utf-8").split()


def lookup(name: str) -> Function:
    if function := find(name):
        return function
    in_spark = names_in_spark()
    if name.lower() in in_spark:
        raise NotSimulated(f"the function `{name}`")
    from difflib import get_close_matches

    close = get_close_matches(name.lower(), in_spark, n=1)
    raise AnalysisException(
        "UNRESOLVED_ROUTINE",
        f"There is no function `{name}`.",
        hint=f"Did you mean `{close[0]}`?"
        if close
        else "A UDF needs spark.udf.register() before SQL can call it.",
        sqlstate="42883",
    )


def all_functions() -> dict[str, Function]:
    """By every spelling."""
    for family in FAMILIES:
        import_module(f"{__package__}.{family}")
    return dict(sorted(_functions.items()))
