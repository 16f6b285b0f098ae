"""Judges each attribute and call, given what is known of the object that it is on."""

import ast
import re
from collections.abc import Sequence

from simulator.compute.refusals import NEED_A_PIPELINE, SETTABLE, why_no_cache
from simulator.lint import columns
from simulator.lint.report import Node, Report
from simulator.lint.sql import bad_names_in_query, check_sql
from simulator.lint.values import HOLE, Column, Frame, Imported, Part, State, StreamWriter, Text, Value
from simulator.options import Options

JVM = {"_jvm", "_jsc", "_jdf", "_jsparkSession", "_jc", "_sc", "_gateway", "_jconf", "_jrdd"}
CACHING = {"cache", "persist", "unpersist"}
CATALOG_CACHING = {"cacheTable", "uncacheTable", "clearCache", "isCached", "refreshTable", "refreshByPath"}
GLOBAL_VIEWS = {"createGlobalTempView", "createOrReplaceGlobalTempView"}
ACTIONS = {
    "count", "collect", "show", "display", "take", "head", "first", "tail", "isEmpty", "toPandas", "toArrow",
    "toLocalIterator", "foreach", "foreachPartition", "explain", "writeTo", "approxQuantile", "corr", "cov",
}  # fmt: skip
# Only a Spark DataFrame has these.
TELLTALE = {
    "withColumn", "withColumns", "withColumnRenamed", "groupBy", "selectExpr", "orderBy", "dropDuplicates",
    "unionByName", "crossJoin", "localCheckpoint", "unpersist", "createOrReplaceTempView", "repartition",
    "toDF",
}  # fmt: skip
NOT_COLUMNS = {"columns", "schema", "dtypes", "is_cached", "storageLevel", "isStreaming", "na", "stat"}
SESSION_PARTS = {
    "conf": Part("conf"),
    "catalog": Part("catalog"),
    "read": Part("reader"),
    "readStream": Part("reader"),
}


