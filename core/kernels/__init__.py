"""Loops over plain arrays, which numba compiles. Start with `layout.py` and `compile.py`.

Some habits recur here for the sake of speed:

- Arithmetic on booleans in an inner loop avoids a branch that the processor would mispredict. So a loop may
  always write an item, and then keep it by `n += is_wanted`.
- An index is cast to `np.uint32` or `np.uint64` to spare numba's check for negative indices.
- Most kernels allocate nothing. The caller passes working space, and arrays for the results to be written to.
- An argument keeps its type, so an empty array or -1 stands for "none". A kernel is then compiled only once.
"""
