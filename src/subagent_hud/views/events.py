"""What wakes a live view: changed files, keys and signals, all on one queue."""

import logging
import os
import signal
import threading
from queue import Empty, SimpleQueue

import watchfiles

CHANGED, RESIZED, QUIT = "changed", "resized", "quit"
SIGNALS = {"SIGINT": QUIT, "SIGTERM": QUIT, "SIGHUP": QUIT, "SIGWINCH": RESIZED}


class Events:
    def __init__(self) -> None:
        self.queue: SimpleQueue[str] = SimpleQueue()
        self._folders: set[str] = set()
        self._stop = threading.Event()
        self._threads: list[threading.Thread] = []

    def __enter__(self) -> "Events":
        logging.getLogger("watchfiles").disabled = True  # it would write over the screen
        for name, event in SIGNALS.items():
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), lambda *_, event=event: self.queue.put(event))
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join()

    def wait(self, seconds: float) -> list[str]:
        try:
            events = [self.queue.get(timeout=max(seconds, 0))]
        except Empty:
            return []
        while not self.queue.empty():
            events.append(self.queue.get())
        return events

    def watch(self, folders: list[str]) -> None:
        """Just these, not what is below them: a project can hold thousands of old sessions."""
        existing = set(filter(os.path.isdir, set(folders)))
        if existing != self._folders:
            self._stop.set()
            self._folders, self._stop = existing, threading.Event()
            self._threads = [thread for thread in self._threads if thread.is_alive()]
            if existing:
                self._threads.append(threading.Thread(target=self._watch, args=(existing, self._stop), daemon=True))
                self._threads[-1].start()

    def _watch(self, folders: set[str], stop: threading.Event) -> None:
        catch_up = threading.Timer(0.05, self.queue.put, [CHANGED])  # for what is written before the watch is set
        catch_up.start()
        try:
            for _ in watchfiles.watch(
                *folders, watch_filter=None, debounce=50, step=50, stop_event=stop, recursive=False
            ):
                self.queue.put(CHANGED)
        except (OSError, RuntimeError):
            pass  # out of watches, or a folder has gone: views also poll, so they are only slower
