# Transposes a matrix with Numba through a 16 by 16 tile in shared memory.
# Mistake: no syncthreads between filling the tile and reading the elements that other threads put there.
# says: cuda\.syncthreads\(\)
# says: in transpose:
import sys

import numpy as np
from numba import cuda, int32

FIXED = "fixed" in sys.argv[1:]
TILE = 16


@cuda.jit
def transpose(source, target):
    tile = cuda.shared.array((TILE, TILE), int32)
    across, down = cuda.threadIdx.x, cuda.threadIdx.y
    left, top = cuda.blockIdx.x * TILE, cuda.blockIdx.y * TILE
    tile[down, across] = source[top + down, left + across]  # fault: race
    if FIXED:
        cuda.syncthreads()
    target[left + down, top + across] = tile[across, down]  # fault: race|uninitialized


source = np.arange(32 * 48, dtype=np.int32).reshape(32, 48)
target = cuda.device_array((48, 32), dtype=np.int32)
transpose[(48 // TILE, 32 // TILE), (TILE, TILE)](cuda.to_device(source), target)  # fault: race

result = target.copy_to_host()
print("matches numpy:", np.array_equal(result, source.T))
print("sum of the last row:", int(result[-1].sum()))
