"""How long work reports on itself. A listener cancels the work by raising."""

from collections.abc import Callable

Progress = Callable[[float, str], None]


def silently(share_done: float, doing: str) -> None:
    """Listen to nothing."""
