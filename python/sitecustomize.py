"""Python imports this as it starts, because `warpwise run` puts this folder first on PYTHONPATH."""

import importlib.machinery
import importlib.util
import itertools
import os
import sys

if "WARPWISE_CHANNEL" in os.environ:
    from warpwise import hooks

    hooks.install()

# The sitecustomize that this one hides. Only later folders are searched, because it may be another copy of this one.
_later = list(itertools.takewhile(lambda folder: folder != os.path.dirname(__file__), reversed(sys.path)))[::-1]
_hidden = importlib.machinery.PathFinder.find_spec("sitecustomize", _later) if _later != sys.path else None
if _hidden is not None and _hidden.loader is not None:
    _hidden.loader.exec_module(importlib.util.module_from_spec(_hidden))
