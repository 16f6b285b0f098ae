"""A script's lines, coloured as Python."""

from pygments.lexers.python import PythonLexer
from pygments.token import Token
from rich.text import Text

from visualize.styles import FAINT
from visualize.text import plain

_STYLES = {
    Token.Comment: f"italic {FAINT}",
    Token.String.Doc: FAINT,
    Token.String: "green",
    Token.Keyword: "magenta",
    Token.Operator.Word: "magenta",
    Token.Number: "yellow",
    Token.Name.Builtin: "cyan",
    Token.Name.Function: "blue",
}
WIDEST_LINE = 500


class Listing:
    """The source is read only as far as it has been asked for."""

    def __init__(self, source: list[str]) -> None:
        self.length = len(source)
        text = "\n".join(plain(each) for each in source)
        self._tokens = PythonLexer().get_tokens_unprocessed(text + "\n")
        self._lines = [Text()]

    def line(self, number: int) -> Text:
        while len(self._lines) <= number and (token := next(self._tokens, None)):
            _, kind, words = token
            style = next((style for family, style in _STYLES.items() if kind in family), "")
            for index, piece in enumerate(words.split("\n")):
                if index:
                    self._lines.append(Text())
                if len(self._lines[-1]) < WIDEST_LINE:
                    self._lines[-1].append(piece[:WIDEST_LINE], style)
        return self._lines[number - 1]
