"""Spark's words, quotes and escapes, for sqlglot's tokenizer."""

from typing import ClassVar

from sqlglot import Token, Tokenizer, TokenType
from sqlglot.tokens import SQLGLOTC_INSTALLED

from simulator.errors import NotSimulated
from simulator.sql.names import invalid_identifier, syntax_error

if SQLGLOTC_INSTALLED:  # Its classes cannot be subclassed.
    raise NotSimulated(
        "SQL text with sqlglot's compiled build", "Give cachelab an environment without sqlglotc."
    )

# Any other word is a plain name to the tokenizer. Commands match theirs by text.
_KEYWORDS = """
    /*+, ==, ::, ||, |>, >=, <=, <>, !=, ->, =>, ALL, AND, ANTI, ASC, AS, BETWEEN, CASE, CLUSTER BY,
    COLLATE, CROSS, CUBE, DESC, DISTINCT, DISTRIBUTE BY, DIV, ELSE, END, ESCAPE, EXCEPT, EXISTS, FALSE,
    FILTER, FOR, FROM, FULL, GROUP BY, GROUPING SETS, HAVING, ILIKE, IN, INNER, INTERSECT, IS, JOIN,
    LATERAL, LEFT, LIKE, LIMIT, NATURAL, NOT, NULL, OFFSET, ON, OR, ORDER BY, OUTER, OVER, PARTITION BY,
    PERCENT, PIVOT, QUALIFY, RANGE, RECURSIVE, REGEXP, RIGHT, RLIKE, ROLLUP, ROWS, SELECT, SEMI, SORT BY,
    TABLE, TABLESAMPLE, THEN, TRUE, UNION, UNPIVOT, USING, VALUES, VIEW, WHEN, WHERE, WINDOW, WITH
"""
STRINGS = (TokenType.STRING, TokenType.RAW_STRING)


class SparkSqlTokenizer(Tokenizer):
    KEYWORDS: ClassVar = {word: Tokenizer.KEYWORDS[word] for word in map(str.strip, _KEYWORDS.split(","))} | {
        "<=>": TokenType.NULLSAFE_EQ,
        "MINUS": TokenType.EXCEPT,
        "STREAM": TokenType.STREAM,
    }
    COMMENTS: ClassVar = ["--", ("/*", "*/")]
    IDENTIFIERS: ClassVar = ["`"]
    QUOTES: ClassVar = ["'", '"']
    HEX_STRINGS: ClassVar = [("X'", "'"), ("x'", "'")]
    RAW_STRINGS: ClassVar = [(prefix + quote, quote) for quote in "'\"" for prefix in "rR"]
    STRING_ESCAPES: ClassVar = ["\\", "'", '"']
    STRING_ESCAPES_ALLOWED_IN_RAW_STRINGS = False
    NUMERIC_ESCAPES: ClassVar = {"u": (16, 4, 4, 0xFFFF), "U": (16, 8, 8, 0x10FFFF), "0": (8, 3, 3, 0x7F)}
    DROP_UNKNOWN_ESCAPES = True
    LONE_SURROGATE_REPLACEMENT = "?"


def _is_path(tokens: list[Token]) -> bool:
    """Whether the colon that ends these tokens is attached to a name, as in `raw:owner`."""
    return (
        len(tokens) > 1 and tokens[-2].token_type == TokenType.VAR and tokens[-2].end + 1 == tokens[-1].start
    )


def with_parameters(raw: list[Token]) -> list[Token]:
    """The tokens, with each parameter marker as one token whose text is its name or its position."""
    tokens: list[Token] = []
    positions = 0
    for token in raw:
        is_word = token.token_type not in (*STRINGS, TokenType.IDENTIFIER) and token.text.isidentifier()
        if token.token_type == TokenType.PLACEHOLDER:
            token.text = str(positions)
            positions += 1
        elif token.token_type == TokenType.VAR and not token.text.isascii():
            if token.text.isidentifier():
                raise invalid_identifier(token.text)
            raise syntax_error(
                ascii(token.text)[1:-1], token.text, "Look for a curly quote or an unseen character."
            )
        elif is_word and tokens and tokens[-1].token_type == TokenType.COLON and not _is_path(tokens):
            token.token_type, token.start = TokenType.PLACEHOLDER, tokens.pop().start
        tokens.append(token)
    return tokens
