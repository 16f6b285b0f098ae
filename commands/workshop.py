"""`cachelab workshop`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from commands.quick import QuickCommand, QuickGroup
from simulator.errors import UsageError

if TYPE_CHECKING:
    from workshop.folder import Workshop
    from workshop.pack import Exercise

NAME_HELP = "An exercise's number, name or file."
Name = Annotated[str, Argument(metavar="EXERCISE", help=NAME_HELP)]
NameOrCurrent = Annotated[
    str | None, Argument(metavar="EXERCISE", help=f"{NAME_HELP} Without one, the one that you are on.")
]
Where = Annotated[str, Option("--in", metavar="DIR", help="The workshop folder, if you are not in it.")]
PackFolder = Annotated[
    str | None, Option("--pack", metavar="DIR", help="A pack, in place of the built-in one.")
]

workshop = Typer(
    cls=QuickGroup,
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Repair slow and broken jobs, and have them checked.\n\n"
    "Start with: cachelab workshop init my-workshop",
)


def opened(where: str, name: str | None) -> tuple[Workshop, Exercise]:
    from workshop.folder import Workshop

    # A file's own folder says which workshop it is in.
    shop = Workshop.around(
        Path(name).parent if name and Path(name).is_file() and where == "." else Path(where)
    )
    exercise = shop.current() if name is None else shop.pack.find(name)
    if exercise is None:
        print("Every exercise has passed. To go back to one, give its number.")
        raise Exit
    return shop, exercise


@workshop.command(cls=QuickCommand)
def init(
    folder: Annotated[str, Argument(metavar="DIR", help="A folder, which may be new.")],
    name: Annotated[str | None, Option(help="Your name in an instructor's report.  [default: DIR's]")] = None,
    pack: PackFolder = None,
) -> None:
    """Write the exercises to a folder. It never overwrites a file."""
    from simulator.trace.wording import counted, listed
    from workshop import coach
    from workshop.folder import OWN_PACK, init
    from workshop.pack import Pack

    shop, written, left = init(Path(folder), Pack(Path(pack)) if pack else None, name)
    coach.say(f"{folder} has the {counted(len(shop.pack.exercises), 'exercise')} of “{shop.pack.title}”.")
    if left:
        wrote = f"Wrote {listed(written)}." if written else "Nothing was missing."
        coach.say(f"{wrote} Left as they were: {listed(left)}.")
    if current := shop.current():
        coach.say(f"\nOpen {current.file_name} in your editor, and have it checked whenever you save:")
        if not Path(folder).samefile("."):
            coach.put(f"  cd {coach.typed(Path(folder))}")
        coach.put("  cachelab workshop watch")
    if (shop.folder / OWN_PACK / "lessons").is_dir():
        coach.say("The pack also has lessons. In that folder:")
        coach.put(f"  cachelab learn --pack {OWN_PACK}")


@workshop.command(cls=QuickCommand)
def watch(name: NameOrCurrent = None, where: Where = ".") -> None:
    """Check an exercise whenever you save it."""
    from workshop.watch import Watch

    Watch(*opened(where, name)).run()


@workshop.command(cls=QuickCommand)
def check(
    name: NameOrCurrent = None,
    every: Annotated[bool, Option("--all", help="Check every exercise.")] = False,
    where: Where = ".",
) -> None:
    """Check an exercise's results and goals."""
    from simulator.trace import outcome
    from workshop import coach
    from workshop.folder import Workshop

    if every and name is not None:
        raise UsageError("Give an exercise or --all, not both.")
    if every:
        raise Exit(outcome.FINE if coach.check_all(Workshop.around(Path(where))) else outcome.FAILED)
    shop, exercise = opened(where, name)
    coach.heading(exercise)
    grade = shop.check(exercise)
    coach.show_grade(shop, exercise, grade)
    coach.put()
    if grade.passed:
        coach.point_to_next(shop, exercise)
        return
    coach.put(f"For a hint: cachelab workshop hint {exercise.number}")
    raise Exit(outcome.CANNOT_TELL if grade.cannot_tell else outcome.FAILED)


