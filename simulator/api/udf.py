"""User-defined functions: `udf`, `pandas_udf`, `spark.udf.register`, `mapInPandas` and `applyInPandas`."""

import inspect
from collections.abc import Callable, Sequence
from functools import partial, update_wrapper
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Self

from msgspec.structs import replace

from simulator.api import active
from simulator.api.column import Column, ColumnOrName, name_or_column
from simulator.cluster.python import EvalType, ShippedFunction
from simulator.errors import NotSimulated, PySparkTypeError, PySparkValueError
from simulator.functions import registry
from simulator.plan.analyzer.names import DeferredExpression, select
from simulator.plan.compound import AggregateExpression, PythonUDF
from simulator.plan.expressions import Attribute, Call, Expression, new_expr_id
from simulator.plan.logical import MapInPandas
from simulator.plan.relations import output_of
from simulator.plan.types import DataType, StringType, StructType
from simulator.plan.unresolved import UnresolvedStar

if TYPE_CHECKING:
    from simulator.api.dataframe import DataFrame
    from simulator.api.session import SparkSession

type Function = Callable[..., Any]


class PandasUDFType:
    SCALAR, SCALAR_ITER = EvalType.PANDAS, EvalType.PANDAS_ITERATOR
    GROUPED_MAP, GROUPED_AGG = EvalType.GROUPED_MAP, EvalType.GROUPED_AGGREGATE


class UserDefinedFunction:
    def __init__(
        self,
        func: Function,
        returnType: DataType | str = StringType(),
        name: str | None = None,
        evalType: int = EvalType.PICKLED,
        deterministic: bool = True,
    ) -> None:
        if not callable(func) or not isinstance(returnType, DataType | str):
            raise PySparkTypeError("NOT_EXPECTED_TYPE", "A UDF takes a function, and a DataType or its name.")
        update_wrapper(self, func, updated=())
        self.func, self._type, self.evalType, self.deterministic = func, returnType, evalType, deterministic
        self._name = name or str(getattr(func, "__name__", type(func).__name__))
        self._shipped: ShippedFunction | None = None

    @property
    def returnType(self) -> DataType:
        return DataType.fromDDL(self._type) if isinstance(self._type, str) else self._type

    def asNondeterministic(self) -> Self:
        self.deterministic, self._shipped = False, None
        return self

    def __call__(self, *args: ColumnOrName, **keywords: ColumnOrName) -> Column:
        if self.evalType == EvalType.GROUPED_MAP:
            raise PySparkValueError(
                "INVALID_UDF_EVAL_TYPE", "A grouped map UDF is for groupBy(...).apply only."
            )
        if keywords:
            bound = inspect.signature(self.func).bind_partial(*args, **keywords)
            if bound.kwargs:
                raise NotSimulated("a keyword argument of a UDF that cannot be passed by position")
            args = bound.args
        # Classic captures the outside variables now, for good. A Connect client does so anew for each action.
        self._shipped = self._shipped or ShippedFunction(self.func, capture_now=_captures_once())
        return Column(
            DeferredExpression(self._name, self._caller(self._shipped), tuple(map(name_or_column, args)))
        )

    def _caller(self, function: ShippedFunction) -> Callable[..., Expression]:
        if self.evalType != EvalType.GROUPED_AGGREGATE:
            return self._builder(function)
        # To the analyzer and the optimizer it is one more aggregate function. Only the planner looks inside.
        entry = registry.Function(
            registry.PANDAS_AGGREGATE, self._name, self.func, (), kind="aggregate", null=True
        )
        data_type = self.returnType

        def build(*args: Expression) -> Expression:
            shown = Attribute.new("{name}({args})", data_type).label
            call = Call(replace(entry, shown=shown, named="{name}({args})"), args, data_type, detail=function)
            return AggregateExpression(call, new_expr_id())

        return build

    def _builder(self, function: ShippedFunction) -> Callable[..., PythonUDF]:
        name = self._name
        data_type = self.returnType
        eval_type = self.evalType
        deterministic = self.deterministic
        return lambda *args: PythonUDF(
            name, function, args, data_type, eval_type, new_expr_id(), deterministic
        )


def _captures_once() -> bool:
    return active.current().spark._session.compute.client.captures_udfs_once


def udf(f: Any = None, returnType: DataType | str = StringType(), *, useArrow: bool | None = None) -> Any:
    if f is None or isinstance(f, DataType | str):  # A decorator with arguments.
        return partial(udf, returnType=returnType if f is None else f, useArrow=useArrow)
    if useArrow is None:
        if hinted := _type_from_hints(f):
            return pandas_udf(f, returnType, hinted)
        useArrow = active.current().spark._session.conf.flag("spark.sql.execution.pythonUDF.arrow.enabled")
    return UserDefinedFunction(f, returnType, evalType=EvalType.ARROW if useArrow else EvalType.PICKLED)


