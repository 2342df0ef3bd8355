"""The yardsticks, the stability and the tests of the splits, together and as JSON."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from gainly.core.evaluation.assessing.split_tests import SplitTests, split_tests
from gainly.core.evaluation.assessing.stability import Stability, stability
from gainly.core.evaluation.assessing.yardsticks import NAMES, Yardstick, yardstick
from gainly.core.evaluation.intervals import with_interval
from gainly.core.evaluation.run import Run
from gainly.core.evaluation.scored import Predictions, Scored
from gainly.core.evaluation.trials import Workers
from gainly.core.i18n.messages import msg
from gainly.core.support.errors import GainlyError

PARTS = ("forest", "boosting", "stability", "splits")


@dataclass(frozen=True, eq=False)
class Assessment:
    run: Run
    parts: Collection[str] = PARTS
    yardsticks: Mapping[str, Yardstick] = field(default_factory=dict)
    stability: Stability | None = None
    splits: SplitTests | None = None


def checked(parts: Collection[str]) -> Collection[str]:
    if unknown := [part for part in parts if part not in PARTS]:
        raise GainlyError(
            msg("There is no part {unknown:q}. There are {keys:q}.", unknown=unknown, keys=PARTS)
        )
    return parts


def assess(result: Run, workers: Workers, parts: Collection[str] = PARTS) -> Assessment:
    found = {kind: yardstick(result, kind, workers.progress) for kind in NAMES if kind in parts}
    return Assessment(
        result,
        parts,
        {kind: entry for kind, entry in found.items() if entry},
        stability(result, workers) if "stability" in parts else None,
        split_tests(result, progress=workers.progress) if "splits" in parts else None,
    )


def _figures(scored: Scored) -> dict[str, object]:
    if not isinstance(scored, Predictions):
        return with_interval(scored)
    area = scored.by_name()["auc"]()
    return with_interval(scored) | {"auc": None if math.isnan(area) else area}


def as_document(found: Assessment) -> dict[str, Any]:
    result = found.run
    document: dict[str, Any] = {"tree": result.test and _figures(result.test)}
    for kind in (kind for kind in NAMES if kind in found.parts):
        document[kind] = _figures(found.yardsticks[kind].scored(result)) if result.test else None
    if stable := found.stability:
        document["stability"] = {
            "resamples": len(stable.others),
            "root": stable.roots,
            "columns": stable.columns,
            "agreement": stable.agreement,
        }
    if found.splits:
        tests = found.splits.by_node.items()
        document["splits"] = [{"node": node, "p": test.p, "holds": test.holds} for node, test in tests]
    return document
