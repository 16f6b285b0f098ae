"""Goes through a file's Python in the order that it would run, keeping what is known of each variable.

It reports only what holds on every path, so that clean code gets no findings. A function is read once,
apart from its callers.
"""

import ast
import re
from collections.abc import Sequence

from simulator.compute.refusals import CACHE_ENVIRONMENT, is_dbfs, on_a_volume
from simulator.lint import columns
from simulator.lint.calls import CACHING, TELLTALE, Judge
from simulator.lint.report import Report
from simulator.lint.sql import HIVE_METASTORE, check_sql
from simulator.lint.values import HOLE, Column, Frame, Imported, Part, State, Text, Value
from simulator.options import Options
from simulator.script.notebooks import NOTEBOOK, OTHER_LANGUAGES

type Function = ast.FunctionDef | ast.AsyncFunctionDef

PREDEFINED = {"sc": "sparkContext", "sqlContext": "sql context"}
# With these, a path is being tested or rewritten, and not opened.
STRING_METHODS = {"startswith", "replace", "removeprefix", "lstrip", "split", "sub", "match", "find"}
PLACES = ("dbfs:/", "/dbfs/", "/mnt/", "hive_metastore", "`hive_metastore", "global_temp.")
FRAME_NAME = re.compile(r"(?i:(^|[_.])(s?df|frame|dataframe)\d*(_|$))|[a-z]D[Ff]$")


