"""Numba compiles with lines and without link-time optimisation, and the PTX that it links runs in the cubin's place."""

from __future__ import annotations

import importlib
from typing import Any

from warpwise import native
from warpwise.hooks import assign, replace


def adapt(_cuda: Any) -> None:
    native.library().speak(native.Stack.NUMBA)
    importlib.import_module("numba_cuda")  # Numba's own, older CUDA target has the same name and other insides.
    dispatcher = importlib.import_module("numba.cuda.dispatcher")
    driver = importlib.import_module("numba.cuda.cudadrv.driver")

    @replace(dispatcher.CUDADispatcher, "__init__")
    def with_lines(original: Any, function: Any, *args: Any, **kwargs: Any) -> None:
        original(function, *args, **kwargs)
        function.targetoptions.update(lto=False, lineinfo=not function.targetoptions.get("debug"))

    # A cached kernel has only its cubin.
    assign(dispatcher.CUDADispatcher, "enable_caching", lambda _function: None)

    @replace(dispatcher._Kernel, "bind")
    def describe(original: Any, kernel: Any) -> Any:
        function = kernel.py_func
        generated = native.is_library_file(function.__code__.co_filename)
        native.describe_kernel(kernel.entry_name, native.Stack.NUMBA, function.__name__, generated)
        return original(kernel)

    @replace(driver._Linker, "complete")
    def link(original: Any, linker: Any) -> Any:
        units = [bytes(code.code).rstrip(b"\0") for code in linker._object_codes if code.code_type == "ptx"]
        cubin = original(linker)
        if units:
            native.pair_code(bytes(cubin.code), units)
        return cubin
