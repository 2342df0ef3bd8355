"""What a model answers for some rows."""

from dataclasses import dataclass

from gainly.core.i18n.messages import Message
from gainly.core.kernels.route import Routes


@dataclass(frozen=True, eq=False)
class Routed:
    """Where prediction took each row, with warnings about values that training never saw."""

    routes: Routes
    warnings: tuple[Message, ...]
