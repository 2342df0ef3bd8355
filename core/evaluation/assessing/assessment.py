"""The yardsticks, the stability and the tests of the splits, together and as JSON."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from gainly.core.evaluation.assessing.split_tests import SplitTests, split_tests
from gainly.core.evaluation.assessing.stability import Stability, stability
from gainly.core.evaluation.assessing.yardsticks import USUAL_SIZES, Yardstick, yardstick
from gainly.core.evaluation.documents import scores_with_diagnostics, scores_with_subgroups
from gainly.core.evaluation.run import Run
from gainly.core.evaluation.scored import Predictions, Scored
from gainly.core.evaluation.trials import Workers
from gainly.core.i18n.messages import msg
from gainly.core.support.errors import GainlyError

PARTS = ("forest", "boosting", "stability", "splits")


@dataclass(frozen=True, eq=False)
class Assessment:
    """What `assess` found about a run. A part that was not among `parts` is left empty."""

    run: Run
    parts: Collection[str] = PARTS
    yardsticks: Mapping[str, Yardstick] = field(default_factory=dict)
    stability: Stability | None = None
    splits: SplitTests | None = None


def validated_parts(parts: Collection[str]) -> Collection[str]:
    """Give back the names of an assessment's parts, and refuse any that is not in PARTS."""
    if unknown := [part for part in parts if part not in PARTS]:
        raise GainlyError(
            msg("There is no part {unknown:q}. There are {keys:q}.", unknown=unknown, keys=PARTS)
        )
    return parts


def assess(result: Run, workers: Workers, parts: Collection[str] = PARTS) -> Assessment:
    """Work out the chosen `parts` of a run's assessment: yardsticks, stability and tests of splits."""
    yardsticks = {}
    for kind in USUAL_SIZES:
        if kind in parts and (ensemble := yardstick(result, kind, workers.progress)):
            yardsticks[kind] = ensemble
    return Assessment(
        result,
        parts,
        yardsticks,
        stability(result, workers) if "stability" in parts else None,
        split_tests(result, progress=workers.progress)
        if "splits" in parts and not result.is_test_hidden
        else None,
    )


def _auc_as_json(scored: Scored) -> dict[str, object]:
    if not isinstance(scored, Predictions):
        return {}
    area = scored.by_name()["auc"]()
    return {"auc": None if math.isnan(area) else area}


def as_document(assessment: Assessment) -> dict[str, Any]:
    """Turn an assessment into plain data, as `gainly assess` writes it in JSON."""
    result = assessment.run
    document: dict[str, Any] = {"tree": None}
    if result.test:
        document["tree"] = scores_with_subgroups(result.test) | _auc_as_json(result.test)
    for kind in USUAL_SIZES:
        if kind not in assessment.parts:
            continue
        document[kind] = None
        if result.test:
            ensemble = assessment.yardsticks[kind]
            scored = ensemble.scored(result)
            document[kind] = scores_with_diagnostics(scored) | _auc_as_json(scored)
            if ensemble.sampled or ensemble.size < USUAL_SIZES[kind]:
                document[kind]["cut_down_to"] = {"size": ensemble.size, "rows": ensemble.sampled}
    if stable := assessment.stability:
        document["stability"] = {
            "resamples": len(stable.others),
            "root": stable.roots,
            "columns": stable.columns,
            "agreement": stable.agreement,
        }
    if assessment.splits:
        tests = assessment.splits.by_node.items()
        document["splits"] = [{"node": node, "p": test.p, "holds": test.holds} for node, test in tests]
    return document
