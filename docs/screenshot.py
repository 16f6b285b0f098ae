"""Draws docs/screenshot.svg from the real TUI: python docs/screenshot.py"""

import asyncio
import re
from pathlib import Path

from simulator.script.api import trace_of
from simulator.trace.events import BlockHit
from tui import Cachelab


async def main() -> None:
    app = Cachelab(trace_of(["count-then-groupby"], ["classic", "serverless"], {}))
    async with app.run_test(size=(128, 34)) as pilot:
        await pilot.pause()
        while app.replay and not any(isinstance(event, BlockHit) for event in app.replay.scenes[0].events):
            await pilot.press("right")
        await pilot.pause()
        picture = app.export_screenshot(title="cachelab tui count-then-groupby")
    # The picture must not fetch a font.
    picture = re.sub(r"@font-face \{.*?\}\s*", "", picture, flags=re.DOTALL)
    picture = picture.replace("Fira Code, monospace", "DejaVu Sans Mono, Menlo, Consolas, monospace")
    Path(__file__).with_suffix(".svg").write_text(picture, encoding="utf-8")


if __name__ == "__main__":
    asyncio.run(main())
