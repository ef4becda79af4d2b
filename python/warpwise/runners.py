"""Shows findings where they arise: in a test of pytest's, or under a notebook's cell."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any

from warpwise.hooks import replace

PLUGIN = "warpwise.pytest_plugin"


def watch_findings() -> None:
    from warpwise import native

    paths = os.environ.get("WARPWISE_SUPPRESSIONS", "").splitlines()
    rules = (Path(path).read_bytes().removeprefix(b"\xef\xbb\xbf") for path in paths)
    native.library().watch_findings(b"\n".join(rules))


def adapt_pytest(_config: Any) -> None:
    plugins = os.environ.get("PYTEST_PLUGINS", "").split(",")
    if PLUGIN not in plugins:
        os.environ["PYTEST_PLUGINS"] = ",".join(filter(None, [*plugins, PLUGIN]))


def adapt_notebook(shells: Any) -> None:
    from warpwise import native

    def show_findings(_result: Any) -> None:
        text, _ = native.take_findings(native.Severity.NOTE)
        sys.stderr.write(text)
        native.library().recover()

    @replace(shells.InteractiveShell, "init_events")
    def init_events(original: Any, shell: Any) -> None:
        original(shell)
        watch_findings()
        shell.events.register("post_run_cell", show_findings)
