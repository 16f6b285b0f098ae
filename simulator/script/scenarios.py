"""The built-in scenarios: scenarios/lessons/NN-chapter/NN-name.py, known by the name alone."""

from pathlib import Path

ROOT = Path(__file__).parents[2] / "scenarios"


class Scenario:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = path.stem.partition("-")[2]
        self.chapter = path.parent.name.partition("-")[2].replace("-", " ")

    @property
    def title(self) -> str:
        """The first line of its docstring."""
        return self.path.read_text(encoding="utf-8").split('"""')[1].strip().partition("\n")[0]


def scenarios() -> list[Scenario]:
    return [Scenario(path) for path in sorted(ROOT.glob("lessons/*/[0-9]*.py"))]


def is_built_in(path: Path) -> bool:
    return path.resolve().is_relative_to(ROOT.resolve())
