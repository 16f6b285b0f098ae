import asyncio
import os
from pathlib import Path

import pytest

from simulator.script.api import trace_of
from simulator.trace import codec

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def tour():
    """Saved with `cachelab export tour.py -o tour.json`, so that a change to the engine moves no screen."""
    return codec.decode((HERE / "tour.json").read_bytes())


@pytest.fixture
def compare(tmp_path):
    def compare(*sources, modes=("classic", "serverless")):
        paths = [tmp_path / f"job{number}.py" for number in range(len(sources))]
        for path, source in zip(paths, sources, strict=True):
            path.write_text(source, encoding="utf-8")
        return trace_of([str(path) for path in paths], modes, {})

    return compare


@pytest.fixture
def golden():
    """UPDATE_GOLDEN=1 rewrites the files. Read the diff before accepting it."""

    def golden(name, text):
        path = HERE / "golden" / f"{name}.txt"
        text = "".join(line.rstrip() + "\n" for line in text.splitlines())
        if os.environ.get("UPDATE_GOLDEN"):
            path.write_text(text, encoding="utf-8")
        assert text == path.read_text(encoding="utf-8")

    return golden


class User:
    """Someone at the keyboard of a running app."""

    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def line(self):
        return self.app.replay.moving_scene.step.line

    async def press(self, *keys):
        await self.pilot.press(*keys)
        await self.pilot.pause()

    async def click(self, words):
        row, text = next((y, text) for y, text in enumerate(self.screen.split("\n")) if words in text)
        await self.pilot.click(offset=(text.index(words), row))
        await self.pilot.pause()

    async def sees(self, words):
        await self.until(lambda: words in self.screen)

    async def until(self, condition):
        for _ in range(500):
            if condition():
                return
            await self.pilot.pause(0.05)
        pytest.fail(f"Gave up waiting. The screen:\n{self.screen.strip()}")


@pytest.fixture
def drive(tmp_path, monkeypatch):
    """As a decorator, it opens the TUI on a source and runs an async function of a `User`."""
    from tui import Cachelab

    monkeypatch.chdir(tmp_path)

    def drive(source, size=(120, 40)):
        async def session(steps):
            async with Cachelab(source).run_test(size=size, notifications=True) as pilot:
                await pilot.pause()
                await steps(User(pilot))

        return lambda steps: asyncio.run(session(steps))

    return drive
