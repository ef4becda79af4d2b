"""PyTorch's own kernels have no PTX, so its operators are computed by its CPU kernels, in the device's memory."""

from __future__ import annotations

import ctypes
import getpass
import os
import tempfile
from typing import Any

from warpwise import hooks, native
from warpwise.hooks import assign, replace


def adapt_allocator(torch: Any) -> None:
    library = native.library()
    functions = (ctypes.cast(function, ctypes.c_void_p).value for function in (library.allocate, library.release))
    torch._C._cuda_changeCurrentAllocator(torch._C._cuda_customAllocator(*functions))

    def statistics(device: int, resets_peak: bool = False) -> dict[str, Any]:
        now, peak = ctypes.c_uint64(), ctypes.c_uint64()
        native.check(library.memory_use(device, resets_peak, ctypes.byref(now), ctypes.byref(peak)))
        use = {"all": {"current": now.value, "peak": peak.value}}
        return dict.fromkeys(("allocated_bytes", "reserved_bytes", "active_bytes", "requested_bytes"), use)

    # PyTorch keeps no statistics for an allocator that is not its own.
    assign(torch._C, "_cuda_memoryStats", statistics)
    assign(torch._C, "_cuda_resetPeakMemoryStats", lambda device: statistics(device, True) and None)
    assign(torch._C, "_cuda_resetAccumulatedMemoryStats", lambda _device: None)


def adapt(torch: Any) -> None:
    if torch.version.cuda is None:
        native.remark(f"torch {torch.__version__} was built without CUDA, so none of its tensors is on the device")
        return
    native.library().speak(native.Stack.TORCH)
    adapt_allocator(torch)
    assign(torch.cuda, "_device_count_nvml", lambda: -1)  # It would count this machine's real cards.
    torch._C._set_cudnn_enabled(False)
    for backend in ("flash", "mem_efficient", "cudnn"):
        getattr(torch.backends.cuda, f"enable_{backend}_sdp")(False)
    # What torch.compile chooses here must not be found by a later run on a GPU.
    cache = os.path.join(tempfile.gettempdir(), f"torchinductor_{getpass.getuser()}", "warpwise")
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = cache

    # Not before the device is first used, because many processes import PyTorch and never do.
    @replace(torch._C, "_cuda_init")
    def initialise(original: Any) -> None:
        original()
        try:
            from warpwise.torch_stack import registry

            registry.register()
        except Exception as error:
            native.refuse(hooks.misfit("torch", error), "docs/python.md lists the versions that are tested")
