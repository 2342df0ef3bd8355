"""Instructions that numba lacks. They do nothing in plain Python; `numba_internals` compiles them."""


def prefetch(array: object, index: int) -> None:
    """In a kernel, ask the processor to fetch a cell into its cache. The index may be past the end."""
