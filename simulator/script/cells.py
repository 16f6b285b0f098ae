"""What runs a notebook's cells, where they are not plain Python."""

import re
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from simulator.errors import NotSimulated, UsageError
from simulator.script.targets import load_target
from simulator.trace.model import Notice

DISPLAYED_ROWS = 1000


def display(value: Any = None, *_: object, **__: object) -> None:
    """A DataFrame as a table, and anything else as Python prints it."""
    if hasattr(type(value), "printSchema"):
        value.show(DISPLAYED_ROWS, truncate=False)
    else:
        print(value)


def widget_values(words: Sequence[str]) -> dict[str, str]:
    pairs = (word.partition("=") for word in words)
    return {name.lstrip("$-"): value for name, equals, value in pairs if equals}


class Notebook:
    """A script's `__notebook__`. It needs only PySpark's public API, so it also serves real Spark."""

    def __init__(
        self,
        spark: Any,
        scope: dict[str, Any],
        path: Path,
        notice: Callable[[Notice], None],
        argv: Sequence[str],
        on_substitution: Callable[[str], None] = lambda reference: None,
    ) -> None:
        self.spark, self.scope, self.notice = spark, scope, notice
        self.running = [path]  # The script, then each notebook in the chain of `%run`s.
        self.widgets, self.on_substitution = widget_values(argv), on_substitution
        self.mentioned: set[str] = set()  # The widgets that the script has defined or read.

    def sql(self, text: str) -> None:
        markers = {name: value for name, value in self.widgets.items() if f":{name}" in text}
        self.mentioned.update(markers)
        text = re.sub(r"\$\{(\w+)\}", self.substitute, text)
        result = self.scope["_sqldf"] = self.spark.sql(text, args=markers or None)
        if result.columns:
            display(result)

    def substitute(self, reference: re.Match[str]) -> str:
        """`${name}` is the older way to read a widget. Any other name is left for Spark."""
        if reference[1] not in self.widgets:
            return reference[0]
        self.on_substitution(reference[0])
        self.mentioned.add(reference[1])
        return self.widgets[reference[1]]

    def echo(self, value: object) -> None:
        """A cell shows the value of its last expression."""
        if value is not None:
            print(repr(value))

    def not_run(self, text: str) -> None:
        first_line = text.partition("\n")[0]
        self.notice(Notice("not run", f"`{first_line}` is outside what cachelab simulates."))

    def other_language(self, language: str) -> None:
        raise NotSimulated(f"a %{language} cell", "Rewrite it in Python or SQL.")

    def run(self, text: str) -> None:
        """`%run ./other $name="value"`: its statements run here, with this notebook's variables."""
        try:
            name, *widgets = shlex.split(text)
        except ValueError:
            raise NotSimulated(f"`%run {text}`", "Give it one path.") from None
        base = self.running[-1].parent / name
        found = [
            path for suffix in ("", ".py", ".ipynb", ".sql") if (path := Path(f"{base}{suffix}")).is_file()
        ]
        if not found:
            raise NotSimulated(f"`%run {name}`, which is not here", f"Export that notebook to {base}.py.")
        if found[0].resolve() in map(Path.resolve, self.running):
            raise RecursionError(f"`%run {name}` runs a notebook that is already running.")
        try:
            script = load_target(str(found[0]))
        except UsageError as error:
            raise SyntaxError(str(error)) from None
        self.widgets |= widget_values(widgets)
        self.running.append(script.path)
        try:
            for statement in script.statements:
                exec(statement.code, self.scope)
        finally:
            self.running.pop()
