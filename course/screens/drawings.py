"""The two halves of a lesson's page: its code, and its words."""

from itertools import cycle

from rich.text import Text

from course.rehearsal import LETTERS, MARKUP, Prose, Puzzle
from course.sitting import Sitting, lines_to_read
from visualize.drawing import Drawing
from visualize.listing import Listing
from visualize.styles import CODE, FAINT, GOOD, STAGE, STRONG, WARNING
from visualize.text import line, split_lines, wrap

MARKED, BODY = "marked", "body"  # The line in question, and the end of the imports.


def styled(paragraph: str, style: str = "") -> Text:
    parts = zip(MARKUP.split(paragraph), cycle(["", CODE, "bold italic"]))
    return line(*((words, kind) for words, kind in parts if words), style=style)


def add_prose(drawing: Drawing, prose: Prose, style: str = "") -> None:
    listing = False
    for paragraph in prose:
        item = paragraph.startswith("- ")
        if not (item and listing):
            drawing.gap()
        listing = item
        drawing.lines += wrap(
            styled(paragraph.removeprefix("- "), style), drawing.width, " • " if item else " "
        )


def draw_code(code: str, puzzle: Puzzle | None, width: int) -> Drawing:
    drawing, listing = Drawing(width), Listing(split_lines(code))
    for number, text in lines_to_read(code):
        asked, edited = (number == puzzle.line, number in puzzle.edited) if puzzle else (False, False)
        lead = line(
            ("▶" if asked else " ", STAGE),
            (f"{number:>{len(str(listing.length))}}", STRONG if asked else FAINT),
            ("±" if edited else " ", f"{STRONG} {WARNING}"),
        )
        first, *rest = wrap(listing.line(number), width, lead)
        drawing.lines.append(first)
        if asked or edited:
            drawing.selectable(MARKED if asked else f"edit {number}")
        elif text.startswith(("import ", "from ")):
            drawing.selectable(BODY)
        drawing.lines += rest
    return drawing


def draw_question(sitting: Sitting, puzzle: Puzzle, selected: str, width: int) -> Drawing:
    drawing, page = Drawing(width), sitting.page
    chosen = sitting.answers.get(page.number)
    add_prose(drawing, page.prose, STRONG if chosen is None else FAINT)
    drawing.gap()
    if chosen is None:
        for letter, choice in zip(LETTERS, puzzle.choices, strict=False):
            drawing.add("› " if letter == selected else "  ", (letter, f"{STRONG} {STAGE}"), "  ", choice)
            drawing.selectable(letter)
        return drawing
    verdict, *rest = sitting.feedback(page.number)
    sign, colour = ("✓", GOOD) if chosen == puzzle.right else ("✗", WARNING)
    drawing.lines += wrap(line(verdict, style=f"{STRONG} {colour}"), width, (f" {sign} ", colour))
    add_prose(drawing, rest)
    return drawing
