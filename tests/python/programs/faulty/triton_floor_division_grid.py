# Computes the squared errors of 700 predictions with a Triton kernel, and sums them with torch.
# Mistake: the grid is rounded down, so the last 60 elements of a torch.empty tensor are summed without being written.
# says: triton\.cdiv
# says: `squared_error` was launched
import sys

import torch
import triton
import triton.language as tl

FIXED = "fixed" in sys.argv[1:]
BLOCK = 128


@triton.jit
def squared_error(predicted, actual, errors, count, BLOCK: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = index < count
    difference = tl.load(predicted + index, mask=inside) - tl.load(actual + index, mask=inside)
    tl.store(errors + index, difference * difference, mask=inside)


count = 700
predicted = (torch.arange(count) % 13).float().cuda()
actual = (torch.arange(count) % 9).float().cuda()
errors = torch.empty(count, device="cuda")
programs = triton.cdiv(count, BLOCK) if FIXED else count // BLOCK
squared_error[(programs,)](predicted, actual, errors, count, BLOCK=BLOCK)  # fault: uninitialized|unwritten-output
total = errors.sum().item()  # fault: uninitialized|unwritten-output

print("matches torch:", total == (predicted - actual).square().sum().item())
print(f"sum of squared errors: {total:.0f}")
