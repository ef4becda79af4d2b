"""Adapts Triton, PyTorch, Numba and CuPy to `warpwise run`. A script never needs to import this."""
