"""A reviewer's four questions, with their answers."""

from gainly.core.evaluation.assessing.assessment import Assessment
from gainly.core.evaluation.assessing.yardsticks import NAMES
from gainly.core.explain.trust.splits import about_splits
from gainly.core.explain.trust.stability import about_stability
from gainly.core.explain.trust.trends import about_trends
from gainly.core.explain.trust.yardsticks import about_yardsticks
from gainly.core.i18n.messages import Message, msg

QUESTIONS = {
    "yardstick": msg("Would a larger model do much better?"),
    "stability": msg("Would other rows give another tree?"),
    "splits": msg("Are the splits real?"),
    "trends": msg("Does the tree move in a sensible direction?"),
}


def review(found: Assessment) -> list[tuple[Message, Message]]:
    """A reviewer's questions, each with its answer."""
    lines = []
    if {*NAMES} & {*found.parts}:
        lines.append((QUESTIONS["yardstick"], about_yardsticks(found.run, found.yardsticks)))
    if found.stability:
        lines.append((QUESTIONS["stability"], about_stability(found.stability)))
    elif "stability" in found.parts:
        lines.append(
            (
                QUESTIONS["stability"],
                msg("This has not been tested. Resample the rows on Evaluate, under Trust."),
            )
        )
    if found.splits:
        lines.append((QUESTIONS["splits"], about_splits(found.splits)))
    return [*lines, (QUESTIONS["trends"], about_trends(found.run.fit))]
