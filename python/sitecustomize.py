"""Python imports this as it starts, because `warpwise run` puts this folder first on PYTHONPATH."""

import importlib.machinery
import importlib.util
import os
import sys

if "WARPWISE_CHANNEL" in os.environ:
    from warpwise import hooks

    hooks.install()

# The installation's own sitecustomize, which this one hides.
_others = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
_hidden = importlib.machinery.PathFinder.find_spec("sitecustomize", _others)
if _hidden is not None and _hidden.loader is not None:
    _hidden.loader.exec_module(importlib.util.module_from_spec(_hidden))
