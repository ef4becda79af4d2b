"""Puts our kernels in the place of all those that PyTorch has for CUDA."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable
from typing import Any

import torch

from warpwise.torch_stack import operators, rules, substitutes

_library = torch.library.Library("aten", "IMPL")
operator_named = functools.cache(operators.Operator)  # Reading a thousand schemas would slow every start.


def enter(kernel: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    with torch._C.DisableTorchFunction():  # Such as the default device.
        return kernel(*args, **kwargs)


def run(name: str, *args: Any, **kwargs: Any) -> Any:
    return operator_named(name)(*args, **kwargs)


def copy(original: Any, target: Any, source: Any, non_blocking: bool = False) -> Any:
    """Between the host and the device, PyTorch's own code needs nothing but cudaMemcpyAsync."""
    if target.is_cuda and source.is_cuda:
        return run("aten::copy_", target, source)
    return original.call_boxed(torch._C.DispatchKeySet(torch._C.DispatchKey.CUDA), target, source, non_blocking)


def hide_from_dynamo(function: Callable[..., Any]) -> None:
    """Under torch.compile, every Python frame that starts would be traced."""
    frames = torch._C._dynamo.eval_frame
    skip = frames._FrameAction.SKIP
    frames.set_code_exec_strategy(function.__code__, frames._FrameExecStrategy(skip, skip))


def register() -> None:
    names = [*torch._C._dispatch_get_registrations_for_dispatch_key("CUDA"), *rules.ALSO_REPLACED]
    kernels: dict[str, Callable[..., Any]] = {
        name: functools.partial(run, name)
        for name in names
        if name.startswith("aten::") and name.removeprefix("aten::").partition(".")[0] not in rules.KEPT
    }
    kernels.update(substitutes.COMPOSED)
    kernels["aten::copy_"] = functools.partial(copy, torch.library.get_kernel("aten::copy_", "CUDA"))
    hide_from_dynamo(enter)
    hide_from_dynamo(operators.replay)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # That a kernel is being replaced.
        for name, kernel in kernels.items():
            _library.impl(name, functools.partial(enter, kernel), "CUDA")
        for name, kernel in substitutes.DIFFERENTIABLE.items():
            _library.impl(name, functools.partial(enter, kernel), "AutogradCUDA")
