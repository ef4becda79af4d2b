"""torch.compile generates Triton kernels, which run and are checked like the user's own."""

from __future__ import annotations

from typing import Any

from warpwise import triton_stack
from warpwise.hooks import assign, replace


def adapt_settings(config: Any) -> None:
    assign(config, "use_static_cuda_launcher", False)  # It would load a cubin without its PTX.
    assign(config, "compile_threads", 1)  # Each worker would import PyTorch again.
    assign(config, "shape_padding", False)  # These two only time variants that give the same results.
    assign(config.triton, "autotune_pointwise", False)
    assign(config.triton, "cudagraph_trees", False)  # They need the insides of PyTorch's own allocator.


def adapt_benchmarks(benchmarking: Any) -> None:
    def predict(_original: Any, _benchmarker: Any, function: Any, *_args: Any, **options: Any) -> Any:
        milliseconds = triton_stack.predict_milliseconds(function)
        return triton_stack.summarise(milliseconds, options.get("quantiles"), options.get("return_mode", "mean"))

    for benchmarker in (benchmarking.TritonBenchmarker, benchmarking.InductorBenchmarker):
        replace(benchmarker, "benchmark_gpu")(predict)


def adapt_autotuner(heuristics: Any) -> None:
    """It saves the tensors that a kernel changes, also unset ones. As clones they stay unset, and are no download."""
    replace(heuristics.CachingAutotuner, "copy_args_to_cpu_if_needed")(lambda *_args, **_options: {})
