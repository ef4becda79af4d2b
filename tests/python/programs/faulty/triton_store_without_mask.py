# Blends two vectors of 1000 elements with a Triton kernel, 256 elements a program.
# Mistake: the loads are masked but the store is not, so the last program writes 24 elements past the result.
# says: mask=
# says: launched at
# says: allocated at
import sys

import torch
import triton
import triton.language as tl

FIXED = "fixed" in sys.argv[1:]


@triton.jit
def blend(first, second, result, count, share, BLOCK: tl.constexpr, FIXED: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = index < count
    start = tl.load(first + index, mask=inside, other=0.0)
    end = tl.load(second + index, mask=inside, other=0.0)
    if FIXED:
        tl.store(result + index, start + share * (end - start), mask=inside)
    else:
        tl.store(result + index, start + share * (end - start))  # fault: out-of-bounds


count = 1000
first = (torch.arange(count, device="cuda") % 17).float()
second = (torch.arange(count, device="cuda") % 29).float()
result = torch.empty_like(first)
blend[(triton.cdiv(count, 256),)](first, second, result, count, 0.5, BLOCK=256, FIXED=FIXED)  # fault: out-of-bounds

print("matches torch:", torch.equal(result, torch.lerp(first, second, 0.5)))
print(f"checksum: {result.sum().item():.1f}")
