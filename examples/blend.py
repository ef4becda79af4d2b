"""Blends two vectors with a Triton kernel whose store has no mask. On a GPU it prints the right answer all the same.

warpwise run examples/blend.py              reports the overrun
warpwise run examples/blend.py -- masked    is right
"""

import sys

import torch
import triton
import triton.language as tl


@triton.jit
def blend(first, second, result, count, BLOCK: tl.constexpr, MASKED: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = index < count
    mean = (tl.load(first + index, mask=inside) + tl.load(second + index, mask=inside)) / 2
    if MASKED:
        tl.store(result + index, mean, mask=inside)
    else:
        tl.store(result + index, mean)


first, second = torch.rand(2, 1000, device="cuda")
result = torch.empty_like(first)
blend[(triton.cdiv(1000, 256),)](first, second, result, 1000, BLOCK=256, MASKED="masked" in sys.argv)
print("matches torch:", torch.allclose(result, (first + second) / 2))
