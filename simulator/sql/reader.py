"""A cursor over one statement's tokens, for the grammar of commands, which sqlglot covers only in part."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from sqlglot import Token, TokenType, exp
from sqlglot.errors import ParseError, TokenError

from simulator.errors import AnalysisException, NotSimulated
from simulator.plan import types as t
from simulator.plan.expressions import Expression, Literal
from simulator.plan.logical import LogicalPlan
from simulator.sql.dialect import SparkSql, SparkSqlParser
from simulator.sql.names import Name, invalid_identifier, parse_multipart, syntax_error
from simulator.sql.queries import QueryTranslator
from simulator.sql.tokens import with_parameters

if TYPE_CHECKING:
    from simulator.execution.session import Session

_QUERY_STARTS = ("SELECT", "WITH", "VALUES", "FROM", "TABLE", "(")


class StatementReader(SparkSqlParser):
    def __init__(self, text: str, parameters: Mapping[str, Expression], session: Session | None) -> None:
        super().__init__(dialect=SparkSql)
        self.sql, self.session = text, session
        self.translator = QueryTranslator(text, parameters, session)
        try:
            tokens = with_parameters(self.dialect.tokenize(text))
        except TokenError:
            hint = "A quote, a backtick or a comment is never closed."
            raise syntax_error("", text, hint) from None
        while tokens and tokens[-1].token_type == TokenType.SEMICOLON:
            tokens.pop()
        if len({token.text.isdigit() for token in tokens if token.token_type == TokenType.PLACEHOLDER}) > 1:
            message = "A statement cannot have both :named and ? parameters."
            raise AnalysisException("INVALID_QUERY_MIXED_QUERY_PARAMETERS", message, sqlstate="42613")
        self._start(tokens)

    def _start(self, tokens: list[Token]) -> None:
        self._chunks, self._chunk_index = [tokens], 0
        self._advance_chunk()

    def whole[T](self, read: Callable[[], T]) -> T:
        """What `read` makes of the text, which must be all of it."""
        try:
            self._start(self._without_identifier_clauses())
            result = read()
        except ParseError as error:
            raise syntax_error(error.errors[0]["description"], self.sql) from None
        return self.fail() if self._curr else result

    def _without_identifier_clauses(self) -> list[Token]:
        """IDENTIFIER('main.' || :t) becomes the name that it spells, so a parameter is never SQL."""
        tokens: list[Token] = []
        while self._curr:
            first = self._curr
            if not self.accept("IDENTIFIER ("):
                tokens.append(first)
                self._advance()
                continue
            name = self.constant().value
            self.expect(")")
            if not isinstance(name, str):
                message = "IDENTIFIER needs a string that is not null."
                raise AnalysisException("NOT_A_CONSTANT_STRING.WRONG_TYPE", message, sqlstate="42601")
            for part in parse_multipart(name):
                tokens.append(Token(TokenType.IDENTIFIER, part, start=first.start, end=self._prev.end))
                tokens.append(Token(TokenType.DOT, ".", start=first.start, end=self._prev.end))
            tokens.pop()
        return tokens

    # Words

    def at(self, *phrases: str) -> str | None:
        start = self._index
        found = self.accept(*phrases)
        self._retreat(start)
        return found

    def accept(self, *phrases: str) -> str | None:
        """Move past the first of these phrases that comes next, and return it."""
        return next((p for p in phrases if self._match_text_seq(*p.split()) or self._match_text_seq(p)), None)

    def expect(self, *phrases: str) -> str:
        return self.required(self.accept(*phrases))

    def refuse(self, statement: str, *phrases: str) -> None:
        if phrase := self.accept(*phrases):
            raise NotSimulated(f"`{phrase}` in {statement}")

    @property
    def at_end(self) -> bool:
        return not self._curr

    @property
    def next_but_one(self) -> str:
        """The token after the next one, or nothing at the end."""
        return self._next.text if self._next else ""

    @property
    def rest(self) -> str:
        return self.sql[self._curr.start : self._tokens[-1].end + 1] if self._curr else ""

    def listed[T](self, read: Callable[[], T]) -> list[T]:
        items = [read()]
        while self.accept(","):
            items.append(read())
        return items

    def bracketed[T](self, read: Callable[[], T]) -> list[T]:
        self.expect("(")
        items = self.listed(read)
        self.expect(")")
        return items

    # Names and values

    def identifier(self) -> str:
        token = self._curr
        if token.token_type != TokenType.IDENTIFIER and (
            token.token_type in (*self.TEXT_MATCH_EXCLUDED_TOKENS, TokenType.PLACEHOLDER)
            or not (token and token.text.replace("_", "a").isalnum())
        ):
            self.fail()
        self._advance()
        return token.text

    def name(self) -> Name:
        parts = [self.identifier()]
        while self.accept("."):
            parts.append(self.identifier())
        if self.at("-"):
            raise invalid_identifier(f"{parts[-1]}-{self._next.text}")
        return tuple(parts)

    def alias(self, *following: str) -> str | None:
        """A table's alias, if one comes before any of these words."""
        return self.identifier() if self.accept("AS") or not (self.at_end or self.at(*following)) else None

    @property
    def at_text(self) -> bool:
        return self._curr.token_type in (TokenType.STRING, TokenType.RAW_STRING, TokenType.PLACEHOLDER)

    def text(self) -> str:
        """A string, or a parameter in its place."""
        if self._match(TokenType.STRING) or self._match(TokenType.RAW_STRING):
            return self._prev.text
        value = self.constant().value if self.at_text else None
        return value if isinstance(value, str) else self.fail()

    def integer(self) -> int:
        if self._curr.token_type != TokenType.NUMBER or not self._curr.text.isdigit():
            self.fail()
        self._advance()
        return int(self._prev.text)

    def constant(self) -> Literal:
        from simulator.sql.commands.variables import value_of

        value = self.value()
        if isinstance(value, Literal):
            return value
        if self.session is None:
            raise NotSimulated("IDENTIFIER of anything but a plain string inside a column expression")
        return value_of(self.session, value)

    def properties(self) -> dict[str, str]:
        """('owner' = 'sales', delta.appendOnly true)"""

        def pair() -> tuple[str, str]:
            key = self.text() if self.at_text else ".".join(self.name())
            self.accept("=")
            value = self.constant().value
            return key, str(value).lower() if isinstance(value, bool) else str(value)

        return dict(self.bracketed(pair))

    def column(self) -> t.StructField:
        name, data_type = self.identifier(), self.data_type().args["detail"]
        nullable, metadata = True, {}
        while option := self.accept("NOT NULL", "COMMENT"):
            if option == "COMMENT":
                metadata["comment"] = self.text()
            else:
                nullable = False
        self.refuse("a column", "DEFAULT", "GENERATED", "PRIMARY KEY", "CONSTRAINT", "MASK", "FIRST", "AFTER")
        return t.StructField(name, data_type, nullable, metadata)

    # What sqlglot parses

    def value(self) -> Expression:
        return self.translator.expression(self.required(self._parse_disjunction()))

    def named_expression(self) -> Expression:
        return self.translator.expression(self.required(self._parse_expression()))

    @property
    def at_query(self) -> bool:
        start = self._index
        while self.accept("("):
            continue
        found = self.at(*_QUERY_STARTS)
        self._retreat(start)
        return bool(found)

    def query(self) -> LogicalPlan:
        return self.translator.query(self.required(self._parse_statement()))

    def relation(self) -> LogicalPlan:
        return self.translator.relation(self.required(self._parse_table()))

    def ctes_before_command(self) -> exp.With | None:
        """The WITH clause of an INSERT or a MERGE. That of a query is left for `query`."""
        start = self._index
        ctes = self._parse_with()
        if not self.at("INSERT", "MERGE"):
            self._retreat(start)
            return None
        return ctes
