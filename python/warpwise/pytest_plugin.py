"""`pytest --warpwise`. Under `warpwise run`, an error fails the test in which it arose."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Generator
from typing import Any

import pytest

from warpwise import native, runners


def is_checked() -> bool:
    return "WARPWISE_CHANNEL" in os.environ


def pytest_addoption(parser: Any) -> None:
    group = parser.getgroup("warpwise")
    group.addoption("--warpwise", action="store_true", help="run CUDA kernels on the CPU, and check them")
    group.addoption("--warpwise-options", default="", metavar="OPTIONS", help="for `warpwise run`")


def find_command() -> str:
    folders = [sysconfig.get_path("scripts"), str(native.LIBRARY_FOLDER.parents[1] / "bin"), *os.get_exec_path()]
    command = shutil.which("warpwise", path=os.pathsep.join(folders))
    if command is None:
        raise pytest.UsageError("--warpwise needs the warpwise command on PATH")
    return command


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> None:
    """Starts pytest again under the command, before a conftest.py can look for a GPU."""
    options = early_config.known_args_namespace
    if not options.warpwise or is_checked():
        return
    run = [find_command(), "run", *shlex.split(options.warpwise_options)]
    if capture := early_config.pluginmanager.getplugin("capturemanager"):
        capture.stop_global_capturing()
    os.execv(run[0], [*run, sys.executable, "--", "-m", "pytest", *map(str, early_config.invocation_params.args)])


def pytest_configure(config: Any) -> None:
    if is_checked():
        runners.watch_findings()
        config.pluginmanager.register(Verdicts())


class Verdicts:
    def pytest_runtest_logstart(self) -> None:
        """What arose before the test is in the final report only."""
        native.take_findings(native.Severity.ERROR)
        native.library().recover()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, None]:
        report = (yield).get_result()
        text, errors = native.take_findings(native.Severity.WARNING)
        if errors and not report.failed:
            vars(report).pop("wasxfail", None)
            report.outcome, report.longrepr = "failed", text
        elif text:
            report.sections.append(("warpwise", text))
