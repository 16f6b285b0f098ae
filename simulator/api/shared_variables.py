"""The two ways for a value to cross between the driver and tasks, other than inside a function or a row."""

import pickle
from collections.abc import Callable
from typing import Any, Self
from weakref import WeakValueDictionary

from simulator.cluster.python import TaskContext, dumps
from simulator.errors import Py4JJavaError, PySparkRuntimeError, SparkException

# A pickled function refers to a shared variable by its key here. Its SparkContext keeps it alive.
_shared: WeakValueDictionary[int, Any] = WeakValueDictionary()


def _look_up(key: int) -> Any:
    return _shared[key]


class _Shared:
    def __init__(self) -> None:
        _shared[id(self)] = self

    def __reduce__(self) -> tuple[Callable[[int], Any], tuple[int]]:
        return _look_up, (id(self),)


class AccumulatorParam[T]:
    def zero(self, value: T) -> T:
        raise NotImplementedError

    def addInPlace(self, value1: T, value2: T) -> T:
        raise NotImplementedError


class AddingAccumulatorParam(AccumulatorParam[Any]):
    def zero(self, value: Any) -> Any:
        return type(value)()

    def addInPlace(self, value1: Any, value2: Any) -> Any:
        return value1 + value2


class Accumulator[T](_Shared):
    """Each task adds to a zero of its own, which is merged each time that the task succeeds."""

    def __init__(self, aid: int, value: T, accum_param: AccumulatorParam[T]) -> None:
        super().__init__()
        self.aid, self._value, self.accum_param = aid, value, accum_param

    @property
    def value(self) -> T:
        self._check_on_driver()
        return self._value

    @value.setter
    def value(self, value: T) -> None:
        self._check_on_driver()
        self._value = value

    def _check_on_driver(self) -> None:
        if TaskContext.running:
            raise PySparkRuntimeError(
                "VALUE_NOT_ACCESSIBLE", "A task can add to an accumulator, but cannot use its value."
            )

    def add(self, term: T) -> None:
        if task := TaskContext.running:
            updates, param = task.log.accumulated, self.accum_param
            so_far = (
                updates[self.add] if self.add in updates else pickle.loads(dumps(param.zero(self._value)))
            )
            updates[self.add] = param.addInPlace(so_far, term)
        else:
            self._value = self.accum_param.addInPlace(self._value, term)

    def __iadd__(self, term: T) -> Self:
        self.add(term)
        return self

    def __str__(self) -> str:
        return str(self._value)

    def __repr__(self) -> str:
        return f"Accumulator<id={self.aid}, value={self._value}>"


class Broadcast[T](_Shared):
    """A value that is copied when it is made, and sent to each executor once, not with each task."""

    def __init__(self, value: T) -> None:
        super().__init__()
        self._pickled, self._destroyed = dumps(value), False
        self._copies: dict[bool, T] = {}  # The driver's and the executors'.

    @property
    def value(self) -> T:
        on_executor = TaskContext.running is not None
        if on_executor not in self._copies:
            self._check_alive()
            self._copies[on_executor] = pickle.loads(self._pickled)
        return self._copies[on_executor]

    def __reduce__(self) -> tuple[Callable[[int], Any], tuple[int]]:
        self._check_alive()
        return super().__reduce__()

    def unpersist(self, blocking: bool = False) -> None:
        self._check_alive()
        self._copies.pop(True, None)

    def destroy(self, blocking: bool = False) -> None:
        self.unpersist()
        self._destroyed = True

    def _check_alive(self) -> None:
        if self._destroyed:
            raise Py4JJavaError(SparkException(None, "A broadcast was used after destroy()."))