@workshop.command(cls=QuickCommand)
def hint(name: NameOrCurrent = None, where: Where = ".") -> None:
    """Give the next of three hints."""
    from workshop import coach

    coach.give_hint(*opened(where, name))


@workshop.command(cls=QuickCommand)
def solution(name: Name, where: Where = ".") -> None:
    """Show a solution, and why it works. Your file stays as it is."""
    from workshop import coach

    coach.give_solution(*opened(where, name))


@workshop.command("list", cls=QuickCommand)
def list_exercises(where: Where = ".") -> None:
    """List the exercises, and how far you are."""
    from workshop import coach
    from workshop.folder import Workshop

    coach.show_list(Workshop.around(Path(where)))


@workshop.command(cls=QuickCommand)
def reset(name: Name, where: Where = ".") -> None:
    """Start an exercise again, keeping a copy of your work."""
    from workshop import coach

    shop, exercise = opened(where, name)
    copy = shop.reset(exercise)
    coach.say(
        f"{exercise.file_name} is as it began." + (f" Your work is kept in {copy.name}." if copy else "")
    )


@workshop.command("new-pack", cls=QuickCommand)
def new_pack(folder: Annotated[str, Argument(metavar="DIR", help="A new or empty folder.")]) -> None:
    """For instructors: start a pack of lessons and exercises."""
    from workshop import authoring, coach

    for path in authoring.new_pack(Path(folder)):
        coach.put(f"Wrote {path}")
    coach.say("The lesson and the exercise are examples. Change or copy them, and then:")
    coach.put(f"  cachelab workshop validate {coach.typed(Path(folder))}")


@workshop.command(cls=QuickCommand)
def validate(folder: Annotated[str, Argument(metavar="PACK", help="A pack's folder.")]) -> None:
    """For instructors: run everything in a pack, and find its faults."""
    from simulator.trace import outcome
    from simulator.trace.wording import counted
    from workshop import authoring, coach
    from workshop.pack import Pack

    found = 0
    for subject, problems in authoring.validate(Pack(Path(folder).absolute())):
        coach.say(subject, *(("✗ ", "red") if problems else ("✓ ", "green")))
        for problem in problems:
            coach.say(problem, "    ")
        found += len(problems)
    coach.say(f"{counted(found, 'problem')} to fix." if found else "The pack is ready.")
    raise Exit(outcome.FAILED if found else outcome.FINE)


@workshop.command(cls=QuickCommand)
def report(
    folders: Annotated[list[str], Argument(metavar="DIR", help="Learners' folders, or a folder of them.")],
    as_csv: Annotated[bool, Option("--csv", help="Print CSV, for a spreadsheet.")] = False,
    recheck: Annotated[
        bool, Option("--recheck", help="Grade their files here. This runs their code, as you.")
    ] = False,
    pack: PackFolder = None,
) -> None:
    """For instructors: sum up learners' folders in one table."""
    from simulator.trace import outcome
    from visualize.text import plain
    from workshop import report
    from workshop.pack import BUILT_IN, Pack

    if pack and not recheck:
        raise UsageError("--pack says what --recheck grades against. Give both, or neither.")
    against = Pack(Path(pack) if pack else BUILT_IN) if recheck else None
    rows = report.rows_of([*map(Path, folders)], against)
    if as_csv:  # The mark tells a spreadsheet that it is UTF-8.
        sys.stdout.buffer.write(report.as_csv(rows).encode("utf-8-sig", "replace"))
    else:
        print(*report.as_table(rows), sep="\n", flush=True)
    problems = [row.problem for row in rows if row.problem]
    for problem in problems:
        print("cachelab:", plain(problem), file=sys.stderr)
    raise Exit(outcome.FAILED if problems else outcome.FINE)
