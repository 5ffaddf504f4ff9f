"""Installs as a new user would, into a path with a space, and runs the result. `make wheel-check` calls it.

The wheel is tried on each interpreter given, and a git URL on this one.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
UV = [sys.executable, "-m", "uv", "--quiet"]


def try_install(requirement, python, home):
    (project := home / "project").mkdir(parents=True)
    places = {"UV_TOOL_DIR": str(home / "my tools"), "UV_TOOL_BIN_DIR": str(home / "bin")}
    install = [*UV, "tool", "install", "--python", python, requirement]
    subprocess.run(install, env=os.environ | places, check=True)

    def run(command, stdin=b""):
        env = {"HOME": str(home), "PATH": f"{home / 'bin'}{os.pathsep}{os.defpath}", "NO_COLOR": "1"}
        result = subprocess.run(
            command, shell=True, input=stdin, env=env, cwd=project, stdout=subprocess.PIPE, check=True
        )
        return result.stdout.decode()

    run("subagent-hud install")
    command = json.loads((home / ".claude/settings.json").read_bytes())["statusLine"]["command"]
    payload = json.dumps({"transcript_path": str(PROJECT / "fixtures/shop.jsonl")}).encode()
    assert "✦ 2/5" in run(command, payload)
    subprocess.run([*install, "--reinstall"], env=os.environ | places, check=True)  # as an upgrade does
    assert "✦ 2/5" in run(command, payload)
    for recording in PROJECT.glob("fixtures/*/*/truth.json"):
        truth = json.loads(recording.read_bytes())
        report = json.loads(
            run(f"subagent-hud --json --all {shlex.quote(str(recording.parent / truth['transcript']))}")
        )
        assert len(report["agents"]) == len(truth["agents"]), recording
    assert "◐ tester" in run("subagent-hud demo")
    run("subagent-hud names on && subagent-hud doctor && subagent-hud uninstall")
    print(f"ok: {Path(requirement).name} on {subprocess.check_output([python, '-V'], text=True).strip()}")


def main():
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        subprocess.run([*UV, "build", "--out-dir", scratch, PROJECT], check=True)
        (wheel,) = scratch.glob("*.whl")
        for number, python in enumerate(sys.argv[1:] or [sys.executable]):
            try_install(str(wheel), python, scratch / f"home {number}")
        try_install(f"git+{PROJECT.as_uri()}", sys.executable, scratch / "home git")


if __name__ == "__main__":
    main()