class Flow:
    def __init__(self, report: Report, options: Options, uses_spark: bool) -> None:
        self.report, self.options, self.uses_spark = report, options, uses_spark
        self.judge = Judge(report, options, State({"spark": Part("session")}))
        self.functions: dict[Function, None] = {}  # Defined in the scope that is being read.
        self.is_repeating = False

    def scope(self, body: Sequence[ast.stmt]) -> None:
        """Its functions are read last, because they see its variables as they are when called."""
        outer, self.functions = self.functions, {}
        self.block(body)
        functions, self.functions, names = self.functions, outer, self.judge.state.names
        for function in functions:
            own = {name: Frame() if isinstance(value, Frame) else value for name, value in names.items()}
            for parameter in ast.walk(function.args):
                if isinstance(parameter, ast.arg):
                    own[parameter.arg] = _parameter(parameter)
            self.judge.state = State(own)
            self.scope(function.body)

    def block(self, body: Sequence[ast.stmt]) -> bool:
        """Whether the statement after it can be reached."""
        return all([self.statement(node) for node in body])  # noqa: C419  (Dead code is read too.)

    def statement(self, node: ast.stmt) -> bool:
        match node:
            case ast.Expr(ast.Constant()):
                pass
            case ast.Expr(value):
                self.value(value)
            case ast.Assign(targets, value):
                known = self.value(value)
                for target in targets:
                    self.bind(target, known)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self.bind(target, self.value(value))
            case ast.Import() | ast.ImportFrom():
                self.imports(node)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                for part in (*node.decorator_list, *node.args.defaults):
                    self.value(part)
                self.functions[node] = self.judge.state.names[node.name] = None
            case ast.If(test, body, orelse):
                self.value(test)
                return self.branches([body, orelse])
            case ast.For() | ast.AsyncFor() | ast.While():
                self.loop(node)
            case ast.Try() | ast.TryStar():
                return self.attempt(node)
            case ast.Match(subject, cases):
                self.value(subject)
                return self.branches([*(case.body for case in cases), []])
            case ast.With(items, body) | ast.AsyncWith(items, body):
                for item in items:
                    self.value(item.context_expr)
                    self.bind(item.optional_vars, None)
                return self.block(body)
            case ast.ClassDef(body=body):
                self.block(body)
            case ast.Return(value):
                self.judge.use(self.value(value) if value else None, node)
                return False
            case _:
                self.children(node)
                if isinstance(node, ast.AugAssign):
                    self.bind(node.target, None)
                return not isinstance(node, ast.Raise | ast.Break | ast.Continue)
        return True

    def branches(self, bodies: Sequence[Sequence[ast.stmt]]) -> bool:
        before, after = self.judge.state, None
        for body in bodies:
            self.judge.state = before.copy()
            if self.block(body):
                after = after.join(self.judge.state) if after else self.judge.state
        self.judge.state = after or before
        return after is not None

    def loop(self, node: ast.For | ast.AsyncFor | ast.While) -> None:
        self.value(node.test if isinstance(node, ast.While) else node.iter)
        target, before = None if isinstance(node, ast.While) else node.target, self.judge.state.copy()
        self.bind(target, None)
        # A second round may read what the first one released.
        if self.block(node.body) and self.judge.state.released != before.released and not self.is_repeating:
            self.is_repeating = True
            self.bind(target, None)
            self.block(node.body)
            self.is_repeating = False
        self.judge.state = before.join(self.judge.state)
        self.block(node.orelse)

    def attempt(self, node: ast.Try | ast.TryStar) -> bool:
        # One statement with a fallback is how code asks which compute it is on.
        is_probe = (
            len(node.body) == 1 and any(map(_recovers, node.handlers)) and not hasattr(node.body[0], "body")
        )
        muted, self.report.muted = self.report.muted, self.report.muted or is_probe
        before = self.judge.state.copy()
        goes_on = self.block(node.body)
        self.report.muted = muted
        if node.handlers:
            after, self.judge.state = self.judge.state, before.join(self.judge.state)
            recovered = self.branches([handler.body for handler in node.handlers])
            goes_on = goes_on or recovered
            self.judge.state = after.join(self.judge.state) if recovered else after
        self.block(node.orelse)
        returned = next((self.known(each.value) for each in node.body if isinstance(each, ast.Return)), None)
        goes_on = self.block(node.finalbody) and goes_on
        self.judge.use(returned, node.body[-1])
        return goes_on

    def imports(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            full = f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
            name = alias.asname or alias.name.partition(".")[0]
            if full.startswith("databricks.sdk.runtime."):  # The names that a notebook has.
                continue
            is_package = isinstance(node, ast.Import) and not alias.asname
            is_session = name == "spark" and isinstance(node, ast.ImportFrom)
            self.judge.state.names[name] = (
                Part("session") if is_session else Imported(name if is_package else full)
            )
            if full.startswith("pyspark.pipelines") and self.options.environment < CACHE_ENVIRONMENT:
                self.report.add("pipelines import", node)

    def bind(self, target: ast.expr | None, value: Value) -> None:
        if name := _variable(target):
            is_session = value is None and name == "spark"
            self.judge.state.names[name] = Part("session") if is_session else value
        elif isinstance(target, ast.Tuple | ast.List):
            for element in target.elts:
                self.bind(element, None)

    def known(self, node: ast.expr | None) -> Value:
        return self.judge.state.names.get(_variable(node) or "")

    def children(self, node: ast.AST) -> list[Value]:
        values: list[Value] = []
        for child in ast.iter_child_nodes(node):
            values += [self.value(child)] if isinstance(child, ast.expr) else self.children(child)
        return values

    def value(self, node: ast.expr, next_call: ast.Call | None = None) -> Value:
        names = self.judge.state.names
        match node:
            case ast.Name(name):
                if name in PREDEFINED:
                    return self.predefined(node, next_call)
                return names.get(name)
            case ast.Constant(text):
                return self.text(text, node) if isinstance(text, str) else None
            case ast.Call():
                return self.call(node)
            case ast.Attribute(on):
                return self.known(node) or self.judge.attribute(self.value(on), node, next_call)
            case ast.JoinedStr(parts):
                pieces = [p.value if isinstance(p, ast.Constant) else self.children(p)[0] for p in parts]
                texts = (p if isinstance(p, str) else p.text if isinstance(p, Text) else HOLE for p in pieces)
                whole = Text("".join(texts), node)
                return self.text(whole.text, node) if pieces and isinstance(pieces[0], str) else whole
            case ast.Subscript(on, index):
                frame, key = self.value(on), self.value(index)
                return (
                    Column(((frame, node, key.text),))
                    if isinstance(frame, Frame) and isinstance(key, Text)
                    else None
                )
            case ast.NamedExpr(target, value):
                self.bind(target, known := self.value(value))
                return known
            case ast.Lambda() | ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                outer = dict(names)
                for part in ast.walk(node):
                    if isinstance(part, ast.arg) or (
                        isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)
                    ):
                        names[part.arg if isinstance(part, ast.arg) else part.id] = None
                self.children(node)
                self.judge.state.names = outer
                return None
            case ast.Compare(left, _, others):
                operands = [
                    self.value(each) for each in (left, *others) if not isinstance(each, ast.Constant)
                ]
            case _:
                operands = self.children(node)
        if (
            isinstance(node, ast.BinOp)
            and isinstance(first := operands[0], Text)
            and not isinstance(operands[1], Column)
        ):
            return Text(
                first.text + (operands[1].text if isinstance(operands[1], Text) else HOLE), first.node
            )
        if not any(isinstance(operand, Column) for operand in operands):
            return None
        if isinstance(node, ast.BinOp | ast.Compare):
            return columns.unnamed(node, f"({ast.unparse(node)})", operands)
        return Column(columns.owners_of(operands))

    def predefined(self, node: ast.Name, next_call: ast.Call | None) -> Value:
        part = Part("context" if node.id == "sc" else "sql context")
        value = self.judge.state.names.get(node.id, part)
        if value == part:
            self.report.add_call(PREDEFINED[node.id], node, next_call, node)
        return value

    def text(self, text: str, node: ast.expr) -> Text:
        if text.startswith(PLACES):
            shown = text.replace(HOLE, "…")
            if is_dbfs(text) and (self.uses_spark or "dbfs" in text[:5]):
                self.report.add("dbfs", node, shown, f'"{on_a_volume(shown)}"')
            elif re.fullmatch(HIVE_METASTORE, text):
                self.report.add("hive metastore", node, shown)
            elif text.startswith("global_temp."):
                self.report.add("global temp view", node)
        return Text(text, node)

    def call(self, node: ast.Call) -> Value:
        func = node.func
        if not isinstance(func, ast.Attribute):
            called = self.value(func)
            return self.judge.function(called, node, self.arguments(node))
        if isinstance(func.value, ast.Name) and func.value.id == NOTEBOOK:
            return self.cell(func.attr, node)
        on = self.value(func.value, node)
        if on is None and self.is_frame(func):
            self.bind(func.value, on := Frame())
        if isinstance(on, Imported):
            return self.judge.function(self.judge.attribute(on, func, None), node, self.arguments(node))
        return self.judge.method(on, func, node, self.arguments(node))

    def arguments(self, call: ast.Call) -> list[Value]:
        given = [*call.args, *(keyword.value for keyword in call.keywords)]
        if isinstance(call.func, ast.Attribute) and call.func.attr in STRING_METHODS:
            given = [each for each in given if not isinstance(each, ast.Constant | ast.Tuple)]
        return [self.value(each) for each in given]

    def is_frame(self, func: ast.Attribute) -> bool:
        """Whether something unknown is a DataFrame, by what is called on it."""
        if func.attr in TELLTALE:
            return True
        name = _variable(func.value) or ""
        if name == "self" or not self.uses_spark:
            return False
        return func.attr in CACHING or (
            func.attr in ("checkpoint", "toJSON") and bool(FRAME_NAME.search(name))
        )

    def cell(self, kind: str, call: ast.Call) -> Value:
        """What `notebooks` made of a cell that is not plain Python."""
        match kind, call.args:
            case "sql", [ast.Constant(str(text))]:
                call.end_lineno = call.lineno + text.count("\n")
                check_sql(Text(text, call), self.report)
            case "other_language", [ast.Constant(language)] if language in OTHER_LANGUAGES:
                self.report.add("other language", call, str(language).title(), word="%")
            case "not_run", [ast.Constant(str(text))] if text.startswith("%fs"):
                for path in filter(is_dbfs, text.split()):
                    self.report.add("dbfs", call, path, on_a_volume(path), path)
            case "echo", [value]:
                return self.value(value)
        return None


def _variable(node: ast.expr | None) -> str | None:
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute(ast.Name("self"), name):
            return f"self.{name}"
    return None


def _parameter(parameter: ast.arg) -> Value:
    kind = ast.unparse(parameter.annotation) if parameter.annotation else ""
    if "SparkSession" in kind or parameter.arg in ("spark", "spark_session"):
        return Part("session")
    if "SparkContext" in kind:
        return Part("context")
    return Frame() if re.fullmatch(r"'?(pyspark\.sql\.)?DataFrame'?", kind) else None


def _recovers(handler: ast.ExceptHandler) -> bool:
    caught = ast.unparse(handler.type) if handler.type else "Exception"
    is_wide = re.search(r"\bException|PySpark|AnalysisException|AttributeError|NotImplementedError", caught)
    return bool(is_wide) and not any(isinstance(node, ast.Raise) for node in ast.walk(handler))
