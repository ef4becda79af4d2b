# Fills a tensor slice by slice, converts it and reverses it.
# Mistake: the last slice is left out, and the sum at the end consumes it.
# says: torch.zeros
import sys

import torch

FIXED = "fixed" in sys.argv[1:]

rows = torch.empty(4, 8, device="cuda")
for row in range(4 if FIXED else 3):
    rows[row] = row
reversed_rows = rows.double().flip(0)
print(reversed_rows[1:].sum().item())
print(reversed_rows.sum().item())  # fault: uninitialized
