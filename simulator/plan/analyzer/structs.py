"""Changing the fields of a struct, which is done by building a new one."""

from collections.abc import Iterable, Sequence

from simulator.errors import AnalysisException
from simulator.functions.literals import literal
from simulator.plan.analyzer.names import DeferredExpression, split_name
from simulator.plan.analyzer.scope import Fold
from simulator.plan.expressions import Cast, Expression, Literal
from simulator.plan.types import ArrayType, DataType, StructField, StructType
from simulator.plan.unresolved import (
    UnresolvedAttribute,
    UnresolvedExtractValue,
    UnresolvedFunction,
    UnresolvedLambda,
)


def _rebuild(struct: Expression, fields: Iterable[tuple[str, Expression]], nullable: bool) -> Expression:
    built = UnresolvedFunction(
        "named_struct", tuple(p for name, value in fields for p in (literal(name), value))
    )
    if not nullable:
        return built
    return UnresolvedFunction("if", (UnresolvedFunction("isnull", (struct,)), literal(None), built))


def _field(struct: Expression, name: str) -> Expression:
    return UnresolvedExtractValue(struct, literal(name))


def update_field(struct: Expression, name: str, value: Expression | None) -> Expression:
    """`withField`, or with no value `dropFields`. Spark: UpdateFields."""
    return _update_path(struct, split_name(name), value)


def _update_path(struct: Expression, path: Sequence[str], value: Expression | None) -> Expression:
    name = path[0]

    def build(resolved: Expression, value: Expression | None = None) -> Expression:
        if not isinstance(resolved.data_type, StructType):
            message = f"Only a struct has fields to change, and {resolved.sql} is {resolved.data_type.sql}."
            raise AnalysisException("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", message, sqlstate="42K09")
        new = _update_path(_field(resolved, name), path[1:], value) if path[1:] else value
        fields = {old.lower(): (old, _field(resolved, old)) for old in resolved.data_type.fieldNames()}
        if new is None:
            fields.pop(name.lower(), None)
        else:
            fields[name.lower()] = name, new
        if not fields:
            message = "A struct must keep at least one field."
            raise AnalysisException("DATATYPE_MISMATCH.CANNOT_DROP_ALL_FIELDS", message, sqlstate="42K09")
        return _rebuild(resolved, fields.values(), resolved.nullable)

    if value is None:
        return DeferredExpression("update_fields", build, (struct,), "update_fields({}, dropfield())")
    return DeferredExpression("update_fields", build, (struct, value), "update_fields({}, WithField({}))")


def merged_by_name(
    own: DataType, left: DataType, right: DataType, fold: Fold, allow_missing: bool
) -> DataType:
    """One side's type in `unionByName`, with nested fields in the order of the left side."""
    if isinstance(own, ArrayType) and isinstance(left, ArrayType) and isinstance(right, ArrayType):
        element = merged_by_name(own.elementType, left.elementType, right.elementType, fold, allow_missing)
        return ArrayType(element, own.containsNull)
    if not (isinstance(own, StructType) and isinstance(left, StructType) and isinstance(right, StructType)):
        return own
    owns, lefts, rights = ({fold(field.name): field for field in struct} for struct in (own, left, right))
    if lefts.keys() != rights.keys() and not allow_missing:
        message = f"The structs {left.simpleString()} and {right.simpleString()} have different fields."
        raise AnalysisException("FIELD_NOT_FOUND", message, sqlstate="42704")
    fields = []
    for key in lefts | rights:
        if key in lefts and key in rights:
            types = owns[key].dataType, lefts[key].dataType, rights[key].dataType
            fields.append(
                StructField(owns[key].name, merged_by_name(*types, fold, allow_missing), owns[key].nullable)
            )
        else:
            fields.append(owns.get(key) or (lefts.get(key) or rights[key]).toNullable())
    return StructType(fields)


def conform(value: Expression, target: DataType, fold: Fold, source: DataType | None = None) -> Expression:
    """The value as another type, with struct fields matched by name where a cast goes by position."""
    source = value.data_type if source is None else source
    if source == target:
        return value
    if isinstance(source, StructType) and isinstance(target, StructType):
        old = {fold(field.name): field for field in source}
        fields = [
            (field.name, conform(_field(value, found.name), field.dataType, fold, found.dataType))
            if (found := old.get(fold(field.name)))
            else (field.name, Literal(None, field.dataType))
            for field in target
        ]
        return _rebuild(value, fields, nullable=True)
    if isinstance(source, ArrayType) and isinstance(target, ArrayType):
        element = conform(UnresolvedAttribute(("element",)), target.elementType, fold, source.elementType)
        return UnresolvedFunction("transform", (value, UnresolvedLambda(element, ("element",))))
    return Cast(value, target)
