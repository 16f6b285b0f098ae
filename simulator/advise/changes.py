"""The edits to try: a store at each DataFrame that is computed more than once, and each store taken out.

An edit is made in the syntax tree, where lines keep their numbers, and shown as the text to paste.
"""

import ast
import copy
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct

from simulator.script.statements import Script, compile_script
from simulator.trace.advice import Suggestion
from simulator.trace.events import StoreCreated
from simulator.trace.explain import ledger_of
from simulator.trace.ledger import Computation, Ledger
from simulator.trace.model import Frame, Run

STORING = ("cache", "persist", "localCheckpoint", "checkpoint")
GROUPING = ("groupBy", "groupby", "rollup", "cube", "groupingSets", "pivot")  # These give no DataFrame yet.

type Node = ast.expr | ast.stmt


class Change(Struct):
    suggestion: Suggestion
    old: Node
    new: list[Node]  # An expression has one in its place, and a statement any number.

    def applied_to(self, script: Script) -> Script:
        change = self

        class Swap(ast.NodeTransformer):
            def visit(self, node: ast.AST) -> object:
                if node is not change.old:
                    return self.generic_visit(node)
                return change.new if isinstance(node, ast.stmt) else change.new[0]

        module = ast.Module([statement.node for statement in script.statements], [])
        changed = copy.deepcopy(module, {id(self.old): self.old})
        Swap().visit(changed)
        return compile_script(script.path, script.content, script.source, changed.body)


class Source:
    def __init__(self, script: Script) -> None:
        self.script, self.lines = script, script.source.split("\n")
        self.assignments: dict[str, list[ast.expr]] = defaultdict(list)  # By the variable.
        self.calls: dict[tuple[int, str], list[ast.Call]] = defaultdict(list)  # By line and method.
        self.chained: dict[ast.expr, ast.Call] = {}  # The method call on each expression.
        self.returned: dict[int, ast.Call] = {}  # By line.
        self.alone: dict[ast.expr, ast.Expr] = {}  # Expressions that are whole statements.
        for node in (node for statement in script.statements for node in ast.walk(statement.node)):
            match node:
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                    ast.Name(name), _, ast.expr() as value
                ):
                    self.assignments[name].append(value)
                case ast.Call(ast.Attribute(receiver, method) as function):
                    self.calls[_end(function)[0], method].append(node)
                    self.chained[receiver] = node
                case ast.Return(ast.Call(function) as call):
                    self.returned[_end(function)[0]] = call
                case ast.Expr(value):
                    self.alone[value] = node

    def assigned(self, frame: Frame, statement: range) -> ast.expr | None:
        """What its variable was given. `statement` has the lines of the top-level statement that made it."""
        values = [each for each in self.assignments[frame.name or ""] if isinstance(each, ast.Call)]
        found = [each for each in values if frame.line in _lines(each)]
        return next(iter(found or (each for each in values if each.lineno in statement)), None)

    def origin(self, frame: Frame) -> ast.expr | None:
        """The call that made it, which may be in a function that makes others like it."""
        call = next(iter(self.calls[frame.line, frame.operation]), self.returned.get(frame.line))
        while call and isinstance(call.func, ast.Attribute) and call.func.attr in GROUPING:
            call = self.chained.get(call)
        return call

    def edited(self, start: tuple[int, int], end: tuple[int, int], text: str) -> str:
        """The lines from one (line, column) to another, with `text` in between. Columns count bytes."""
        before = self.lines[start[0] - 1].encode()[: start[1]]
        after = self.lines[end[0] - 1].encode()[end[1] :]
        return (before.decode() + text + after.decode()).rstrip()


def _lines(node: Node) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)


def _end(node: Node) -> tuple[int, int]:
    return node.end_lineno or node.lineno, node.end_col_offset or 0


def additions(source: Source, runs: Sequence[Run]) -> list[list[Change]]:
    """The changes for each place, the place with the most repeated rows first."""
    places: dict[Node, tuple[int, list[Change]]] = {}
    for ledger in map(ledger_of, runs):
        for computations in _reused(ledger):
            gain = sum(c.piece.rows * c.piece.times * (1 + len(c.piece.operations)) for c in computations)
            for changes in filter(None, _places(source, computations, ledger)):
                places.setdefault(changes[0].old, (gain, changes))
    return [changes for _, changes in sorted(places.values(), key=lambda place: -place[0])]


