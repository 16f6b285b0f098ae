"""Spark's exceptions, as scripts import them from `pyspark.errors`, and the refusals of the simulator."""

from typing import Any, NoReturn


class PySparkException(Exception):
    """Spark's error condition, what went wrong in the learner's terms, and the next thing to try."""

    def __init__(
        self,
        condition: str | None = None,
        message: str | None = None,
        *,
        hint: str | None = None,
        sqlstate: str | None = None,
    ) -> None:
        if message is None:  # A script that raises one gives only the message.
            condition, message = None, condition or ""
        super().__init__(condition, message)
        self.condition, self.message, self.hint, self.sqlstate = condition, message, hint, sqlstate

    def __str__(self) -> str:
        condition = f"[{self.condition}] " if self.condition else ""
        return condition + self.message + (f" SQLSTATE: {self.sqlstate}" if self.sqlstate else "")

    def getCondition(self) -> str | None:
        return self.condition

    getErrorClass = getCondition

    def getSqlState(self) -> str | None:
        return self.sqlstate

    def getMessage(self) -> str:
        return str(self)

    def getMessageParameters(self) -> NoReturn:
        raise NotSimulated("the parameters of an error's message", "Use getCondition() or str(error).")

    def getQueryContext(self) -> NoReturn:
        raise NotSimulated("the query context of an error")


class AnalysisException(PySparkException): ...


class ParseException(AnalysisException): ...


class TempTableAlreadyExistsException(AnalysisException): ...


class IllegalArgumentException(PySparkException): ...


class NumberFormatException(IllegalArgumentException): ...


class ArithmeticException(PySparkException): ...


class ArrayIndexOutOfBoundsException(PySparkException): ...


class DateTimeException(PySparkException): ...


class UnsupportedOperationException(PySparkException): ...


class SparkRuntimeException(PySparkException): ...


class SparkUpgradeException(PySparkException): ...


class SparkNoSuchElementException(PySparkException): ...


class QueryExecutionException(PySparkException): ...


class StreamingQueryException(PySparkException): ...


class PythonException(PySparkException):
    """An exception in a user's function, as it comes back from the worker."""


class PySparkValueError(PySparkException, ValueError): ...


class PySparkTypeError(PySparkException, TypeError): ...


class PySparkIndexError(PySparkException, IndexError): ...


class PySparkKeyError(PySparkException, KeyError): ...


class PySparkAttributeError(PySparkException, AttributeError): ...


class PySparkRuntimeError(PySparkException, RuntimeError): ...


class PySparkAssertionError(PySparkException, AssertionError): ...


class PySparkImportError(PySparkException, ImportError): ...


class PySparkPicklingError(PySparkException): ...


class PySparkNotImplementedError(PySparkException, NotImplementedError): ...


class SparkException(PySparkException):
    """The JVM's own exception. A classic script meets it inside a `Py4JJavaError`."""


class Py4JError(Exception): ...


class Py4JJavaError(Py4JError):
    """A JVM exception for which PySpark has no class. `except PySparkException` does not catch it."""

    def __init__(self, java_exception: SparkException) -> None:
        super().__init__(java_exception)
        self.java_exception = java_exception


class NotSimulated(BaseException):
    """Real Spark would answer and cachelab cannot.

    Not an `Exception`: a script's `except Exception` would turn it into a result that Spark never gives.
    """

    condition = "NOT_SIMULATED"

    def __init__(self, what: str, hint: str | None = None) -> None:
        super().__init__(what, hint)
        self.what, self.hint = what, hint

    def __str__(self) -> str:
        return f"[{self.condition}] cachelab does not simulate {self.what}."


class LimitExceeded(NotSimulated):
    """The work is larger than one of `simulator.options.Limits`."""

    def __init__(self, limit: str, allowed: int, wanted: int) -> None:
        what = f"work of this size: it needs {wanted:,} and the limit `{limit}` is {allowed:,}"
        super().__init__(what, f"Use less data, or raise the limit with --limit {limit}={wanted}.")
        self.args = (limit, allowed, wanted)


class UsageError(Exception):
    """cachelab itself was called wrongly. The command prints the message and exits with 2."""


def refuse_arguments(call: str, **given: Any) -> None:
    """Refuse whichever of these arguments was passed."""
    for name, value in given.items():
        if value is not None:
            raise NotSimulated(f"the argument `{name}` of {call}")
