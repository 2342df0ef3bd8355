"""Names that must not collide."""

from collections.abc import Collection


def free_name(wanted: str, taken: Collection[str]) -> str:
    """The wanted name or, if it is taken, the same with a number."""
    names = (wanted if n == 1 else f"{wanted} ({n})" for n in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)