def _reused(ledger: Ledger) -> Iterator[list[Computation]]:
    """Where the lineage forks or ends. A piece that has one reader is better stored after that reader."""
    uses = {work: [(c.query.id, c.piece.times) for c in every] for work, every in ledger.computations.items()}
    named = {
        work for work, every in ledger.computations.items() if any(ledger.is_named(c.piece) for c in every)
    }
    covered = {
        below
        for work, every in ledger.computations.items()
        for below in every[0].piece.inputs
        if uses[below] == uses[work] and (work in named or below not in named)
    }
    for work, every in ledger.computations.items():
        if ledger.counts[work] > 1 and work not in covered and not all(each.piece.cached for each in every):
            yield every


def _places(source: Source, computations: list[Computation], ledger: Ledger) -> Iterator[list[Change]]:
    run, pieces = ledger.run, [each.piece for each in computations]
    counts = Counter(frame for piece in pieces for frame in piece.frames * piece.times)
    view = next((each for each in computations if each.piece.view), None)
    if view and not ledger.variable(*view.piece.frames):
        yield _cache_view(source, view.piece.view, view.step.statement)
        return
    most = 0
    for frame in (run.frames[frame] for frame, count in counts.items() if count > 1):
        step = next(step for step in run.steps if step.frames_made > frame.id)
        if node := source.assigned(frame, range(step.statement, step.last_line + 1)):
            most = max(most, counts[frame.id])
            yield list(_store(source, node, ledger.frame_name(frame.id)))
    if counts and most < sum(piece.times for piece in pieces):  # No one variable stands for them all.
        first = run.frames[min(counts)]
        if node := source.origin(first):
            yield list(_store(source, node, f"the DataFrame from line {first.line}"))


def _store(source: Source, node: ast.expr, name: str) -> Iterator[Change]:
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in STORING:
        return
    line = _end(node)[0]
    for method in ("cache", "localCheckpoint"):
        function = ast.copy_location(ast.Attribute(node, method), node)
        call = ast.copy_location(ast.Call(function), node)
        paste = source.edited(_end(node), _end(node), f".{method}()")
        if method == "cache":
            yield Change(Suggestion("cache", f"Cache {name}", line, "replace", paste, line), node, [call])
        else:
            title = f"Take a local checkpoint of {name}"
            yield Change(Suggestion("local checkpoint", title, line, "replace", paste, line), node, [call])


def _cache_view(source: Source, view: str, line: int) -> list[Change]:
    """A view that SQL made has no expression to add to, so this goes before its first use."""
    first_use = next(statement.node for statement in source.script.statements if statement.line == line)
    paste = f"spark.catalog.cacheTable({view!r})"
    added = ast.parse(paste).body[0]
    for node in ast.walk(added):
        ast.copy_location(node, first_use)
    suggestion = Suggestion("cache", f"Cache the view `{view}`", line, "insert before", paste, line)
    return [Change(suggestion, first_use, [added, first_use])]


def removals(source: Source, runs: Sequence[Run]) -> list[list[Change]]:
    changes: dict[ast.Call, Change] = {}
    for run in runs:
        ledger = ledger_of(run)
        for event in (event for step in run.steps for event in step.events):
            if isinstance(event, StoreCreated) and not (store := ledger.stores[event.rdd]).predecessor:
                for call in _storing_calls(source, event.line):
                    changes.setdefault(call, _without(source, call, ledger.store_name(store)))
    return [[change] for change in changes.values()]


def _storing_calls(source: Source, line: int) -> Iterator[ast.Call]:
    for method in STORING:
        yield from source.calls[line, method]
    yield from (call for call in source.calls[line, "cacheTable"] if call in source.alone)
    for call in source.calls[line, "sql"]:
        words = ast.unparse(call.args[0]).upper().split() if call.args else []
        if call in source.alone and words and words[0].endswith("CACHE") and "SELECT" not in words:
            yield call


def _without(source: Source, call: ast.Call, name: str) -> Change:
    assert isinstance(call.func, ast.Attribute)
    title, receiver, statement = f"Remove {name}", call.func.value, source.alone.get(call)
    if statement and (call.func.attr not in STORING or isinstance(receiver, ast.Name)):
        suggestion = Suggestion("remove", title, call.lineno, "delete", "", _end(call)[0])
        return Change(suggestion, statement, [ast.copy_location(ast.Pass(), statement)])
    line, column = _end(call.func)
    dot = source.lines[line - 1].encode().rfind(b".", 0, column - len(call.func.attr))
    paste = source.edited((line, max(dot, 0)), _end(call), "")
    return Change(
        Suggestion("remove", title, line, "replace" if paste else "delete", paste, _end(call)[0]),
        call,
        [receiver],
    )
