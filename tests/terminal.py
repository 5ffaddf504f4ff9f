"""The product in a real pseudo-terminal, with an emulator to read its screen."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios

import pyte
from support import COMMAND, eventually


class Terminal:
    def __init__(self, *arguments, columns=100, lines=24, command=COMMAND):
        self.master, self.slave = pty.openpty()
        self.screen, self.raw = pyte.Screen(columns, lines), b""
        self.stream = pyte.ByteStream(self.screen)
        self.resize(columns, lines)
        self.modes = termios.tcgetattr(self.slave)
        self.process = subprocess.Popen(
            [*command, *map(str, arguments)],
            stdin=self.slave,
            stdout=self.slave,
            stderr=self.slave,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.master)
        os.close(self.slave)

    def resize(self, columns, lines):
        self.screen.resize(lines, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("HHHH", lines, columns, 0, 0))

    def press(self, keys):
        os.write(self.master, keys.encode())

    def text(self):
        while select.select([self.master], [], [], 0)[0]:
            self.raw += (data := os.read(self.master, 1 << 16))
            self.stream.feed(data)
        return "\n".join(line.rstrip() for line in self.screen.display)

    def expect(self, *shown, without=()):
        def matches():
            text = self.text()
            return all(words in text for words in shown) and not any(words in text for words in without)

        assert eventually(matches), self.text()

    def selects(self, words):
        assert eventually(lambda: any(line.startswith("❯") and words in line for line in self.text().splitlines())), (
            self.text()
        )

    def ends_restored(self, status=0):
        assert eventually(lambda: self.text() is not None and self.process.poll() is not None)
        self.text()
        assert (self.process.returncode, termios.tcgetattr(self.slave)) == (status, self.modes)
        assert self.raw.rfind(b"\x1b[?1049l") > self.raw.rfind(b"\x1b[?1049h") >= 0
        assert self.raw.rfind(b"\x1b[?25h") > self.raw.rfind(b"\x1b[?25l")
