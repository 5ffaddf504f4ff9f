"""`demo`: plays a scripted session into a temporary folder, and shows it through the real reader."""

import os
import tempfile
import threading
import time

from subagent_hud import HudError
from subagent_hud.clients.finding import find_source
from subagent_hud.options import Options
from subagent_hud.settings.config import load_config
from subagent_hud.storage.cache import Cache
from subagent_hud.views import watch
from subagent_hud.views.canvas import Canvas
from subagent_hud.views.demo_script import BUSIEST, LENGTH, Script
from subagent_hud.views.following import Follower


def run(options: Options) -> None:
    if options.path:
        raise HudError("demo takes no path")
    config, live = load_config(Cache()), os.isatty(1)
    with tempfile.TemporaryDirectory() as folder:
        script = Script(folder, time.time() - (0 if live else BUSIEST))
        script.write_until(0 if live else BUSIEST)
        follower = Follower(find_source(script.transcript), options, config)
        follower.replay = True
        if not live:
            follower.update(float("inf"))
            watch.print_frame(follower, Canvas(options, config))
            return
        stop = threading.Event()
        player = threading.Thread(target=_play, args=(script, stop))
        player.start()
        try:
            watch.show(follower, canvas := Canvas(options, config), until=time.monotonic() + LENGTH)
        finally:
            stop.set()
            player.join()
        watch.print_frame(follower, canvas)  # the full screen leaves nothing behind


def _play(script: Script, stop: threading.Event) -> None:
    while not stop.wait(0.05):
        script.write_until(time.time() - script.start)
