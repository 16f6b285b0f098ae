"""An RDD's lineage as `toDebugString` draws it, with a step to the right at each shuffle."""

from collections.abc import Iterator

from simulator.cluster.rdd import RDD, NarrowDependency


def title_of(rdd: RDD) -> str:
    site = f"{rdd.scope.name} at {rdd.cluster.recorder.run.script}:{rdd.line}"
    return f"{rdd.name or ''} {rdd.class_name}[{rdd.id}] at {site}".lstrip()


def debug_string(last: RDD) -> str:
    # Spark shows the level of the last RDD on every line.
    level = last.store.level.description() if last.store and last.store.has_blocks else ""

    def draw(rdd: RDD, first: str, margin: str, is_last: bool = False) -> Iterator[str]:
        yield f"{first}{title_of(rdd)} [{level}]"
        if rdd.store and rdd.store.blocks:
            entry = rdd.store.entry
            sizes = f"MemorySize: {_size(entry.memory_bytes)}; DiskSize: {_size(entry.disk_bytes)}"
            yield f"{margin}{' ' * is_last}    CachedPartitions: {entry.cached_partitions}; {sizes}"
        for dependency in rdd.dependencies:
            parent = dependency.rdd
            if isinstance(dependency, NarrowDependency):
                yield from draw(parent, margin, margin)
            else:
                outer, count = margin.rstrip().removesuffix("|"), f"({parent.num_partitions})"
                bar = "  " if dependency is rdd.dependencies[-1] else "| "
                yield from draw(parent, f"{outer}+-{count} ", outer + bar + _under(count))

    count = f"({last.num_partitions})"
    lines = []
    for line in draw(last, f"{count} ", _under(count), is_last=True):
        lines.append(line)
        last.cluster.options.limits.check("plan_nodes", len(lines))
    return "\n".join(lines)


def _under(count: str) -> str:
    return f"{' ' * ((len(count) - 1) // 2)}|".ljust(len(count) + 1)


def _size(size: float) -> str:
    units = ["B", "KiB", "MiB", "GiB", "TiB"]
    while size >= 2048:
        size /= 1024
        units.pop(0)
    return f"{size:.1f} {units[0]}"
