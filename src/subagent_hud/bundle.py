"""Imports our modules from one file of bytecode.

Finding and opening thirty small modules costs a tick more than all its work. The bundle lies beside the .pyc files
and is checked as they are, against each source's time and size. Without it, imports take the usual way.
"""

import marshal
import os
import sys
from _frozen_importlib import ModuleSpec  # importlib.machinery's, without importing that

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

ROOT = os.path.dirname(__file__)
PATH = f"{ROOT}/__pycache__/bundle.{sys.implementation.cache_tag}.bin"


class Bundle:
    """A finder and loader. It learns each module that it misses, so it holds just what ticks here have needed.

    The file holds the length of an index, the index, and then each module's code.
    """

    def __init__(self) -> None:
        self.index: dict[str, tuple[str, tuple[int, int], int, int]] = {}  # source, its stamp, offset, length
        self.missed: list[str] = []
        try:
            self.file = open(PATH, "rb", buffering=0)  # noqa: SIM115 (read from until the process ends)
            self.start = 4 + int.from_bytes(self.file.read(4))
            length, index = marshal.loads(self.file.read(min(self.start - 4, 1 << 16)))
            if self.file.seek(0, os.SEEK_END) == self.start + length:
                self.index = index
        except (OSError, ValueError, EOFError, TypeError):
            pass

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name in self.index:
            source, stamp, _, _ = self.index[name]
            if stamp == _stamp(ROOT + source):
                spec = ModuleSpec(name, self, origin=ROOT + source)  # type: ignore[arg-type]
                if source.endswith("__init__.py"):
                    spec.submodule_search_locations = [ROOT + source[: -len("/__init__.py")]]
                return spec
        if name.startswith("subagent_hud."):
            self.missed.append(name)
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: "ModuleType") -> None:
        exec(marshal.loads(self._code(module.__name__)), vars(module))

    def save(self) -> None:
        specs = [sys.modules[name].__spec__ for name in self.missed if name in sys.modules]
        if not specs or sys.dont_write_bytecode or not os.access(os.path.dirname(PATH), os.W_OK):
            return
        from subagent_hud.storage.files import write_atomically

        try:
            modules = {name: (source, stamp, self._code(name)) for name, (source, stamp, _, _) in self.index.items()}
            for spec in specs:
                if spec and spec.origin:
                    stamp = _stamp(spec.origin)
                    code = marshal.dumps(spec.loader.get_code(spec.name))  # type: ignore[union-attr]
                    modules[spec.name] = spec.origin.removeprefix(ROOT), stamp, code
            if self.index:
                self.file.close()  # Windows cannot replace an open file
            index, body = {}, b""
            for name, (source, stamp, code) in modules.items():
                index[name] = source, stamp, len(body), len(code)
                body += code
            head = marshal.dumps((len(body), index))
            write_atomically(PATH, len(head).to_bytes(4) + head + body, 0o644)
        except (OSError, ImportError):
            pass

    def _code(self, name: str) -> bytes:
        _, _, offset, length = self.index[name]
        self.file.seek(self.start + offset)
        return self.file.read(length)


def _stamp(path: str) -> tuple[int, int]:
    try:
        status = os.stat(path)
    except OSError:
        return 0, 0
    return status.st_mtime_ns, status.st_size
