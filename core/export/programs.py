"""What the exported programs share: their templates, and what a row gets at the node where it ends."""

import jinja2

from gainly.core.models.fitted import FittedModel
from gainly.core.models.targets import NumberTarget

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("gainly.core.export"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def merits(model: FittedModel, node: int) -> dict[int, float]:
    """The classes' shares, or with costs what each would save; under regression the mean."""
    target, statistics = model.tree.target, model.tree.statistics[node]
    if isinstance(target, NumberTarget):
        return {0: float(statistics[1])}
    found = target.merits(statistics / model.tree.weight[node]).tolist()
    return {k: merit for k, merit in enumerate(found) if merit or not target.is_majority_vote}
