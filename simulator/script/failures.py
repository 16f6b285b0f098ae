"""What an exception that ends a statement means: the script's fault, a refusal, or a fault of ours."""

import opcode
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from types import TracebackType

from simulator.errors import NotSimulated, Py4JJavaError, PySparkException
from simulator.script.guard import SideEffectRefused
from simulator.script.imports import whose
from simulator.trace.model import Error
from simulator.trace.outcome import INTERNAL_ERROR, SIDE_EFFECT

# A cluster has these installed, so it is not the script's fault that they are missing here.
PLATFORM_PACKAGES = {"awsglue", "dlt", "graphframes"}
# These parts of the simulator raise Python's own exceptions where PySpark does.
FACING_THE_SCRIPT = (
    "simulator.api",
    "simulator.cluster.python",
    "simulator.compute",
    "simulator.script",
    "simulator.plan.types",
)
# These apply Python's own functions to the script's objects, as PySpark does, and fail as those do.
PLAIN_PYTHON = (
    "simulator.api.row",
    "simulator.api.rdd",
    "simulator.api.context",
    "simulator.api.shared_variables",
)
# On Databricks, plain Python sees these as folders.
PLATFORM_FOLDERS = ("/Volumes/", "/Workspace/", "/dbfs/")


def describe(error: BaseException, file: str, statement_line: int) -> Error:
    levels = list(traceback_levels(error))
    lines = [level.tb_lineno for level in levels if level.tb_frame.f_code.co_filename == file]
    found = Error(None, type(error).__name__, message_of(error), lines[-1] if lines else statement_line)
    cause = error.java_exception if isinstance(error, Py4JJavaError) else error
    if isinstance(error, ModuleNotFoundError) and error.name in PLATFORM_PACKAGES:
        cause = NotSimulated(f"the module `{error.name}`")
    if isinstance(error, OSError) and str(error.filename).startswith(PLATFORM_FOLDERS):
        hint = "Spark and dbutils.fs see such paths, and --mount supplies their files."
        cause = NotSimulated(f"plain Python's access to {error.filename}", hint)
    if isinstance(error, MemoryError):
        cause = NotSimulated("work that needs more memory than this machine gives it", "Use less data.")

    if refusal := refusal_behind(error):
        found.condition, found.message = SIDE_EFFECT, str(refusal)
        found.hint = "If that is what you want, add --allow-side-effects."
    elif isinstance(cause, PySparkException):
        found.condition, found.message, found.hint = cause.condition, str(cause.message), cause.hint
    elif isinstance(cause, NotSimulated):
        found.condition, found.hint = cause.condition, cause.hint
        found.message = str(cause).removeprefix(f"[{cause.condition}] ")
    elif isinstance(error, SystemExit):
        found.message = f"The script exited with {error.code!r}."
        if levels[-1].tb_frame.f_globals["__name__"] == "argparse":
            found.message = f"The script refused its arguments: {complaint_of_argparse(levels)}"
            found.hint = "Give them at the end of the command, after --."
    elif is_internal(error, levels):
        found.condition = INTERNAL_ERROR
        found.message = f"A fault in cachelab, not in the script ({found.type}: {found.message[:300]})."
        found.hint = "Please report it. CACHELAB_TRACEBACK=1 shows where it happened."
    elif isinstance(error, NameError | AttributeError | ImportError):
        found.hint = suggestion_of_python(error)
    if place := place_in_other_file(levels, file):
        found.message += f"\nRaised in {place}."
    if os.environ.get("CACHELAB_TRACEBACK") == "1":
        import traceback

        traceback.print_exception(error, limit=-40)
    return found


def place_in_other_file(levels: list[TracebackType], file: str) -> str | None:
    """The script's line only calls it, if it went wrong in one of the job's modules or notebooks."""
    own = [level for level in levels if whose(level.tb_frame) == "script"]
    name = own[-1].tb_frame.f_code.co_filename if own else file
    if name == file or not os.path.isfile(name):
        return None
    return f"{name.removeprefix(os.path.dirname(file) + os.sep)}, line {own[-1].tb_lineno}"


def suggestion_of_python(error: BaseException) -> str | None:
    from difflib import get_close_matches
    from traceback import TracebackException

    if isinstance(error, ImportError) and error.name_from and error.name in sys.modules:
        close = get_close_matches(error.name_from, dir(sys.modules[error.name]), n=1, cutoff=0.8)
        return f"Did you mean: {close[0]!r}?" if close else None  # Python looks only in the top package.
    with suppress(NotSimulated):  # It looks at the object's attributes.
        said = "".join(TracebackException.from_exception(error).format_exception_only())
        if suggestion := re.search(r"Did you (mean|forget).*\?$", said, re.MULTILINE):
            return suggestion[0]
    return None


def complaint_of_argparse(levels: list[TracebackType]) -> str:
    """It goes to standard error, which a trace does not keep."""
    return str(levels[-1].tb_frame.f_locals.get("message")).partition(": error: ")[2].strip()


def message_of(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return ""  # The script's own exception class has a broken `__str__`.


def traceback_levels(error: BaseException) -> Iterator[TracebackType]:
    level = error.__traceback__
    while level:
        yield level
        level = level.tb_next


def refusal_behind(error: BaseException | None) -> SideEffectRefused | None:
    """Libraries wrap it in errors of their own."""
    seen = set()
    while error and id(error) not in seen and not isinstance(error, SideEffectRefused):
        seen.add(id(error))
        error = error.__cause__ or error.__context__
    return error if isinstance(error, SideEffectRefused) else None


def is_internal(error: BaseException, levels: list[TracebackType]) -> bool:
    """It began in our code, or in a library that we called, and not at a `raise` meant for the script."""
    level = next(level for level in reversed(levels) if whose(level.tb_frame) != "library")
    frame = level.tb_frame
    if whose(frame) == "script":
        return False
    if frame.f_globals["__name__"].startswith(PLAIN_PYTHON) and isinstance(
        error, TypeError | ValueError | LookupError
    ):
        return False
    on_purpose = frame.f_code.co_code[level.tb_lasti] == opcode.opmap["RAISE_VARARGS"]
    facing = frame.f_globals["__name__"].startswith(FACING_THE_SCRIPT)
    return not (on_purpose and facing) or isinstance(error, AssertionError | NotImplementedError)


def is_declared(error: Error, condition: str | None) -> bool:
    return condition is not None and f"{error.name}.".startswith(f"{condition}.")
