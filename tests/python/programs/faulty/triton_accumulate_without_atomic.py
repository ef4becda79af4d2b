# Sums the columns of a matrix in Triton: each program sums a band of 8 rows and adds that to the shared totals.
# Mistake: the programs add to the totals with a load and a store instead of an atomic, so updates can be lost.
# says: tl\.atomic_add
import sys

import torch
import triton
import triton.language as tl

FIXED = "fixed" in sys.argv[1:]


@triton.jit
def column_sums(matrix, totals, BAND: tl.constexpr, WIDTH: tl.constexpr, FIXED: tl.constexpr):
    rows = tl.program_id(0) * BAND + tl.arange(0, BAND)
    columns = tl.arange(0, WIDTH)
    band_sum = tl.sum(tl.load(matrix + rows[:, None] * WIDTH + columns[None, :]), axis=0)
    if FIXED:
        tl.atomic_add(totals + columns, band_sum)
    else:
        running = tl.load(totals + columns)  # fault: race
        running += band_sum
        tl.store(totals + columns, running)  # fault: race


matrix = (torch.arange(48 * 128, device="cuda") % 19).float().view(48, 128)
totals = torch.zeros(128, device="cuda")
column_sums[(48 // 8,)](matrix, totals, BAND=8, WIDTH=128, FIXED=FIXED)  # fault: race

print("matches torch:", torch.equal(totals, matrix.sum(dim=0)))
print(f"checksum: {totals.sum().item():.0f}")