class Judge:
    def __init__(self, report: Report, options: Options, state: State) -> None:
        self.report, self.state = report, state
        self.no_cache = why_no_cache(options.environment, options.cache_preview)

    def use(self, frame: Value, node: Node) -> None:
        """A query runs on it here."""
        for snapshot in frame.snapshots if isinstance(frame, Frame) else ():
            if line := self.state.released.get(snapshot):
                self.report.add("use after unpersist", node, f" on line {line}")

    def attribute(self, on: Value, node: ast.Attribute, next_call: ast.Call | None) -> Value:
        """`next_call` is a method that is called on the attribute, as in `df.rdd.map(...)`."""
        name = node.attr
        if isinstance(on, Imported):
            return self._imported(Imported(f"{on.name}.{name}"), node)
        if name == "sparkContext":
            self.report.add_call("sparkContext", node, next_call, node)
        elif name in JVM and not (_is_self(node.value) or on == Part("context")):
            self.report.add("jvm", node, name)
        elif name == "rdd" and not _is_self(node.value):
            self.report.add_call("rdd", node, next_call, node.value)
        elif name == "writeStream":
            return StreamWriter()
        elif name == "sparkSession" or (on is None and name in ("spark", "_spark")):
            return Part("session")
        elif on == Part("session"):
            return SESSION_PARTS.get(name)
        elif isinstance(on, Frame) and name == "write":
            self.use(on, node)
        elif isinstance(on, Frame) and name not in NOT_COLUMNS:
            return Column(((on, node, name),))
        return Part("context") if name == "sparkContext" else None

    def _imported(self, value: Imported, node: Node) -> Value:
        module, _, name = value.name.rpartition(".")
        if module == "pyspark.pipelines" and name in NEED_A_PIPELINE:
            self.report.add("needs pipeline", node, f"dp.{name}")
        return Part("builder") if value.name.endswith("Session.builder") else value

    def function(self, called: Value, call: ast.Call, arguments: Sequence[Value]) -> Value:
        if not isinstance(called, Imported):
            if isinstance(call.func, ast.Name) and call.func.id not in ("print", "type", "isinstance", "id"):
                for argument in arguments:
                    self.use(argument, call)
            for argument in arguments:
                if isinstance(argument, StreamWriter):  # It may be set up in there.
                    argument.has_trigger = argument.has_checkpoint = True
            return None
        module, _, name = called.name.rpartition(".")
        if not module.startswith(("pyspark", "databricks")):
            return None
        if module.endswith("sql.functions"):
            return (
                arguments[0]
                if name == "broadcast" and arguments
                else columns.function_column(name, call, arguments)
            )
        if name in ("SparkContext", "StreamingContext") or module.endswith(".SparkContext"):
            self.report.add("new context", call)
            return Part("context")
        if name in ("SQLContext", "HiveContext") or module.endswith(".SQLContext"):
            self.report.add("sql context", call)
            return Part("sql context")
        if module == "pyspark.pipelines":
            for keyword in call.keywords:
                is_off = isinstance(keyword.value, ast.Constant) and not keyword.value.value
                if keyword.arg in ("private", "replace_using") and not is_off:
                    self.report.add("needs pipeline", keyword.value, ast.unparse(keyword))
            if isinstance(call.func, ast.Name):
                self._imported(called, call)
        return Part("session") if name in ("getActiveSession", "active") else None

    def method(self, on: Value, func: ast.Attribute, call: ast.Call, arguments: Sequence[Value]) -> Value:
        name, first = func.attr, arguments[0] if arguments else None
        if name in GLOBAL_VIEWS:
            self.report.add_call("global temp view", func, call, func.value)
        elif name in CATALOG_CACHING and on == Part("catalog"):
            self.report.add_call("sql cache", func, call, func.value, f"spark.catalog.{name}")
        elif name == "trigger" or isinstance(on, StreamWriter):
            return self._stream(on, func, call, first)
        elif isinstance(on, Frame):
            return self._on_frame(on, func, call, arguments)
        elif isinstance(on, Column):
            return columns.method_column(on, name, arguments)
        elif isinstance(on, Text) and name in ("format", "strip"):
            return Text(
                re.sub(r"\{\{|\}\}|\{[^{}]*\}", _filled, on.text) if name == "format" else on.text, on.node
            )
        elif isinstance(on, Part):
            return self._on_part(on, func, call, first)
        return None

    def _on_part(self, on: Part, func: ast.Attribute, call: ast.Call, first: Value) -> Value:
        name = func.attr
        if name == "sql" and isinstance(first, Text):
            check_sql(first, self.report)
        match on.kind:
            case "builder":
                return Part("session") if name in ("getOrCreate", "create") else on
            case "conf" if isinstance(first, Text) and name in ("set", "get", "unset"):
                if first.text not in SETTABLE and HOLE not in first.text:
                    self.report.add_call("conf", call, call, func.value, first.text)
            case "reader" if name in ("format", "option", "options", "schema"):
                return on
            case "session" if name == "newSession":
                return on
            case "session" | "reader" | "sql context" if name != "stop":
                text = first.text if isinstance(first, Text) and name in ("sql", "table") else ""
                read = re.findall(r"(?i)\b(?:FROM|JOIN)\s+(\w+)(?![\w.])", text) if name == "sql" else [text]
                frame = Frame.of(*filter(None, (self.state.views.get(view.lower()) for view in read)))
                frame.bad_names = tuple(bad_names_in_query(text))
                if name == "sql" and not re.match(r"(?i)[\s(]*(SELECT|WITH)", text):
                    self.use(frame, call)
                return frame
        return None

    def _stream(self, on: Value, func: ast.Attribute, call: ast.Call, first: Value) -> Value:
        given = {keyword.arg and keyword.arg.lower() for keyword in call.keywords}
        if func.attr == "trigger":
            for keyword in call.keywords:
                if keyword.arg in ("processingTime", "continuous", "realTime"):
                    self.report.add_call("endless trigger", func, call, func.value, ast.unparse(keyword))
        if not isinstance(on, StreamWriter):
            return None
        on.has_trigger |= func.attr == "trigger"
        is_checkpoint = not isinstance(first, Text) or first.text.lower() == "checkpointlocation"
        on.has_checkpoint |= (func.attr == "option" and is_checkpoint) or bool(
            given & {None, "checkpointlocation"}
        )
        if func.attr not in ("start", "toTable", "table"):
            return on
        if not on.has_trigger:
            paste = f".trigger(availableNow=True).{func.attr}(...)"
            self.report.add("endless trigger", func, "that a stream has by default", paste)
        if not on.has_checkpoint:
            self.report.add("temporary checkpoint location", func)
        return None

    def _on_frame(self, on: Frame, func: ast.Attribute, call: ast.Call, arguments: Sequence[Value]) -> Value:
        name = func.attr
        if name in CACHING:
            self._caching(on, func)
            return on
        if (
            name in ("createOrReplaceTempView", "createTempView")
            and arguments
            and isinstance(arguments[0], Text)
        ):
            self.state.views[arguments[0].text.lower()] = Frame.of(on)
        elif name in ("checkpoint", "toJSON"):
            self.report.add_call("rdd" if name == "toJSON" else name, func, call, func.value)
        if (name in ACTIONS and not on.grouping) or name == "localCheckpoint":
            self.use(on, func)
            if name in ACTIONS:
                return None
        if name == "transform":
            return Frame()
        result = Frame.of(on, *(each for each in arguments if isinstance(each, Frame)))
        # An input that the linter does not know could be the ancestor itself.
        if not (name in ("join", "crossJoin") and arguments[:1] == [None]) and name != "drop":
            for owner, node, column in columns.owners_of(arguments):
                if owner in result.hidden:
                    self.report.add("ancestor column", node, f"`{ast.unparse(node)}`", f'F.col("{column}")')
        result.bad_names = columns.names_after(on, name, call, arguments)
        result.grouping = "pivoted" if name == "pivot" else "grouped" if name in columns.GROUPING else None
        if name == "localCheckpoint":
            result.cut()
        return result

    def _caching(self, frame: Frame, func: ast.Attribute) -> None:
        if self.no_cache:
            self.report.add(self.no_cache, func)
        elif func.attr == "unpersist":
            if frame in frame.snapshots:
                self.state.released.setdefault(frame, func.end_lineno or func.lineno)
        else:
            self.use(frame, func)
            if frame.bad_names:
                names = ", ".join(f"`{bad.name.replace(HOLE, '…')}`" for bad in frame.bad_names)
                paste = ", ".join(bad.replacement for bad in frame.bad_names if bad.replacement)
                self.report.add("uncacheable schema", func, f"a snapshot cannot store {names}", paste or None)
            elif frame not in frame.snapshots:
                frame.cut()
                frame.snapshots = frozenset([frame])


def _is_self(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) and node.id in ("self", "cls")


def _filled(field: re.Match[str]) -> str:
    return field[0][0] if field[0] in ("{{", "}}") else HOLE
