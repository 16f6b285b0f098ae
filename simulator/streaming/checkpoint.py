"""Where a stream notes its progress, so that the next run goes on from there.

A batch's files are noted in `offsets` before it runs, and the batch in `commits` afterwards. So one that
failed is run again, with the same number and the same files.
"""

import msgspec

from simulator.catalog.delta import DataFile
from simulator.catalog.store import FileStore
from simulator.errors import NotSimulated
from simulator.streaming.batches import Batch
from simulator.streaming.relation import Offset


class _Noted(msgspec.Struct):
    """One source's part in one batch."""

    start: tuple[int, int] | None
    files: list[DataFile]


class Checkpoint:
    def __init__(self, store: FileStore, location: str) -> None:
        self.store, self.location = store, location
        if not store.exists(f"{location}/metadata"):
            store.write(f"{location}/metadata", msgspec.json.encode({"id": store.new_id()}))
        self.query_id = self._read("metadata", dict[str, str])["id"]

    def _read[T](self, name: str, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(self.store.read(f"{self.location}/{name}"), type=kind)
        except msgspec.DecodeError:
            raise NotSimulated(
                f"resuming from the checkpoint {self.location}, which it did not write"
            ) from None

    def recover(self) -> tuple[int, list[Offset] | None, list[list[DataFile]] | None]:
        """The number of the next batch, the offsets before it, and its files if it was begun already."""
        number, offsets = 0, None
        while self.store.exists(f"{self.location}/offsets/{number}"):
            noted = self._read(f"offsets/{number}", list[_Noted])
            offsets = offsets or [Offset((), source.start) for source in noted]
            if not self.store.exists(f"{self.location}/commits/{number}"):
                return number, offsets, [source.files for source in noted]
            offsets = [old.after(source.files) for old, source in zip(offsets, noted, strict=True)]
            number += 1
        return number, offsets, None

    def begin(self, number: int, batch: Batch) -> None:
        noted = [
            _Noted(o.start, list(new.index.files()))
            for o, new in zip(batch.offsets, batch.inputs, strict=True)
        ]
        self.store.write(f"{self.location}/offsets/{number}", msgspec.json.encode(noted))

    def commit(self, number: int) -> None:
        self.store.write(f"{self.location}/commits/{number}", b"")
