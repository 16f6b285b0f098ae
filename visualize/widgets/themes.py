"""The dark and the light theme, both made from the palettes that the drawings use."""

from typing import Any

from rich.terminal_theme import TerminalTheme
from textual.app import App
from textual.color import Color
from textual.theme import Theme

from visualize import styles

DARK, LIGHT = "cachelab-dark", "cachelab-light"


def _theme(name: str, palette: TerminalTheme) -> Theme:
    grey, red, green, yellow, blue, magenta = (palette.ansi_colors[number].hex for number in range(6))
    background = Color(*palette.background_color)

    def tinted(colour: str, amount: float) -> str:
        return background.blend(Color.parse(colour), amount).hex

    return Theme(
        name,
        primary=blue,
        secondary=magenta,
        accent=yellow,
        warning=yellow,
        error=red,
        success=green,
        foreground=palette.foreground_color.hex,
        background=background.hex,
        surface=tinted(grey, 0.08),
        panel=tinted(grey, 0.18),
        dark=name == DARK,
        variables={
            "border-blurred": tinted(grey, 0.45),
            "footer-background": tinted(grey, 0.18),
            "footer-key-foreground": blue,
            "scrollbar": tinted(grey, 0.45),
            "scrollbar-background": background.hex,
            "scrollbar-corner-color": background.hex,
        },
    )


def install(app: App[Any]) -> None:
    app.ansi_theme_dark, app.ansi_theme_light = styles.DARK, styles.LIGHT
    app.register_theme(_theme(DARK, styles.DARK))
    app.register_theme(_theme(LIGHT, styles.LIGHT))
    app.theme = DARK
