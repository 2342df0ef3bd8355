"""A reviewer's four questions, with their answers."""

from gainly.core.evaluation.assessing.assessment import Assessment
from gainly.core.evaluation.assessing.yardsticks import USUAL_SIZES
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


def review(assessment: Assessment) -> list[tuple[Message, Message]]:
    """Pair each of a reviewer's questions that the assessment covers with its answer."""
    lines = []
    if any(kind in assessment.parts for kind in USUAL_SIZES):
        lines.append((QUESTIONS["yardstick"], about_yardsticks(assessment.run, assessment.yardsticks)))
    if assessment.stability:
        lines.append((QUESTIONS["stability"], about_stability(assessment.stability)))
    elif "stability" in assessment.parts:
        untested = msg("This has not been tested. Resample the rows on Evaluate, under Trust.")
        lines.append((QUESTIONS["stability"], untested))
    if assessment.splits:
        lines.append((QUESTIONS["splits"], about_splits(assessment.splits)))
    return [*lines, (QUESTIONS["trends"], about_trends(assessment.run.fit))]
