"""Spark's grammar for queries and expressions, as a sqlglot dialect.

sqlglot is made to translate between databases, so it accepts all their syntax and renames functions. Here a
call stays as written, and only Spark's keywords are keywords: the rest is a syntax error, as in Spark.
"""

import re
from collections.abc import Callable
from itertools import takewhile
from typing import Any, ClassVar, NoReturn

from sqlglot import Token, TokenType, exp
from sqlglot.dialects.dialect import Dialect
from sqlglot.parser import Parser

from simulator.errors import AnalysisException, NotSimulated
from simulator.sql.ddl import TypeReader
from simulator.sql.names import invalid_identifier, syntax_error
from simulator.sql.tokens import STRINGS, SparkSqlTokenizer

NUMBER = re.compile(r"([0-9]+\.?[0-9]*|\.[0-9]+)(E[+-]?[0-9]+)?(L|S|Y|D|F|BD)?", re.IGNORECASE)
INTERVAL_UNIT = r"(year|month|week|day|hour|minute|second|millisecond|microsecond)s?"
_TYPED_LITERALS = ("DATE", "TIMESTAMP", "TIMESTAMP_LTZ", "TIMESTAMP_NTZ", "TIME")
_CLAUSES = {
    "where": TokenType.WHERE,
    "group": TokenType.GROUP_BY,
    "having": TokenType.HAVING,
    "windows": TokenType.WINDOW,
    "qualify": TokenType.QUALIFY,
    "order": TokenType.ORDER_BY,
    "cluster": TokenType.CLUSTER_BY,
    "distribute": TokenType.DISTRIBUTE_BY,
    "sort": TokenType.SORT_BY,
    "limit": TokenType.LIMIT,
    "offset": TokenType.OFFSET,
}
# Calls that may have words between their arguments, such as position('a' IN name).
_ARGUMENT_WORDS = {
    "EXTRACT": ("FROM",),
    "OVERLAY": ("PLACING", "FROM", "FOR"),
    "POSITION": ("IN",),
    "SUBSTR": ("FROM", "FOR"),
    "SUBSTRING": ("FROM", "FOR"),
}


class Node(exp.Expression):
    """Syntax for which sqlglot has no node that keeps what Spark needs. `this` says which."""

    arg_types: ClassVar = {"this": True, "expressions": False, "detail": False}


def node(kind: str, *operands: exp.Expr | None, detail: object = None) -> Node:
    return Node(this=kind, expressions=list(operands), detail=detail)


def call(name: str, *args: exp.Expr | None) -> exp.Anonymous:
    return exp.Anonymous(this=name, expressions=list(args))


