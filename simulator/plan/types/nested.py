"""Arrays, maps and structs. A schema is a struct."""

import re
from collections.abc import Hashable, Iterator
from typing import Any, Self

from simulator.errors import PySparkIndexError, PySparkKeyError, PySparkTypeError, PySparkValueError
from simulator.plan.types.atomic import DataType


class ArrayType(DataType):
    def __init__(self, elementType: DataType, containsNull: bool = True) -> None:
        self.elementType, self.containsNull = _checked(elementType), containsNull
        self.default_size = elementType.default_size

    def parameters(self) -> tuple[Hashable, ...]:
        return self.elementType, self.containsNull

    def simpleString(self) -> str:
        return f"array<{self.elementType.simpleString()}>"

    def jsonValue(self) -> Any:
        return {
            "type": "array",
            "elementType": self.elementType.jsonValue(),
            "containsNull": self.containsNull,
        }

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> ArrayType:
        return cls(from_json_value(json["elementType"]), json["containsNull"])

    @property
    def sql(self) -> str:
        return f"ARRAY<{self.elementType.sql}>"

    def toNullable(self) -> Self:
        return type(self)(self.elementType.toNullable())

    def parts(self) -> list[tuple[str, DataType, str]]:
        return [("element", self.elementType, _note("containsNull", self.containsNull))]


class MapType(DataType):
    def __init__(self, keyType: DataType, valueType: DataType, valueContainsNull: bool = True) -> None:
        self.keyType, self.valueType = _checked(keyType), _checked(valueType)
        self.valueContainsNull = valueContainsNull
        self.default_size = keyType.default_size + valueType.default_size

    def parameters(self) -> tuple[Hashable, ...]:
        return self.keyType, self.valueType, self.valueContainsNull

    def simpleString(self) -> str:
        return f"map<{self.keyType.simpleString()},{self.valueType.simpleString()}>"

    def jsonValue(self) -> Any:
        inner = {"keyType": self.keyType.jsonValue(), "valueType": self.valueType.jsonValue()}
        return {"type": "map", **inner, "valueContainsNull": self.valueContainsNull}

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> MapType:
        key, value = from_json_value(json["keyType"]), from_json_value(json["valueType"])
        return cls(key, value, json["valueContainsNull"])

    @property
    def sql(self) -> str:
        return f"MAP<{self.keyType.sql}, {self.valueType.sql}>"

    def toNullable(self) -> Self:
        return type(self)(self.keyType.toNullable(), self.valueType.toNullable())

    def parts(self) -> list[tuple[str, DataType, str]]:
        note = _note("valueContainsNull", self.valueContainsNull)
        return [("key", self.keyType, ""), ("value", self.valueType, note)]


class StructField(DataType):
    def __init__(
        self, name: str, dataType: DataType, nullable: bool = True, metadata: dict[str, Any] | None = None
    ) -> None:
        self.name, self.dataType, self.nullable = name, _checked(dataType), nullable
        self.metadata = metadata or {}

    def parameters(self) -> tuple[Hashable, ...]:
        return self.name, self.dataType, self.nullable

    def simpleString(self) -> str:
        return f"{self.name}:{self.dataType.simpleString()}"

    def jsonValue(self) -> Any:
        data_type = self.dataType.jsonValue()
        return {"name": self.name, "type": data_type, "nullable": self.nullable, "metadata": self.metadata}

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> StructField:
        return cls(
            json["name"], from_json_value(json["type"]), json.get("nullable", True), json.get("metadata")
        )

    def declaration(self, separator: str) -> str:
        name = (
            self.name
            if re.fullmatch(r"[A-Za-z_]\w*", self.name, re.A)
            else f"`{self.name.replace('`', '``')}`"
        )
        return f"{name}{separator}{self.dataType.sql}{'' if self.nullable else ' NOT NULL'}"

    def toNullable(self) -> Self:
        return type(self)(self.name, self.dataType.toNullable(), True, self.metadata)


class StructType(DataType):
    def __init__(self, fields: list[StructField] | None = None) -> None:
        self.fields: list[StructField] = []
        self.names: list[str] = []
        self.default_size = 0
        for field in fields or ():
            self.add(field)

    def add(
        self,
        field: str | StructField,
        data_type: str | DataType | None = None,
        nullable: bool = True,
        metadata: dict[str, Any] | None = None,
    ) -> StructType:
        if not isinstance(field, StructField):
            if data_type is None:
                raise PySparkValueError("ARGUMENT_REQUIRED", f"The field {field!r} needs a data type.")
            field = StructField(field, from_json_value(data_type), nullable, metadata)
        self.fields.append(field)
        self.names.append(field.name)
        self.default_size += field.dataType.default_size
        return self

    def __iter__(self) -> Iterator[StructField]:
        return iter(self.fields)

    def __len__(self) -> int:
        return len(self.fields)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return StructType(self.fields[key])
        if isinstance(key, str):
            if key not in self.names:
                raise PySparkKeyError("KEY_NOT_EXISTS", f"The schema has no field `{key}`.")
            return self.fields[self.names.index(key)]
        if not -len(self) <= key < len(self):
            raise PySparkIndexError("INDEX_OUT_OF_RANGE", f"The schema has no field number {key}.")
        return self.fields[key]

    def parameters(self) -> tuple[Hashable, ...]:
        return tuple(self.fields)

    def __repr__(self) -> str:
        return f"StructType({self.fields})"

    def fieldNames(self) -> list[str]:
        return list(self.names)

    def simpleString(self) -> str:
        return f"struct<{','.join(field.simpleString() for field in self)}>"

    def jsonValue(self) -> Any:
        return {"type": "struct", "fields": [field.jsonValue() for field in self]}

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> StructType:
        return cls([StructField.fromJson(field) for field in json["fields"]])

    @property
    def sql(self) -> str:
        return f"STRUCT<{', '.join(field.declaration(': ') for field in self)}>"

    def toDDL(self) -> str:
        return ",".join(field.declaration(" ") for field in self)

    def toNullable(self) -> Self:
        return type(self)([field.toNullable() for field in self])

    def parts(self) -> list[tuple[str, DataType, str]]:
        return [(field.name, field.dataType, _note("nullable", field.nullable)) for field in self]

    def treeString(self, maxDepth: int = 1 << 31) -> str:
        return "root\n" + "".join(_tree_lines(self, " |", maxDepth if maxDepth > 0 else 1 << 31))


def from_json_value(value: str | dict[str, Any] | DataType) -> DataType:
    if isinstance(value, dict):
        kinds: dict[str, Any] = {"array": ArrayType, "map": MapType, "struct": StructType}
        return _checked(kinds[value["type"]].fromJson(value))
    return DataType.fromDDL(value) if isinstance(value, str) else value


def _checked(data_type: object) -> DataType:
    if not isinstance(data_type, DataType):
        given = f"The class {data_type.__name__}" if isinstance(data_type, type) else repr(data_type)
        message = f"{given} is not a data type. Write one as an instance, such as StringType()."
        raise PySparkTypeError("NOT_EXPECTED_TYPE", message)
    return data_type


def _note(name: str, value: bool) -> str:
    return f" ({name} = {str(value).lower()})"


def _tree_lines(data_type: DataType, prefix: str, depth: int) -> Iterator[str]:
    for name, inner, note in data_type.parts() if depth else ():
        label = inner.typeName() if isinstance(inner, ArrayType | MapType | StructType) else inner.jsonValue()
        yield f"{prefix}-- {name}: {label}{note}\n"
        yield from _tree_lines(inner, prefix + "    |", depth - 1)
