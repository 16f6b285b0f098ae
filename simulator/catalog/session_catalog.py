"""What names mean in one session: its temporary views and tables, then the shared catalog."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from simulator.catalog.catalog import WAREHOUSE, StoredView, Table
from simulator.catalog.formats import FORMATS
from simulator.catalog.reading import as_plan, relation_of_paths, relation_of_table
from simulator.catalog.relation import FileRelation
from simulator.catalog.store import resolve
from simulator.errors import AnalysisException, TempTableAlreadyExistsException
from simulator.plan.expressions import Alias, Cast, Expression
from simulator.plan.logical import Filter, LogicalPlan, Project, SubqueryAlias, View
from simulator.plan.unresolved import AnalysisBarrier
from simulator.sql.names import Name, quoted

if TYPE_CHECKING:
    from simulator.execution.session import Session

GLOBAL_TEMP = "global_temp"


class SessionCatalog:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.namespace: Name = (session.compute.default_catalog, "default")  # The current catalog and schema.
        self.temporary: dict[str, Table | StoredView] = {}  # By lower-case name.
        # Spark keeps a table's file list, so files added from outside stay unseen until REFRESH TABLE.
        self._relations: dict[Table, FileRelation] = {}
        self._expanding: list[StoredView] = []

    def qualify(self, parts: Sequence[str]) -> Name:
        """The full name of a table in the shared catalog. A path, as in delta.`/data`, stays as it is."""
        if len(parts) == 2 and "/" in parts[1]:
            return tuple(parts)
        return (*self.namespace[: max(0, 3 - len(parts))], *(part.lower() for part in parts))

    def default_format(self, name: Name) -> str:
        """Outside Spark's own catalog, as in Unity Catalog, a table is Delta."""
        return self.session.compute.default_format if name[0] == "spark_catalog" else "delta"

    def find(self, parts: Sequence[str]) -> Table | StoredView | None:
        catalog = self.session.app.catalog
        match [part.lower() for part in parts]:
            case [name] if name in self.temporary:
                return self.temporary[name]
            case [schema, name] if schema == GLOBAL_TEMP:
                return catalog.global_views.get(name)
            case ["delta", path] if "/" in path:
                self.session.compute.check_path(parts[1])
                log = catalog.delta_log(resolve(parts[1]))
                return (
                    Table(tuple(parts), "delta", log.location, log.latest().schema, log=log)
                    if log.exists
                    else None
                )
        return catalog.get(self.qualify(parts))

    def get(self, parts: Sequence[str]) -> Table | StoredView:
        found = self.find(parts)
        if found is None:
            raise AnalysisException(
                "TABLE_OR_VIEW_NOT_FOUND",
                f"The table or view {quoted(parts)} cannot be found.",
                hint=self._hint_for_missing(parts),
                sqlstate="42P01",
            )
        return found

    def _hint_for_missing(self, parts: Sequence[str]) -> str:
        from difflib import get_close_matches

        beside = [name[-1] for name in self.session.app.catalog.names_in(self.qualify(parts)[:-1])]
        close = get_close_matches(parts[-1].lower(), [*beside, *self.temporary], n=1, cutoff=0.8)
        guess = f"Did you mean `{close[0]}`? " if close and close[0] != parts[-1].lower() else ""
        return f"{guess}If the job expects it to exist, supply it with --table {'.'.join(parts)}=FILE."

    def table(self, parts: Sequence[str]) -> Table:
        found = self.get(parts)
        if not isinstance(found, Table):
            message = f"{quoted(parts)} is a view, and this needs a table."
            raise AnalysisException("EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE", message, sqlstate="42809")
        return found

    def lookup_relation(self, parts: Sequence[str], options: Mapping[str, str] | None = None) -> LogicalPlan:
        """The analyzed plan of a table or view. The options, in lower case, may hold `versionasof`."""
        if len(parts) == 2 and parts[0].lower() in FORMATS and not self.find(parts):
            return as_plan(relation_of_paths(self.session, parts[0].lower(), [parts[1]], None, options or {}))
        found = self.get(parts)
        if isinstance(found, StoredView):
            return self.view_plan(found)
        return self.table_plan(found, self.relation(found, options))

    def relation(self, table: Table, options: Mapping[str, str] | None = None) -> FileRelation:
        if table.log or options:
            return relation_of_table(self.session, table, options or {})
        if table not in self._relations:
            self._relations[table] = relation_of_table(self.session, table, {})
        return self._relations[table]

    def table_plan(self, table: Table, relation: FileRelation) -> LogicalPlan:
        """The table as a reader may see it: through its row filter and its column masks."""
        scan = as_plan(relation)
        if not (table.row_filter or table.masks):
            return SubqueryAlias(table.name, scan)
        plan: LogicalPlan = AnalysisBarrier(scan)
        if table.row_filter:
            plan = Filter(table.row_filter, plan)
        if table.masks:
            settings = self.session.conf.settings
            columns = [
                Alias.new(Cast(mask, c.data_type, settings), c.name)
                if (mask := table.masks.get(c.name.lower()))
                else c
                for c in scan.output
            ]
            plan = Project(tuple(columns), plan)
        return SubqueryAlias(table.name, self.session.analyze(plan))

    def view_plan(self, view: StoredView) -> LogicalPlan:
        if any(view is outer for outer in self._expanding):
            message = f"The view {quoted(view.name)} is defined in terms of itself."
            raise AnalysisException("RECURSIVE_VIEW", message, sqlstate="42K0H")
        current, self.namespace = self.namespace, view.namespace or self.namespace
        self._expanding.append(view)
        try:
            return SubqueryAlias(view.name, View(view.name, self.session.analyze(view.plan)))
        finally:
            self.namespace = current
            self._expanding.pop()

    def create_temp_view(
        self, name: str, plan: LogicalPlan, *, replace: bool, is_global: bool = False
    ) -> None:
        """Put an `AnalysisBarrier` around a plan that is analyzed already."""
        if is_global:
            self.session.compute.require("global temp view")
        parts = (GLOBAL_TEMP, name.lower()) if is_global else (name.lower(),)
        old = (self.session.app.catalog.global_views if is_global else self.temporary).get(parts[-1])
        if old and not replace:
            raise TempTableAlreadyExistsException(
                "TEMP_TABLE_OR_VIEW_ALREADY_EXISTS",
                f"There is a temporary view `{name}` already.",
                hint="Replace it with createOrReplaceTempView, or choose another name.",
                sqlstate="42P07",
            )
        view = StoredView(parts, plan, self.namespace)
        # Replacing a view by the same query keeps its cache.
        if old and (
            (before := self._plan_if_valid(old)) is None
            or before.canonical is not self.view_plan(view).canonical
        ):
            self.drop(old)
        self.put(view)

    def put(self, entry: Table | StoredView) -> None:
        """Its name says where it belongs."""
        if len(entry.name) == 1:
            self.temporary[entry.name[0]] = entry
        elif len(entry.name) == 2 and isinstance(entry, StoredView):
            self.session.app.catalog.global_views[entry.name[1]] = entry
        else:
            self.session.app.catalog.put(entry)

    def drop(self, entry: Table | StoredView, *, uncache: bool = True) -> None:
        """Remove a table or view, with its caches and, if the table is managed, its files."""
        app = self.session.app
        if uncache and (plan := self._plan_if_valid(entry)):
            self.session.compute.on_drop(plan, is_view=isinstance(entry, StoredView) and len(entry.name) < 3)
        if len(entry.name) == 1:
            del self.temporary[entry.name[0]]
        elif len(entry.name) == 2:
            app.catalog.global_views.pop(entry.name[1], None)
        else:
            app.catalog.remove(entry.name)
        if isinstance(entry, Table) and entry.managed:
            app.files.delete(entry.location)

    def rename(self, table: Table, name: Name) -> None:
        """A managed table's files move with it, so that its old name is free again."""
        app = self.session.app
        app.catalog.check_schema(name[:-1])
        app.catalog.remove(table.name)
        self._relations.pop(table, None)
        if table.managed:
            app.files.move(table.location, location := "/".join([WAREHOUSE, *name]))
            table.location, table.log = location, table.log and app.catalog.delta_log(location)
        table.name = name
        app.catalog.put(table)

    def refresh_table(self, table: Table) -> None:
        """List the table's files again, for the DataFrames that read it already as well as for new ones."""
        if relation := self._relations.pop(table, None):
            relation.refresh()

    def restrict(
        self, parts: Sequence[str], rows: Expression | None, masks: Mapping[str, Expression]
    ) -> None:
        """Add a row filter or column masks. One that does not fit the table raises, and changes nothing."""
        table = self.table(parts)
        for column in masks:
            if column.lower() not in (name.lower() for name in table.schema.names):
                message = f"{table.full_name} has no column `{column}` to mask."
                raise AnalysisException("COLUMN_NOT_FOUND", message, sqlstate="42703")
        before = table.row_filter, table.masks
        table.row_filter = rows or table.row_filter
        table.masks = table.masks | {column.lower(): mask for column, mask in masks.items()}
        try:
            self.lookup_relation(parts)
        except AnalysisException:
            table.row_filter, table.masks = before
            raise

    def _plan_if_valid(self, entry: Table | StoredView) -> LogicalPlan | None:
        """A view can outlive its tables, and a table its files."""
        try:
            if isinstance(entry, StoredView):
                return self.view_plan(entry)
            return SubqueryAlias(entry.name, as_plan(self.relation(entry)))
        except AnalysisException:
            return None
