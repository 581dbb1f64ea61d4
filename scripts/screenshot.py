"""Run the demo in tmux and draw what it shows as docs/images/console*.svg.

Needs tmux and `pip install rich`. Usage: python scripts/screenshot.py target/release/remit
"""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from xml.sax.saxutils import escape

from rich.console import Console
from rich.style import Style
from rich.text import Text

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"
COLUMNS, ROWS, CARD_ROWS = 140, 42, 28
CELL_WIDTH, CELL_HEIGHT, MARGIN = 8.4, 18, 14
BACKGROUND, FOREGROUND = "#14171f", "#d5dae5"
PALETTE = ["#14171f", "#f2727f", "#8fd694", "#edc66b", "#7aa7f5", "#cf9bf2", "#66cbd9", "#d5dae5"]
FONTS = "ui-monospace, SFMono-Regular, Menlo, Consolas, 'DejaVu Sans Mono', monospace"
PATIENCE_SECONDS = 180

# Fonts leave gaps between rows, so frames are drawn as paths from the middle of their cell.
X, Y = CELL_WIDTH / 2, CELL_HEIGHT / 2
STROKES = {
    "─": f"m{-X} 0h{2 * X}",
    "│": f"m0 {-Y}v{2 * Y}",
    "▎": f"m{-X / 2} {-Y}v{2 * Y}",
    "├": f"h{X}m{-X} {-Y}v{2 * Y}",
    "└": f"m0 {-Y}v{Y}h{X}",
    "╭": f"m0 {Y}v{X - Y}q0 {-X} {X} {-X}",
    "╮": f"m0 {Y}v{X - Y}q0 {-X} {-X} {-X}",
    "╰": f"m0 {-Y}v{Y - X}q0 {X} {X} {X}",
    "╯": f"m0 {-Y}v{Y - X}q0 {X} {-X} {X}",
}


class Terminal:
    """A tmux server of its own."""

    def __init__(self, socket: Path) -> None:
        self.socket = socket

    def run(self, *words: str) -> str:
        command = ["tmux", "-u", "-f", os.devnull, "-S", str(self.socket), *words]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout

    def wait_for(self, text: str) -> None:
        give_up = time.monotonic() + PATIENCE_SECONDS
        while text not in (screen := self.run("capture-pane", "-p")):
            if time.monotonic() > give_up:
                raise SystemExit(f"the demo never showed {text!r}:\n{screen}")
            time.sleep(0.1)

    def select(self, agent: str) -> None:
        for _ in range(ROWS):
            self.run("send-keys", "j")
            time.sleep(0.1)
            if f"╭─ {agent} " in self.run("capture-pane", "-p"):
                return
        raise SystemExit(f"the demo has no agent named {agent}")

    def photograph(self, name: str) -> None:
        time.sleep(0.6)
        (IMAGES / name).write_text(svg(self.run("capture-pane", "-p", "-e", "-N")), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("remit", type=Path, help="the binary to run")
    remit = parser.parse_args().remit.resolve()
    os.environ.pop("NO_COLOR", None)
    with tempfile.TemporaryDirectory() as folder:
        terminal = Terminal(Path(folder) / "tmux")
        terminal.run("new-session", "-d", "-x", str(COLUMNS), "-y", str(ROWS), str(remit), "demo")
        try:
            terminal.wait_for("press 3")
            terminal.wait_for("ceiling:")
            terminal.select("poster")
            terminal.photograph("console.svg")
            terminal.run("resize-window", "-y", str(CARD_ROWS))
            terminal.run("send-keys", "3")
            for text in "Held by", "6×", "✓1/2":
                terminal.wait_for(text)
            terminal.photograph("console-approval.svg")
        finally:
            terminal.run("kill-server")


def svg(ansi: str) -> str:
    lines = Text.from_ansi(ansi).split()
    width, height = COLUMNS * CELL_WIDTH + 2 * MARGIN, len(lines) * CELL_HEIGHT + 2 * MARGIN
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:g} {height}" font-family="{FONTS}" font-size="14">',
        f'<rect width="100%" height="100%" rx="8" fill="{BACKGROUND}"/>',
    ]
    console = Console()
    for row, line in enumerate(lines):
        cells = [(column, line.plain[column], line.get_style_at_offset(console, column)) for column in range(len(line))]
        for style, run in groupby(cells, key=lambda cell: cell[2]):
            parts.extend(shapes([(column, character) for column, character, _ in run], row, style))
    return "\n".join([*parts, "</svg>\n"])


def shapes(run: list[tuple[int, str]], row: int, style: Style) -> Iterator[str]:
    """Draw neighbouring cells of one style. Each glyph is placed by itself, so any font keeps to the grid."""
    numbers = (colour.number if colour else None for colour in (style.color, style.bgcolor))
    ink, paper = (None if number is None else PALETTE[number % 8] for number in numbers)
    ink, paper = (paper or BACKGROUND, ink or FOREGROUND) if style.reverse else (ink or FOREGROUND, paper)
    top, faint = MARGIN + row * CELL_HEIGHT, ' opacity=".55"' if style.dim else ""

    def left(column: int) -> float:
        return MARGIN + column * CELL_WIDTH

    if paper:
        size = f'width="{len(run) * CELL_WIDTH:g}" height="{CELL_HEIGHT}"'
        yield f'<rect x="{left(run[0][0]):g}" y="{top}" {size} fill="{paper}" shape-rendering="crispEdges"/>'
    if path := "".join(f"M{left(column) + X:g} {top + Y:g}{STROKES[sign]}" for column, sign in run if sign in STROKES):
        yield f'<path d="{path}" fill="none" stroke="{ink}"{faint}/>'
    # A word at a time, since some viewers place only the first glyph of a text.
    words = groupby(run, key=lambda cell: cell[1] != " " and cell[1] not in STROKES)
    for glyphs in (list(word) for is_word, word in words if is_word):
        places = " ".join(f"{left(column):g}" for column, _ in glyphs)
        weight = ' font-weight="bold"' if style.bold else ""
        text = escape("".join(sign for _, sign in glyphs))
        yield f'<text x="{places}" y="{top + 14}" fill="{ink}"{weight}{faint}>{text}</text>'


if __name__ == "__main__":
    main()
