"""Draws docs/picture.svg from the program's real output. `make picture` runs it."""

import json
import re
import subprocess
import sys
import tempfile
from io import StringIO
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from subagent_hud.fields import iso
from subagent_hud.views.demo_script import BUSIEST, Script

WIDTH, START = 112, 1_800_000_000
PALETTE = ["1d1f21", "f07178", "a5d67f", "f0c674", "82aaff", "c792ea", "7fdbca", "d6dae0"]


def main():
    console = Console(file=StringIO(), record=True, width=WIDTH)
    with tempfile.TemporaryDirectory() as home:
        script = Script(home, START)
        script.write_until(BUSIEST)
        (head := Path(home, "shop/.git/HEAD")).parent.mkdir(parents=True)
        head.write_text("ref: refs/heads/main")
        payload = {
            "transcript_path": script.transcript,
            "cwd": f"{home}/shop",
            "model": {"display_name": "Opus 5.6"},
            "context_window": {"used_percentage": 28},
            "cost": {"total_cost_usd": 0.13},
        }
        for title, arguments in (("the status line", []), ("subagent-hud tree", ["tree", script.transcript])):
            flags = f"--color=always --width={WIDTH} --now={iso(START + BUSIEST)}".split()
            call = [sys.executable, "-m", "subagent_hud", *arguments, *flags]
            output = subprocess.check_output(call, input=json.dumps(payload).encode(), env={"HOME": home})
            console.rule(Text(title, "dim"), align="left", style="dim")
            console.print(Text.from_ansi(output.decode().rstrip() + "\n" * (not arguments)))
    colors = [tuple(bytes.fromhex(color)) for color in PALETTE]
    svg = console.export_svg(title="subagent-hud", theme=TerminalTheme(colors[0], colors[-1], colors), unique_id="hud")
    svg = re.sub(r"@font-face \{.*?\}\s*", "", svg, flags=re.DOTALL)  # it would be fetched from the network
    svg = svg.replace("Fira Code, monospace", "Menlo, DejaVu Sans Mono, Consolas, monospace")
    svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1)
    Path(__file__).with_suffix(".svg").write_text(svg, encoding="utf-8")


if __name__ == "__main__":
    main()
