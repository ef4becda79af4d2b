"""CuPy compiles to PTX with lines, and each of its arrays is an allocation of its own."""

from __future__ import annotations

import importlib
import re
import sys
from types import FrameType
from typing import Any

from warpwise import native, source_lines
from warpwise.hooks import assign, replace

KERNEL = re.compile(r'extern\s+"C"\s+__global__\s+void\s+(\w+)')
OWN_NAMES = ("cupy_", "cupyx_")


def is_called_by_cupy() -> bool:
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_globals.get("__name__", "").startswith("warpwise."):
        frame = frame.f_back
    return frame is not None and frame.f_globals.get("__name__", "").partition(".")[0] in ("cupy", "cupyx")


def adapt_compiler(compiler: Any) -> None:
    assign(compiler, "_use_ptx", True)

    @replace(compiler, "_compile_module_with_cache")
    def with_lines(original: Any, source: str, options: tuple[str, ...] = (), **kwargs: Any) -> Any:
        names = KERNEL.findall(source)
        located = None
        if not any(name.startswith(OWN_NAMES) for name in names):
            located = source_lines.with_script_lines(source, source_lines.candidate_files(native.is_library_file))
        for name in names:
            generated = located is None and (name.startswith(OWN_NAMES) or is_called_by_cupy())
            native.describe_kernel(name, native.Stack.CUPY, of_framework=generated)
        source = located or f"{source_lines.directive(1, source_lines.GENERATED)}\n{source}"
        return original(source, (*options, "--generate-line-info"), **kwargs)

    @replace(compiler, "compile_using_nvcc")
    def nvcc_to_ptx(original: Any, *args: Any, **kwargs: Any) -> Any:
        return original(*args, **{**kwargs, "code_type": "ptx", "separate_compilation": False})


def adapt_allocator(cupy: Any) -> None:
    library = native.library()

    def allocate(size: int, device: int) -> int:
        address = library.allocate(size, device, cupy.cuda.get_current_stream().ptr)
        if address is None:
            raise cupy.cuda.memory.OutOfMemoryError(size, 0)
        return int(address)

    allocator = cupy.cuda.PythonFunctionAllocator(
        allocate, lambda address, device: library.release(address, 0, device, 0)
    )
    cupy.cuda.set_allocator(allocator.malloc)

    def remark_on_pools(original: Any, allocate: Any = None) -> None:
        is_pool = isinstance(getattr(allocate, "__self__", None), cupy.cuda.MemoryPool)
        if is_pool:
            native.remark("the script chose a memory pool of its own, so overruns inside that pool are not seen")
        original(allocate)

    replace(cupy.cuda, "set_allocator")(remark_on_pools)


def adapt(cupy: Any) -> None:
    native.library().speak(native.Stack.CUPY)
    adapt_compiler(importlib.import_module("cupy.cuda.compiler"))
    adapt_allocator(cupy)
    # Its precompiled reductions come as machine code, and the ones that it compiles itself give the same results.
    accelerators = importlib.import_module("cupy._core._accelerator")
    accelerators.set_routine_accelerators([])
    accelerators.set_reduction_accelerators([])
