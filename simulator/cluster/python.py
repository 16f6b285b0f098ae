"""The script's own functions, as they run on an executor.

Spark pickles a function with everything that it refers to, and each task unpickles its own copy. So does
this, which is why a function cannot change the script's variables, and why accumulators exist.
"""

import io
import pickle
import random
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Any, ClassVar
from weakref import WeakValueDictionary

from simulator.cluster import costs
from simulator.cluster.tasks import TaskLog, TaskSet
from simulator.errors import NotSimulated, Py4JJavaError, PythonException
from simulator.trace.model import Notice

if TYPE_CHECKING:
    from simulator.cluster.cluster import Cluster

_executor_classes: WeakValueDictionary[str, type] = WeakValueDictionary()


class EvalType:
    """How a UDF gets its rows. The numbers are Spark's, and show in explain()."""

    PICKLED, ARROW = 100, 101
    PANDAS, GROUPED_MAP, GROUPED_AGGREGATE, WINDOW_AGGREGATE, PANDAS_ITERATOR, MAP = range(200, 206)


def dumps(value: object) -> bytes:
    import cloudpickle

    pickled: bytes = cloudpickle.dumps(value)
    return pickled


class ShippedFunction:
    """Equal to another if their pickles are, which is how a cache recognises the same UDF."""

    def __init__(self, function: Any, *, capture_now: bool = True) -> None:
        self.function = function
        self._captured = self._capture() if capture_now else None

    def pickled(self) -> bytes:
        """With the outside variables as they were when it was captured, or else as they are now."""
        return self._captured or self._capture()

    def _capture(self) -> bytes:
        try:
            return dumps(self.function)
        except pickle.PickleError, Py4JJavaError:
            raise
        except Exception as error:
            raise pickle.PicklingError(
                f"Could not serialize object: {type(error).__name__}: {error}"
            ) from None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ShippedFunction) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @property
    def _identity(self) -> object:
        return self._captured or id(self.function)


class TaskContext:
    """`pyspark.TaskContext`: what a function can learn about the task that runs it."""

    running: ClassVar[TaskContext | None] = None

    def __init__(self, log: TaskLog, tasks: TaskSet) -> None:
        self.log, self._stage = log, tasks.attempt.stage

    @classmethod
    def get(cls) -> TaskContext | None:
        return cls.running

    def count_source(self, rows: int) -> None:
        self.log.task.source_rows += rows
        self.log.extra_ms += rows * costs.PYTHON_ROW

    def partitionId(self) -> int:
        return self.log.task.partition

    def stageId(self) -> int:
        return self._stage

    def attemptNumber(self) -> int:
        return 0

    def cpus(self) -> int:
        return 1

    def __getattr__(self, name: str) -> Any:
        if name in ("getLocalProperty", "resources", "taskAttemptId"):
            raise NotSimulated(f"TaskContext.{name}")
        raise AttributeError(f"'TaskContext' object has no attribute {name!r}")


class Worker:
    """Runs Python for the tasks of a stage, one after another."""

    def __init__(self, tasks: TaskSet) -> None:
        self.tasks = tasks

    def begin(self, partition: int, rows: int) -> None:
        log = self.tasks.logs[partition]
        log.extra_ms += rows * costs.PYTHON_ROW
        TaskContext.running = TaskContext(log, self.tasks)


@contextmanager
def python_worker(cluster: Cluster, tasks: TaskSet) -> Iterator[Worker]:
    """Stands for another process, with its own output, random numbers, modules and classes."""
    from cloudpickle import cloudpickle

    printed, driver_random = io.StringIO(), random.getstate()
    # Within one process, cloudpickle would hand back the script's own class, and overwrite its methods.
    driver_classes = cloudpickle._DYNAMIC_CLASS_TRACKER_BY_ID
    cloudpickle._DYNAMIC_CLASS_TRACKER_BY_ID = _executor_classes
    random.seed()
    try:
        with redirect_stdout(printed), cluster.worker_modules.in_place_of_the_drivers():
            yield Worker(tasks)
    except (Exception, SystemExit) as error:
        raise _as_seen_by_the_driver(error) from None
    finally:
        TaskContext.running, cloudpickle._DYNAMIC_CLASS_TRACKER_BY_ID = None, driver_classes
        random.setstate(driver_random)
        if first_line := printed.getvalue().strip().partition("\n")[0]:
            message = (
                f"A function printed {first_line[:60]!r} on an executor. That goes to the executor's log."
            )
            cluster.recorder.notice(Notice("ignored", message))


def _as_seen_by_the_driver(error: BaseException) -> PythonException:
    frames = [
        f"  line {line}, in {frame.f_code.co_qualname} ({frame.f_globals.get('__name__')})\n"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not str(frame.f_globals.get("__name__")).startswith(("simulator.", "contextlib"))
    ]
    cause = "".join(traceback.format_exception_only(error)).strip()
    return PythonException(
        "PYTHON_EXCEPTION",
        f"A Python function failed on an executor: {cause}\n{''.join(frames[-5:])}".strip(),
    )