def pandas_udf(f: Any = None, returnType: Any = None, functionType: int | None = None) -> Any:
    require_pandas("a pandas UDF")
    if f is None or isinstance(f, DataType | str):
        if isinstance(returnType, int):
            returnType, functionType = None, returnType
        return partial(pandas_udf, returnType=returnType if f is None else f, functionType=functionType)
    if returnType is None:
        raise PySparkTypeError("CANNOT_BE_NONE", "A pandas UDF needs a return type.")
    return UserDefinedFunction(f, returnType, evalType=functionType or _type_from_hints(f) or EvalType.PANDAS)


def require_pandas(what: str) -> None:
    if not (find_spec("pandas") and find_spec("pyarrow")):
        raise NotSimulated(f"{what} without pandas and PyArrow", "Install cachelab with its [pandas] extra.")


def _type_from_hints(function: Function) -> int | None:
    """Series to Series, iterator to iterator, or Series to one value. None without pandas hints."""
    from annotationlib import Format, get_annotations

    hints = get_annotations(function, format=Format.STRING) if inspect.isfunction(function) else {}
    result = hints.pop("return", None)

    def is_pandas(hint: str) -> bool:
        return "Series" in hint or "DataFrame" in hint

    if not (result and hints and all(map(is_pandas, hints.values()))):
        return None
    if not is_pandas(result):
        return EvalType.GROUPED_AGGREGATE
    return EvalType.PANDAS_ITERATOR if "Iterator" in result else EvalType.PANDAS


class UDFRegistration:
    def __init__(self, sparkSession: SparkSession) -> None:
        self.sparkSession = sparkSession

    def register(
        self, name: str, f: Function, returnType: DataType | str | None = None
    ) -> UserDefinedFunction:
        """In both modes, the function captures its outside variables here."""
        if not isinstance(f, UserDefinedFunction):
            registered = f = UserDefinedFunction(f, StringType() if returnType is None else returnType, name)
        elif returnType is None:
            registered = UserDefinedFunction(f.func, f.returnType, name, f.evalType, f.deterministic)
        else:
            raise PySparkTypeError(
                "CANNOT_SPECIFY_RETURN_TYPE_FOR_UDF", "This UDF has a return type already."
            )
        registered._shipped = ShippedFunction(registered.func)
        build = registered._caller(registered._shipped)
        self.sparkSession._session.udfs[name.lower()] = lambda args: build(*args)
        return f

    def __getattr__(self, name: str) -> Any:
        if name in ("registerJavaFunction", "registerJavaUDAF"):
            raise NotSimulated(f"spark.udf.{name}")
        raise AttributeError(f"'UDFRegistration' object has no attribute {name!r}")


def map_in_pandas(frame: DataFrame, func: Function, schema: StructType | str) -> DataFrame:
    udf = UserDefinedFunction(func, schema, evalType=EvalType.MAP)
    return _with_pandas(frame, None, udf, func, "mapInPandas")


def apply_in_pandas(
    frame: DataFrame, grouping: Sequence[Column], func: Function, schema: StructType | str
) -> DataFrame:
    parameters = len(inspect.getfullargspec(func).args)
    if parameters not in (1, 2):
        raise PySparkValueError(
            "INVALID_PANDAS_UDF", "The function takes a group's rows, or its key and its rows."
        )
    udf = UserDefinedFunction(func, schema, evalType=EvalType.GROUPED_MAP)
    with_key = func if parameters == 2 else lambda _, rows: func(rows)
    return _with_pandas(frame, [key._expression for key in grouping], udf, with_key, "applyInPandas")


def _with_pandas(
    frame: DataFrame,
    grouping: Sequence[Expression] | None,
    udf: UserDefinedFunction,
    func: Function,
    operation: str,
) -> DataFrame:
    require_pandas("a pandas UDF")
    if not isinstance(schema := udf.returnType, StructType):
        raise PySparkTypeError("INVALID_RETURN_TYPE", f"The schema of {operation} must be a struct.")
    keys = tuple(grouping or ())
    # The keys go in front of the other columns, so that a computed key can be shuffled and sorted by.
    plan = frame._plan if grouping is None else select([*keys, UnresolvedStar()], frame._plan)
    child = frame._dataset.session.analyze(plan)
    call = udf._builder(ShippedFunction(func, capture_now=_captures_once()))(*child.output[len(keys) :])
    named_keys = None if grouping is None else child.output[: len(keys)]
    return frame._derive(MapInPandas(named_keys, call, output_of(schema), child), operation)
