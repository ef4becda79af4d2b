"""Adapts each stack just after it has been imported. Every Python of a run loads this file, so it imports little."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

OLDEST_PYTHON = (3, 10)
LINK_CUBLAS = ("torch", "cupy")

# For each module: the function of this package that adapts it, and the distribution whose version matters.
ADAPTERS = {
    "torch": ("torch_stack.adapt", "torch"),
    "torch.utils.cpp_extension": ("torch_stack.extensions.adapt", "torch"),
    "torch._inductor.config": ("torch_stack.compiler.adapt_settings", "torch"),
    "torch._inductor.runtime.benchmarking": ("torch_stack.compiler.adapt_benchmarks", "torch"),
    "torch._inductor.runtime.triton_heuristics": ("torch_stack.compiler.adapt_autotuner", "torch"),
    "triton": ("triton_stack.adapt", "triton"),
    "numba.cuda": ("numba_stack.adapt", "numba-cuda"),
    "cupy": ("cupy_stack.adapt", "cupy"),
    "_pytest.config": ("runners.adapt_pytest", "pytest"),
    "IPython.core.interactiveshell": ("runners.adapt_notebook", "ipython"),
}


class AfterImport:
    """A finder that leaves the finding to the others, and calls `then` once one of `names` has been executed."""

    def __init__(self, names: Sequence[str], then: Callable[[str, ModuleType], None]) -> None:
        self.names, self.then = frozenset(names), then
        self.searching: set[str] = set()

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self.names or name in self.searching:  # Another finder may ask all of them in its turn.
            return None
        self.searching.add(name)
        try:
            spec = next(filter(None, (finder.find_spec(name, path, target) for finder in list(sys.meta_path))), None)
        finally:
            self.searching.discard(name)
        if spec is not None and spec.loader is not None:
            loader: Any = ReportingLoader(spec, self.then)
            spec.loader = loader
        return spec


class ReportingLoader:
    def __init__(self, spec: ModuleSpec, then: Callable[[str, ModuleType], None]) -> None:
        self.spec, self.then = spec, then
        self.loader: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self.spec.loader = self.loader
        if self.spec.name in LINK_CUBLAS:
            importlib.import_module("warpwise.native").load_stand_ins()
        self.loader.exec_module(module)
        self.then(self.spec.name, module)


def replace(owner: Any, name: str) -> Callable[[Callable[..., Any]], None]:
    """A decorator that puts a function in the place of `owner.name`. Its first argument is what was there before."""
    import functools

    original = getattr(owner, name)

    def put(function: Callable[..., Any]) -> None:
        @functools.wraps(original)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            return function(original, *args, **kwargs)

        setattr(owner, name, wrapper)

    return put


def assign(owner: Any, name: str, value: Any) -> None:
    """Sets an attribute that must exist, so that a renamed one is noticed."""
    getattr(owner, name)
    setattr(owner, name, value)


def version_of(distribution: str) -> str:
    import importlib.metadata

    try:
        return importlib.metadata.version(distribution)
    except importlib.metadata.PackageNotFoundError:  # CuPy has a name for each release of CUDA.
        return str(getattr(sys.modules.get(distribution), "__version__", "(not installed)"))


def misfit(distribution: str, error: Exception) -> str:
    return f"warpwise does not fit {distribution} {version_of(distribution)}: {type(error).__name__}: {error}"


def adapt(name: str, module: ModuleType) -> None:
    function, distribution = ADAPTERS[name]
    if sys.version_info < OLDEST_PYTHON:
        if function.startswith("runners"):
            return
        sys.exit(f"warpwise needs Python 3.10 or newer to check {distribution}")
    home, _, function = function.rpartition(".")
    try:
        getattr(importlib.import_module(f"warpwise.{home}"), function)(module)
    except Exception as error:
        from warpwise import native

        native.refuse(misfit(distribution, error), "docs/python.md lists the versions that are tested")


def install() -> None:
    if not any(isinstance(finder, AfterImport) for finder in sys.meta_path):
        sys.meta_path.insert(0, AfterImport(list(ADAPTERS), adapt))
