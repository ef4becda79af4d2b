"""Triton compiles as it always does, and the PTX of each kernel runs in the place of its cubin."""

from __future__ import annotations

import importlib
import os
import re
from collections.abc import Callable, Sequence
from typing import Any

from warpwise import native
from warpwise.hooks import replace

INDUCTOR_KERNEL = re.compile(r"triton_[a-z]{3}_")
_benchmarks = 0


def predict_milliseconds(function: Callable[[], Any]) -> float:
    """Runs the function once; or twice, if the first run had to tune a kernel."""
    global _benchmarks
    cuda = importlib.import_module("torch").cuda
    start, end = cuda.Event(enable_timing=True), cuda.Event(enable_timing=True)
    before = _benchmarks = _benchmarks + 1
    for _ in range(2):
        start.record()
        function()
        end.record()
        cuda.synchronize()
        if _benchmarks == before:
            break
    return float(start.elapsed_time(end))


def summarise(milliseconds: float, quantiles: Sequence[float] | None, return_mode: str) -> float | list[float]:
    if quantiles is not None:
        return milliseconds if len(quantiles) == 1 else [milliseconds] * len(quantiles)
    return [milliseconds] if return_mode == "all" else milliseconds


def adapt_benchmarks(testing: Any) -> None:
    import inspect

    def predict(original: Any, *args: Any, **kwargs: Any) -> float | list[float]:
        given = inspect.signature(original).bind(*args, **kwargs)
        given.apply_defaults()
        options = given.arguments
        for tensor in options["grad_to_none"] or ():
            tensor.grad = None
        return summarise(predict_milliseconds(options["fn"]), options["quantiles"], options["return_mode"])

    for name in ("do_bench", "do_bench_cudagraph"):
        replace(testing, name)(predict)


def adapt(triton: Any) -> None:
    native.library()
    os.environ["TRITON_LIBCUDA_PATH"] = str(native.LIBRARY_FOLDER)
    os.environ["TRITON_DISABLE_LINE_INFO"] = "0"
    if triton.knobs.runtime.interpret:
        native.refuse("TRITON_INTERPRET is set, so Triton would run no kernel that warpwise can check", "unset it")
    compiler = importlib.import_module("triton.compiler.compiler")

    @replace(compiler.CompiledKernel, "_init_handles")
    def load(original: Any, kernel: Any) -> Any:
        if kernel.module is None:
            native.pair_code(kernel.kernel, [kernel.asm["ptx"].encode()])
            generated = INDUCTOR_KERNEL.match(kernel.name) is not None
            native.describe_kernel(kernel.name, native.Stack.TRITON, of_framework=generated)
        return original(kernel)

    # The PTX names the kernel's file, which is no part of Triton's key. A copy of a script would get the other's path.
    @replace(compiler.ASTSource, "hash")
    def hash_with_path(original: Any, source: Any) -> str:
        return f"{original(source)}-{source.fn.fn.__code__.co_filename!a}"

    # Stored timings would skip the checks, and predicted ones must not be stored for a real GPU to find.
    @replace(triton.runtime.Autotuner, "__init__")
    def without_stored_timings(original: Any, tuner: Any, *args: Any, **kwargs: Any) -> None:
        original(tuner, *args, **kwargs)
        tuner.cache_results = False

    adapt_benchmarks(importlib.import_module("triton.testing"))
