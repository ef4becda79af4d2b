# The sine of a large angle and tl.device_print both use local memory, which Triton addresses with 32 bits.
import torch
import triton
import triton.language as tl


@triton.jit
def sines(angles, results, TILE: tl.constexpr):
    index = tl.program_id(0) * TILE + tl.arange(0, TILE)
    tl.store(results + index, tl.sin(tl.load(angles + index)))
    if tl.program_id(0) == 1:
        tl.device_print("program", tl.program_id(0))


for dtype in (torch.float32, torch.float64):
    angles = 10 ** torch.linspace(0, 15, 64, device="cuda", dtype=dtype)
    results = torch.empty_like(angles)
    sines[(2,)](angles, results, TILE=32, num_warps=1)
    torch.testing.assert_close(results, angles.sin())
