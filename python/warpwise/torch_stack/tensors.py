"""The host's view of a tensor on the device, and the list of what an operator does to which tensors."""

from __future__ import annotations

import array
import ctypes
import enum
from collections.abc import Callable
from typing import Any

import torch

from warpwise import native

CPU = torch.device("cpu")
library = native.library()


class Access(enum.IntEnum):
    """As core::LibraryOperand has them."""

    READ = 0
    WRITE = 1
    UPDATE = 2
    PEEK = 3  # Reads elements that may be unset.


def reach(tensor: Any) -> int:
    """How many elements there are from the first to the last, gaps included."""
    if tensor.is_contiguous():
        return int(tensor.numel())
    return 1 + sum((count - 1) * stride for count, stride in zip(tensor.shape, tensor.stride()))


def host_address(tensor: Any, size: int) -> int:
    address = library.host_address(tensor.data_ptr(), size)
    if address is None:
        raise RuntimeError("CUDA error: a tensor's elements lie outside its memory, or that memory was freed")
    return int(address)


def on_host(tensor: Any) -> Any:
    """A CPU tensor in the same memory. It does not keep that memory alive."""
    view = torch.empty(0, dtype=tensor.dtype)
    size = reach(tensor) * tensor.element_size()
    if size <= 0:
        return view.new_empty(tensor.shape)
    storage = torch._C._construct_storage_from_data_pointer(host_address(tensor, size), CPU, size)
    view.set_(storage, 0, tensor.shape, tensor.stride())
    if tensor.is_conj():
        view = view.conj()
    return torch._neg_view(view) if tensor.is_neg() else view


def store(target: Any, result: Any) -> None:
    """Writes a CPU tensor into one on the device. The checks are not told."""
    dense = result.is_contiguous() and target.is_contiguous() and result.dtype == target.dtype
    if dense and not (result.is_complex() or result.is_neg() or target.is_neg()):
        if size := result.nbytes:
            ctypes.memmove(host_address(target, size), result.data_ptr(), size)
    else:
        on_host(target).copy_(result)


def map_tensors(function: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return function(value)
    if isinstance(value, (list, tuple)):
        return type(value)([map_tensors(function, item) for item in value])
    if isinstance(value, dict):
        return {name: map_tensors(function, item) for name, item in value.items()}
    return value


def tensors_in(value: Any) -> list[Any]:
    found: list[Any] = []
    map_tensors(found.append, value)
    return found


class Operands:
    """In the form that warpwise_submit_operator reads."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.numbers = array.array("Q")

    def add(self, name: str, access: Access, tensor: Any) -> None:
        self.names.append(name)
        self.numbers.extend(
            (access, tensor.data_ptr(), tensor.element_size(), tensor.dim(), *tensor.shape, *tensor.stride())
        )


def has_unset_elements(tensor: Any) -> bool:
    """It may also say so for an unset gap between them."""
    size = reach(tensor) * tensor.element_size()
    return bool(tensor.is_cuda and size > 0 and library.has_unset_bytes(tensor.data_ptr(), size))


def unset_flags(tensor: Any) -> Any:
    """A CPU tensor of the same shape that is true where this one is unset."""
    if not has_unset_elements(tensor):
        return torch.zeros(tensor.shape, dtype=torch.bool)
    flags = torch.zeros(reach(tensor), dtype=torch.bool)
    native.check(library.find_unset_elements(tensor.data_ptr(), tensor.element_size(), flags.data_ptr(), len(flags)))
    return flags.as_strided(tensor.shape, tensor.stride()).contiguous()


def make_unset(operator: int, tensor: Any, where: Any, source: Any) -> None:
    if not where.any():
        return
    flags = torch.zeros(reach(tensor), dtype=torch.bool)
    flags.as_strided(tensor.shape, tensor.stride()).copy_(where)
    elements = (tensor.data_ptr(), tensor.element_size(), flags.data_ptr(), len(flags))
    native.check(library.unset_elements(operator, *elements, source.data_ptr()))
