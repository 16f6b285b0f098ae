"""Creating, dropping and using schemas."""

from typing import TYPE_CHECKING

from simulator.errors import AnalysisException
from simulator.sql.names import Name, quoted

if TYPE_CHECKING:
    from simulator.execution.session import Session


def full_name(session: Session, parts: Name | None) -> Name:
    """The catalog and the schema. None is the current one."""
    if parts is None:
        return session.catalog.namespace
    return tuple(
        part.lower() for part in (parts if len(parts) > 1 else (session.catalog.namespace[0], *parts))
    )


def existing(session: Session, parts: Name | None) -> Name:
    name = full_name(session, parts)
    session.app.catalog.check_schema(name)
    return name


def catalogs(session: Session) -> list[str]:
    return sorted({catalog for catalog, *_ in session.app.catalog.schemas})


def create(session: Session, parts: Name, if_not_exists: bool, comment: str = "") -> None:
    name, catalog = full_name(session, parts), session.app.catalog
    if len(name) != 2:
        message = f"A schema's name has one or two parts, and {quoted(name)} has {len(name)}."
        raise AnalysisException("REQUIRES_SINGLE_PART_NAMESPACE", message, sqlstate="42K05")
    if name not in catalog.schemas:
        catalog.schemas.add(name)
        catalog.schema_comments[name] = comment
    elif not if_not_exists:
        raise AnalysisException("SCHEMA_ALREADY_EXISTS", f"{quoted(name)} already exists.", sqlstate="42P06")


def create_volume(session: Session, parts: Name, if_not_exists: bool) -> None:
    """A volume is only a folder here."""
    name = (*existing(session, parts[:-1] or None), parts[-1].lower())
    folder = "/".join(("/Volumes", *name))
    if session.app.files.exists(folder) and not if_not_exists:
        raise AnalysisException("VOLUME_ALREADY_EXISTS", f"{quoted(name)} already exists.", sqlstate="42000")
    session.app.files.make_folder(folder)


def drop(session: Session, parts: Name, if_exists: bool, cascade: bool) -> None:
    catalog = session.app.catalog
    if if_exists and full_name(session, parts) not in catalog.schemas:
        return
    name = existing(session, parts)
    if name == ("spark_catalog", "default"):
        message = "The default schema cannot be dropped."
        raise AnalysisException("UNSUPPORTED_FEATURE.DROP_DATABASE", message, sqlstate="0A000")
    if catalog.names_in(name) and not cascade:
        message = f"{quoted(name)} still has tables or views."
        raise AnalysisException(
            "SCHEMA_NOT_EMPTY", message, hint="Add CASCADE to drop them too.", sqlstate="2BP01"
        )
    for table in catalog.names_in(name):
        session.catalog.drop(session.catalog.get(table))
    catalog.schemas.remove(name)


def use(session: Session, parts: Name) -> None:
    if len(parts) == 1 and parts[0].lower() in catalogs(session):
        use_catalog(session, parts[0])
    else:
        session.catalog.namespace = existing(session, parts)


def use_catalog(session: Session, name: str) -> None:
    if name.lower() not in catalogs(session):
        raise AnalysisException(
            "CATALOG_NOT_FOUND",
            f"There is no catalog `{name}`.",
            hint=f"Give it a table with --table {name}.SCHEMA.NAME=FILE.",
            sqlstate="42P08",
        )
    if name.lower() != session.catalog.namespace[0]:
        session.catalog.namespace = (name.lower(), "default")
