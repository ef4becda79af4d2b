"""The functions of libwarpwise_python.so, which src/front/python defines and describes."""

from __future__ import annotations

import atexit
import ctypes
import enum
import functools
import os
from collections.abc import Sequence
from ctypes import POINTER, byref, c_bool, c_char_p, c_double, c_int, c_size_t, c_uint8, c_uint64, c_void_p
from pathlib import Path
from typing import Any, NoReturn

LIBRARY_FOLDER = Path(__file__).parents[2]
Compute = ctypes.CFUNCTYPE(None)

SIGNATURES: dict[str, tuple[Any, ...]] = {  # The result comes first.
    "allocate": (c_void_p, c_size_t, c_int, c_void_p),
    "attach": (None,),
    "await_turn": (c_int, c_void_p, POINTER(c_bool)),
    "describe_kernel": (None, c_char_p, c_char_p, c_int, c_bool),
    "detach": (None,),
    "find_unset_elements": (c_int, c_uint64, c_uint64, c_void_p, c_size_t),
    "has_unset_bytes": (c_bool, c_uint64, c_uint64),
    "host_address": (c_void_p, c_uint64, c_uint64),
    "is_library_file": (c_bool, c_char_p),
    "memory_use": (c_int, c_int, c_bool, POINTER(c_uint64), POINTER(c_uint64)),
    "name_operator": (c_void_p, c_char_p),
    "pair_code": (c_int, c_char_p, POINTER(c_char_p), c_size_t),
    "recover": (None,),
    "refuse": (None, c_char_p, c_char_p),
    "release": (None, c_void_p, c_size_t, c_int, c_void_p),
    "remark": (None, c_char_p),
    "speak": (None, c_int),
    "submit_operator": (c_int, c_void_p, c_void_p, c_char_p, c_void_p, c_double, c_uint8, c_void_p),
    "take_findings": (c_char_p, c_uint8, POINTER(c_int)),
    "unset_elements": (c_int, c_void_p, c_uint64, c_uint64, c_void_p, c_size_t, c_uint64),
    "watch_findings": (None, c_char_p),
}


class Stack(enum.IntEnum):
    NUMBA = 0
    CUPY = 1
    TORCH = 2
    TRITON = 3


class Severity(enum.IntEnum):
    ERROR = 0
    WARNING = 1
    NOTE = 2


@functools.cache
def library() -> Any:
    """Loads the library. From then on, the lines in this process's findings are Python's."""
    loaded = ctypes.CDLL(str(LIBRARY_FOLDER / "libwarpwise_python.so"))
    for name, (result, *arguments) in SIGNATURES.items():
        function = loaded[f"warpwise_{name}"]
        function.restype, function.argtypes = result, arguments
        setattr(loaded, name, function)
    loaded.attach()
    atexit.register(loaded.detach)
    return loaded


def load_stand_ins() -> None:
    """A stack opens NVIDIA's own libraries by their paths. Functions that are loaded globally before that still win."""
    for name in ("cublas", "cufft"):
        ctypes.CDLL(str(LIBRARY_FOLDER / f"libwarpwise_{name}.so"), ctypes.RTLD_GLOBAL)


def check(status: int) -> None:
    if status != 0:
        describe = ctypes.CDLL(str(LIBRARY_FOLDER / "libcudart.so.13")).cudaGetErrorString
        describe.restype = c_char_p
        raise RuntimeError(f"CUDA error: {describe(status).decode()}")


def refuse(message: str, advice: str = "") -> NoReturn:
    """Ends the run with status 125. An exception could be caught, and the script would then seem to have passed."""
    import sys

    sys.stdout.flush()
    library().refuse(os.fsencode(message), os.fsencode(advice))
    raise AssertionError("the run should have ended")


def remark(text: str) -> None:
    library().remark(os.fsencode(text))


def is_library_file(path: str) -> bool:
    return bool(library().is_library_file(os.fsencode(path)))


def describe_kernel(symbol: str, stack: Stack, name: str | None = None, of_framework: bool = False) -> None:
    library().describe_kernel(symbol.encode(), name and name.encode(), stack, of_framework)


def pair_code(cubin: bytes, units: Sequence[bytes]) -> None:
    """Has this PTX run wherever the cubin is loaded. The cubin still tells how many registers each kernel has."""
    check(library().pair_code(cubin, (c_char_p * len(units))(*units), len(units)))


def take_findings(least: Severity) -> tuple[str, int]:
    """The text of the findings since the last call, and the number of errors."""
    errors = c_int()
    return library().take_findings(least, byref(errors)).decode(errors="replace"), errors.value
