"""Where a block may be kept, in what form, and on how many executors."""

from typing import ClassVar

from msgspec import Struct
from msgspec.structs import astuple, replace


class StorageLevel(Struct, frozen=True):
    useDisk: bool
    useMemory: bool
    useOffHeap: bool
    deserialized: bool
    replication: int = 1

    NONE: ClassVar[StorageLevel]
    DISK_ONLY: ClassVar[StorageLevel]
    DISK_ONLY_2: ClassVar[StorageLevel]
    DISK_ONLY_3: ClassVar[StorageLevel]
    MEMORY_ONLY: ClassVar[StorageLevel]
    MEMORY_ONLY_2: ClassVar[StorageLevel]
    MEMORY_AND_DISK: ClassVar[StorageLevel]
    MEMORY_AND_DISK_2: ClassVar[StorageLevel]
    MEMORY_AND_DISK_DESER: ClassVar[StorageLevel]
    OFF_HEAP: ClassVar[StorageLevel]

    @property
    def stores_anything(self) -> bool:
        return (self.useDisk or self.useMemory) and self.replication > 0

    def with_disk(self) -> StorageLevel:
        return replace(self, useDisk=True)

    def description(self) -> str:
        """As in the Storage tab."""
        memory = "Memory (off heap) " if self.useOffHeap else "Memory "
        return f"{'Disk ' * self.useDisk}{memory * self.useMemory}{self._form()}"

    def plan_text(self) -> str:
        """As in explain()."""
        words = ("disk", "memory", "offheap", "deserialized")
        used = [word for word, flag in zip(words, astuple(self), strict=False) if flag]
        return f"StorageLevel({', '.join([*used, f'{self.replication} replicas'])})"

    def _form(self) -> str:
        return f"{'Deserialized' if self.deserialized else 'Serialized'} {self.replication}x Replicated"

    def __str__(self) -> str:
        places = "Disk " * self.useDisk + "Memory " * self.useMemory + "OffHeap " * self.useOffHeap
        return places + self._form()

    def __repr__(self) -> str:
        return f"StorageLevel{astuple(self)}"


# Unlike Scala's levels of the same names, PySpark's are serialized.
StorageLevel.NONE = StorageLevel(False, False, False, False)
StorageLevel.DISK_ONLY = StorageLevel(True, False, False, False)
StorageLevel.DISK_ONLY_2 = StorageLevel(True, False, False, False, 2)
StorageLevel.DISK_ONLY_3 = StorageLevel(True, False, False, False, 3)
StorageLevel.MEMORY_ONLY = StorageLevel(False, True, False, False)
StorageLevel.MEMORY_ONLY_2 = StorageLevel(False, True, False, False, 2)
StorageLevel.MEMORY_AND_DISK = StorageLevel(True, True, False, False)
StorageLevel.MEMORY_AND_DISK_2 = StorageLevel(True, True, False, False, 2)
StorageLevel.MEMORY_AND_DISK_DESER = StorageLevel(True, True, False, True)
StorageLevel.OFF_HEAP = StorageLevel(True, True, True, False)