class SparkSqlParser(Parser):
    FUNCTIONS: ClassVar = {}
    FUNCTION_PARSERS: ClassVar = {
        "CAST": lambda self: self._parse_spark_cast("cast"),
        "TRY_CAST": lambda self: self._parse_spark_cast("try_cast"),
        "STRUCT": lambda self: self._closed(call("struct", *self._parse_expressions())),
        "TRIM": lambda self: self._parse_spark_trim(),
        **dict.fromkeys(_ARGUMENT_WORDS, lambda self: self._parse_worded_call()),
    }
    NO_PAREN_FUNCTION_PARSERS: ClassVar = {"CASE": lambda self: self._parse_case()}
    FUNC_TOKENS: ClassVar = Parser.FUNC_TOKENS | {TokenType.STREAM, TokenType.RANGE, TokenType.NULL}
    COLUMN_OPERATORS: ClassVar = {
        TokenType.DOT: None,
        TokenType.DCOLON: lambda _, this, to: node("cast", this, to),
    }
    UNARY_PARSERS: ClassVar = {
        **Parser.UNARY_PARSERS,
        TokenType.PLUS: lambda self: call("positive", self.required(self._parse_unary())),
    }
    TERM: ClassVar = {**Parser.TERM, TokenType.DPIPE: exp.DPipe}
    RANGE_PARSERS: ClassVar = {
        key: read for key, read in Parser.RANGE_PARSERS.items() if key != TokenType.FOR
    }
    SUBQUERY_PREDICATES: ClassVar = {TokenType.EXISTS: exp.Exists}
    PLACEHOLDER_PARSERS: ClassVar = {}
    BRACKETS: ClassVar = frozenset([TokenType.L_BRACKET])
    ARRAY_CONSTRUCTORS: ClassVar = {}
    SUPPORTS_TABLE_QUERY = True

    def raise_error(self, message: str, token: Token | None = None) -> None:
        # sqlglot reports a missing operand at whatever token it has reached, which is where Spark does.
        super().raise_error(self._curr.text if self._curr else "")

    def fail(self) -> NoReturn:
        raise syntax_error(self._curr.text if self._curr else "", self.sql)

    def required[T](self, parsed: T | None) -> T:
        if parsed is None:
            self.fail()
        return parsed

    def _parse_csv[T](
        self, parse_method: Callable[[], T | None], sep: TokenType = TokenType.COMMA
    ) -> list[T]:
        """Unlike sqlglot, allows no empty item, and so no trailing comma."""
        first = parse_method()
        items = [] if first is None else [first]
        while items and self._match(sep):
            item = parse_method()
            if item is None:
                self.raise_error("")
            else:
                items.append(item)
        return items

    def _parse_statement(self) -> exp.Expr | None:
        query = self._parse_select(nested=True, parse_subquery_alias=False)
        whole: exp.Expr | None = self._parse_query_modifiers(self._parse_set_operations(query))
        return whole

    def _parse_query_modifiers(self, this: Any) -> Any:
        """Unlike sqlglot, takes the clauses only in their proper order."""
        if not isinstance(this, exp.Query | exp.Values):
            return super()._parse_query_modifiers(this)
        done = max((i for i, key in enumerate(_CLAUSES) if this.args.get(key)), default=-1)
        if done < 0:
            this = self._parse_table_joins(this)
            for lateral in iter(self._parse_lateral, None):
                this.append("laterals", lateral)
        for key, token_type in list(_CLAUSES.items())[done + 1 :]:
            if self._curr.token_type == token_type:
                read: Callable[[Parser], tuple[str, Any]] = self.QUERY_MODIFIER_PARSERS[token_type]
                this.set(key, self.required(read(self)[1] or None))
        return this

    def _after(self, word: str, read: Callable[[], exp.Expr | None]) -> exp.Expr:
        """A word that sqlglot would do without, and what follows it."""
        return self.required(read()) if self._match_text_seq(word) else self.fail()

    def _parse_between(self, this: exp.Expr | None) -> Any:
        return call(
            "between", this, self.required(self._parse_bitwise()), self._after("AND", self._parse_bitwise)
        )

    def _parse_case(self) -> exp.Expr:
        value, args = self._parse_disjunction(), list[exp.Expr]()
        while not args or self._curr.token_type == TokenType.WHEN:
            test = self._after("WHEN", self._parse_disjunction)
            args += [
                call("=", value.copy(), test) if value else test,
                self._after("THEN", self._parse_disjunction),
            ]
        if self._curr.token_type == TokenType.ELSE:
            args.append(self._after("ELSE", self._parse_disjunction))
        return self._after("END", lambda: call("when", *args))

    def _parse_pivot_in(self) -> exp.In:
        column = self._parse_column()
        if not self._match(TokenType.IN):
            self.raise_error("")
        return exp.In(this=column, expressions=self._parse_wrapped_csv(self._parse_expression))

    def _parse_projections(self) -> tuple[list[exp.Expr], None]:
        columns = [self.required(self._parse_expression())]
        while self._match(TokenType.COMMA):
            if self._curr.token_type == TokenType.FROM and self._next.token_type == TokenType.VAR:
                message = "There is a comma just before FROM."
                raise AnalysisException("TRAILING_COMMA_IN_SELECT", message, sqlstate="42601")
            columns.append(self.required(self._parse_expression()))
        return columns, None

    def _parse_bitwise(self, level: int = 0) -> exp.Expr | None:
        """In Spark `|` binds more loosely than `^`, then `&`, then the shifts. To sqlglot they are alike."""
        levels = (("|",), ("^",), ("&",), ("<<", ">>>", ">>"))
        if level == len(levels):
            return self._parse_term()
        this = self._parse_bitwise(level + 1)
        while this and (sign := next((s for s in levels[level] if self._match_text_seq(*s)), None)):
            this = call(sign, this, self.required(self._parse_bitwise(level + 1)))
        return this

    def _parse_type(
        self, parse_interval: bool = True, fallback_to_identifier: bool = False
    ) -> exp.Expr | None:
        literal = self._parse_spark_literal()
        value = self._parse_column_ops(literal) if literal else self._parse_column()
        if value and self._curr.token_type == TokenType.COLON:
            raise NotSimulated(
                "the `column:path` syntax for JSON and VARIANT", "Use get_json_object or from_json."
            )
        return value

    def _parse_atom(self) -> exp.Expr | None:
        return None  # sqlglot's short cut, which would read 10L as a name.

    def _parse_spark_literal(self) -> exp.Expr | None:
        token = self._curr
        if token.token_type == TokenType.PLACEHOLDER:
            self._advance()
            return node("parameter", detail=token.text)
        if token.token_type in STRINGS:
            return exp.Literal.string(self.string())
        point = "." * (token.token_type == TokenType.DOT)
        digits = self._next if point else token
        if digits.token_type in (TokenType.NUMBER, TokenType.VAR) and NUMBER.fullmatch(point + digits.text):
            self._advance(1 + len(point))
            return node("number", detail=point + digits.text)
        if token.token_type != TokenType.VAR:
            return None
        if token.text.upper() in _TYPED_LITERALS and self._next.token_type in STRINGS:
            self._advance()
            return node("typed literal", detail=(token.text.upper(), self.string()))
        return self._parse_spark_interval() if token.text.upper() == "INTERVAL" else None

    def string(self) -> str:
        """Adjacent strings are one."""
        parts = []
        while self._match_set(STRINGS):
            parts.append(self._prev.text)
        return "".join(parts) if parts else self.fail()

    def _parse_spark_interval(self) -> exp.Expr | None:
        """INTERVAL 1 DAY 2 HOURS, INTERVAL '1 day' or INTERVAL '1 02' DAY TO HOUR"""
        start = self._index
        self._advance()
        terms: list[tuple[str, str | None, str | None]] = []
        while True:
            before = self._index
            negative = self._match_set((TokenType.DASH, TokenType.PLUS)) and self._prev.text == "-"
            if not self._match_set((TokenType.NUMBER, TokenType.STRING)):
                break
            value = self._prev
            unit = self._parse_interval_unit()
            if not unit and (terms or value.token_type == TokenType.NUMBER):
                break
            end = self.required(self._parse_interval_unit()) if unit and self._match_text_seq("TO") else None
            terms.append((f"{'-' * negative}{value.text.strip()}".removeprefix("--"), unit, end))
        self._retreat(before if terms else start)
        return node("interval", detail=tuple(terms)) if terms else None

    def _parse_interval_unit(self) -> str | None:
        unit = self._curr.token_type == TokenType.VAR and re.fullmatch(INTERVAL_UNIT, self._curr.text.lower())
        if not unit:
            return None
        self._advance()
        return unit[1].upper()

    def _parse_types(self, *_: Any, **__: Any) -> None:
        return None  # Where Spark expects a type, `data_type` is called.

    def data_type(self) -> Node:
        reader = TypeReader(self.sql, self.required(self._curr or None).start)
        data_type = reader.data_type()
        while self._curr and self._curr.start < reader.position:
            self._advance()
        return node("type", detail=data_type)

    def _parse_dcolon(self) -> exp.Expr:
        return self.data_type()

    def _parse_spark_cast(self, kind: str) -> exp.Expr:
        value = self.required(self._parse_disjunction())
        return self._closed(node(kind, value, self._after("AS", self.data_type)))

    def _closed(self, parsed: exp.Expr) -> exp.Expr:
        """sqlglot takes the bracket after a special call, and would not miss it."""
        return parsed if self._curr.token_type == TokenType.R_PAREN else self.fail()

    def _parse_worded_call(self) -> exp.Expr:
        name = self._tokens[self._index - 2].text.lower()
        args = [self.required(self._parse_bitwise())]
        words = list(takewhile(lambda word: self._parse_argument(word, args), _ARGUMENT_WORDS[name.upper()]))
        while not words and self._match(TokenType.COMMA):
            args.append(self.required(self._parse_disjunction()))
        if words and name == "extract":
            args[0] = exp.Literal.string(args[0].name)
        if words:
            name = {"position": "locate", "substr": "substring"}.get(name, name)
        return self._closed(call(name, *args))

    def _parse_argument(self, word: str, args: list[exp.Expr]) -> bool:
        found = self._match_text_seq(word)
        if found:
            args.append(self.required(self._parse_bitwise()))
        return found

    def _parse_spark_trim(self) -> exp.Expr:
        sides = {"BOTH": "trim", "LEADING": "ltrim", "TRAILING": "rtrim"}
        side = self._prev.text.upper() if self._match_texts(sides) else ""
        args = self._parse_csv(self._parse_disjunction)
        if not self._parse_argument("FROM", args) and side:
            self.fail()
        return self._closed(call(sides.get(side, "trim"), *args))

    def _parse_escape(self, this: exp.Expr | None) -> exp.Expr | None:
        return (
            node("escape", this, exp.Literal.string(self.string())) if self._match(TokenType.ESCAPE) else this
        )

    def _negate_range(self, this: exp.Expr | None = None) -> exp.Expr | None:
        return node("not", this)

    def _replace_lambda(self, node: exp.Expr | None, expressions: list[exp.Expr]) -> exp.Expr | None:
        return node  # The analyzer tells a lambda's variables from columns.

    def _identifier_expression(
        self, token: Token | None = None, quoted: bool | None = None
    ) -> exp.Identifier:
        if (token or self._prev).token_type in (*STRINGS, TokenType.NUMBER):
            self._advance(-1)
            self.fail()
        return super()._identifier_expression(token, quoted)

    def _parse_lambda_arg(self) -> exp.Expr | None:
        """sqlglot tries any argument that opens with a bracket as a lambda, even `(1 - x) * y`."""
        return None if self._curr.token_type in (*STRINGS, TokenType.NUMBER) else super()._parse_lambda_arg()

    def _parse_function_parameter(self) -> exp.Expr | None:
        return self._parse_id_var()

    def _parse_derived_table_values(self, *args: Any, **kwargs: Any) -> exp.Values | None:
        """In brackets VALUES is a subquery like any other, with an alias inside and another outside."""
        bare = self._curr.token_type == TokenType.VALUES
        return super()._parse_derived_table_values(*args, **kwargs) if bare else None

    def _parse_cluster(self) -> exp.Cluster:
        self._match(TokenType.CLUSTER_BY)
        return exp.Cluster(expressions=self._parse_csv(self._parse_disjunction))

    def _parse_join(self, *args: Any, **kwargs: Any) -> exp.Join | None:
        cross = TokenType.CROSS in (self._curr.token_type, self._next.token_type)  # After NATURAL, too.
        join = super()._parse_join(*args, **kwargs)
        if join and join.kind == "CROSS" and not cross:
            join.set("kind", None)  # To Spark, JOIN with no ON is still an inner join.
        return join

    def _parse_table_alias(self, *args: Any, **kwargs: Any) -> exp.TableAlias | None:
        if self._curr.token_type == TokenType.PARAMETER:
            raise NotSimulated("time travel with @", "Write VERSION AS OF or TIMESTAMP AS OF.")
        if self._curr.token_type == TokenType.DASH and self._is_connected():
            raise invalid_identifier(f"{self._prev.text}-{self._next.text}")
        return super()._parse_table_alias(*args, **kwargs)

    def _parse_stream(self) -> exp.Stream | None:
        """STREAM orders, or STREAM(orders), then WITH (skipChangeCommits) and an alias."""
        starts = (TokenType.L_PAREN, TokenType.VAR, TokenType.IDENTIFIER)
        if self._curr.token_type != TokenType.STREAM or self._next.token_type not in starts:
            return None
        self._advance()
        table = self.required(self._parse_wrapped(self._parse_table_parts, optional=True))
        if self._match(TokenType.WITH):
            table.meta["options"] = dict(self._parse_wrapped_csv(self._parse_option))
        table.set("alias", self._parse_table_alias())
        return exp.Stream(this=table)

    def _parse_option(self) -> tuple[str, str]:
        key = self.required(self._advance_any()).text
        return key, self.required(self._advance_any()).text if self._match(TokenType.EQ) else "true"

    def _parse_pivot_aggregation(self) -> exp.Expr | None:
        return self._parse_expression()

    def _pivot_column_names(self, aggregations: list[exp.Expr]) -> list[str]:
        return []  # The analyzer names them.

    def _parse_pipe_syntax_query(self, query: exp.Query) -> NoReturn:
        raise NotSimulated("SQL's pipe syntax (|>)")


class SparkSql(Dialect):
    """Not built on sqlglot's own Spark dialect, which is mostly the renaming and is slow to import."""

    ALIAS_POST_TABLESAMPLE = True
    IDENTIFIERS_CAN_START_WITH_DIGIT = True  # This also keeps 10L in one token.
    INTERSECT_BINDS_TIGHTER_THAN_UNION_AND_EXCEPT = True
    NORMALIZE_NOT_NULL = False
    SUPPORTS_LIMIT_ALL = True
    # A backslash stays before % and _, for LIKE to see.
    UNESCAPED_SEQUENCES = {"\\0": "\0", "\\Z": "\x1a", "\\%": "\\%", "\\_": "\\_"} | {
        f"\\{letter}": letter for letter in "afv"
    }
    Tokenizer = SparkSqlTokenizer
    Parser = SparkSqlParser
