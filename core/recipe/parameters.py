"""The table of a tree's parameters. The sidebar, sweeps, the estimator and the stage cache follow it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from gainly.core.i18n.messages import Message, msg
from gainly.core.recipe.algorithms import ALGORITHMS, SIGNIFICANCES
from gainly.core.recipe.criteria import CRITERIA, Criterion
from gainly.core.recipe.fields import Changes, Cut, Label, NodePath, RowNumber, Seed, Share, one_of
from gainly.core.support import limits
from gainly.core.support.documents import Part, invalid

PRUNINGS = {
    "none": msg("None"),
    "error": msg("Error-based (C4.5)"),
    "reduced_error": msg("Reduced-error"),
    "cost_complexity": msg("Cost-complexity (alpha)"),
    "cp": msg("Cost-complexity (cp)"),
    "impurity": msg("To the maximum leaves, by impurity"),
}

OBJECTIVES = {
    "overall": msg("Best on unseen rows"),
    "errors": msg("Fewest errors"),
    "log_loss": msg("Best ranking (log loss)"),
}

_SIGNIFICANCE_LEVELS = (0.0001, 0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1)


@dataclass(frozen=True, eq=False)
class Parameter:
    """A setting of the tree. With `choices` it is a menu, with `stops` a slider, and otherwise a switch."""

    label: Message
    help: Message
    shapes_growth: bool = False  # If not, changing it reuses the grown tree.
    choices: Mapping[str, Message] = field(default_factory=dict)
    stops: tuple[float, ...] = ()  # the values that its slider offers
    off: float | None = None  # the stop that means the same as leaving it unset
    sweep: tuple[float, ...] = ()  # the usual values of a sweep
    pruning: str | None = None  # the method of pruning without which it has no effect
    in_estimator: bool = True  # The scikit-learn estimators take it as a parameter.


def _slider_stops(*runs: tuple[float, float, float]) -> tuple[float, ...]:
    """List the stops of a slider, from runs of (first, last, step)."""
    stops: list[float] = []
    for first, last, step in runs:
        n_steps = round((last - first) / step)
        stops.extend(round(first + i * step, 6) for i in range(n_steps + 1))
    return tuple(stops)


def _refuse_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise invalid(msg("{key:q} must be a number, not true or false."))
    return value


_NOT_BOOLEAN = BeforeValidator(_refuse_boolean)


def _ascending_edges(edges: tuple[float, ...]) -> tuple[float, ...]:
    limits.SPLIT_EDGES.check(len(edges))
    return tuple(sorted(set(edges)))


def _distinct_groups(groups: tuple[tuple[str, ...], ...]) -> tuple[tuple[str, ...], ...]:
    limits.SPLIT_GROUPS.check(len(groups))
    values = [value for group in groups for value in group]
    if not (groups and all(groups)) or len(set(values)) < len(values):
        raise invalid(msg("{key:q} must list some values for each branch, and no value twice."))
    return groups


class Forced(Part):
    """A choice made by hand at the node with this path. Without a column, the node is a leaf.

    With `edges` or `groups`, the split has a branch for each range or list of values. `missing` then numbers,
    from 0, the branch that takes the missing values. The number after the last gives them one of their own.

    A `pruned` choice has no part in growing. It removes the finished tree's split on that column, if the
    node has one, because the split did not hold on the test rows.
    """

    path: NodePath = ()
    column: str | None = None
    threshold: Cut | None = None
    edges: Annotated[tuple[Annotated[Cut, _NOT_BOOLEAN], ...], AfterValidator(_ascending_edges)] | None = None
    groups: Annotated[tuple[tuple[Label, ...], ...], AfterValidator(_distinct_groups)] | None = None
    missing: Annotated[int, Field(ge=0), _NOT_BOOLEAN] | None = None
    pruned: bool = False

    @property
    def is_shaped(self) -> bool:
        """Whether the choice lays down all the split's branches."""
        return self.edges is not None or self.groups is not None

    @property
    def n_known_branches(self) -> int:
        """The number of a shaped split's branches, without any that only missing values take."""
        return len(self.edges or ()) + 1 if self.groups is None else len(self.groups)

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if sum(key is not None for key in (self.threshold, self.edges, self.groups)) > 1:
            raise invalid(msg("{key:q} can have only one of threshold, edges and groups."))
        if self.is_shaped and self.column is None:
            raise invalid(msg("{key:q} has edges or groups, so it needs a column."))
        if self.missing is not None and (not self.is_shaped or self.missing > self.n_known_branches):
            raise invalid(msg("In {key:q}, missing must number a branch of its edges or groups, from 0."))
        return self


def _within_the_limit(choices: tuple[Forced, ...]) -> tuple[Forced, ...]:
    limits.FORCED_CHOICES.check(len(choices))
    return choices


class Validation(Part):
    """Which training rows are set aside for pruning or stopping early: a random share, or rows by number."""

    share: Share = 0.25
    seed: Seed = 0
    rows: tuple[RowNumber, ...] | None = None


class TreeParams(Part):
    """A recipe's `tree` section: the algorithm, when growth stops, the pruning and the choices by hand.

    A parameter that is None takes the algorithm's default, if that has one. `in_force` fills those in.
    """

    algorithm: Annotated[
        str,
        one_of(ALGORITHMS),
        Parameter(
            msg("Algorithm"),
            msg(
                "ID3 picks each split by gain, and C4.5 by gain ratio. J48 is Weka's refined C4.5. "
                "CART always splits two ways. Compact searches for the best tree of a given size. "
                "CHAID merges a column's values by chi-square tests, and splits where the groups differ."
            ),
            shapes_growth=True,
            choices={key: algorithm.name for key, algorithm in ALGORITHMS.items()},
        ),
    ] = "c45"
    criterion: Annotated[
        str | None,
        one_of(CRITERIA),
        Parameter(
            msg("Criterion"),
            msg("Each split lowers this measure of impurity as far as it can."),
            shapes_growth=True,
            choices={
                "gini": msg("Gini index"),
                "entropy": msg("Entropy"),
                "squared_error": msg("Squared error"),
            },
        ),
    ] = None
    max_leaves: Annotated[
        Annotated[int, Field(ge=1, le=limits.NODES.most), _NOT_BOOLEAN] | None,
        Parameter(
            msg("Maximum leaves"),
            msg("With 8, the tree is cut back to the best one that has at most 8 leaves."),
            stops=(*range(1, 21), 24, 28, 32, 40, 48, 64, 100, 128, math.inf),
            off=math.inf,
            sweep=(2, 3, 4, 6, 8, 12, 16, 24, 32, 64),
        ),
    ] = None
    objective: Annotated[
        str | None,
        one_of(OBJECTIVES),
        Parameter(
            msg("Objective"),
            msg(
                "A tree that ranks gives each leaf a rate that can be trusted, "
                "even where no leaf has a rare class in the majority."
            ),
            shapes_growth=True,
            choices=OBJECTIVES,
        ),
    ] = None
    simplest: Annotated[
        bool,
        Parameter(
            msg("Only splits with grounds"),
            msg("The tree stops short of its leaves where further splits would only follow noise."),
        ),
    ] = False
    max_depth: Annotated[
        Annotated[int, Field(ge=0, le=2**31), _NOT_BOOLEAN] | None,
        Parameter(
            msg("Maximum depth"),
            msg("With 3, the tree asks at most three questions on the way to a leaf."),
            shapes_growth=True,
            stops=(*range(21), 25, 30, 40, 50, math.inf),
            off=math.inf,
            sweep=(1, 2, 3, 4, 5, 6, 8, 10, 12, 15),
        ),
    ] = None
    purity: Annotated[
        Annotated[float, Field(ge=0, le=1), _NOT_BOOLEAN] | None,
        Parameter(
            msg("Purity"),
            msg("With 0.9, a node is not split once over 90% of its rows have one class."),
            shapes_growth=True,
            stops=_slider_stops((0.5, 1, 0.01)),
            off=1.0,
            sweep=(0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.99, 1),
        ),
    ] = None
    min_gain: Annotated[
        Annotated[float, Field(ge=0), _NOT_BOOLEAN] | None,
        Parameter(
            msg("Minimum gain"),
            msg("With 0.05, a node is not split if its best split gains less than 0.05."),
            shapes_growth=True,
            stops=_slider_stops((0, 0.01, 0.001), (0.015, 0.1, 0.005), (0.11, 0.3, 0.01), (0.35, 1, 0.05)),
            off=0.0,
            sweep=(0, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3),
        ),
    ] = None
    min_leaf: Annotated[
        Annotated[float, Field(ge=0, le=1e15), _NOT_BOOLEAN] | None,
        Parameter(
            msg("Minimum leaf"),
            msg("With 10, a split is made only if two of its branches get 10 rows or more."),
            shapes_growth=True,
            stops=_slider_stops((0, 10, 1), (15, 50, 5), (60, 100, 10), (150, 500, 50)),
            sweep=(1, 2, 5, 10, 20, 50, 100, 200),
        ),
    ] = None
    min_split: Annotated[
        Annotated[float, Field(ge=0, le=1e15), _NOT_BOOLEAN] | None,
        Parameter(
            msg("Minimum split"),
            msg("With 20, a node that has fewer than 20 rows is not split."),
            shapes_growth=True,
            stops=_slider_stops((0, 10, 1), (15, 50, 5), (60, 100, 10), (150, 500, 50)),
            off=0.0,
            sweep=(2, 5, 10, 20, 50, 100, 200),
        ),
    ] = None
    significance: Annotated[
        float,
        Field(gt=0, le=1),
        _NOT_BOOLEAN,
        Parameter(
            msg("Significance for splitting"),
            msg("With 0.05, a node is split only if the best column's adjusted p is at most 0.05."),
            shapes_growth=True,
            stops=_SIGNIFICANCE_LEVELS,
            sweep=(0.0001, 0.001, 0.01, 0.05, 0.1, 0.2),
        ),
    ] = 0.05
    merge_significance: Annotated[
        float,
        Field(gt=0, le=1),
        _NOT_BOOLEAN,
        Parameter(
            msg("Significance for merging"),
            msg("With 0.05, two groups of values are merged if their p is above 0.05."),
            shapes_growth=True,
            stops=_SIGNIFICANCE_LEVELS,
            sweep=(0.0001, 0.001, 0.01, 0.05, 0.1, 0.2),
        ),
    ] = 0.05
    above_average_gain: Annotated[
        bool | None,
        Parameter(
            msg("Above-average gain only"),
            msg("Only columns with at least the average gain compete by gain ratio."),
            shapes_growth=True,
        ),
    ] = None
    prune: Annotated[
        str | None,
        one_of(PRUNINGS),
        Parameter(
            msg("Pruning"),
            msg(
                "Pruning removes splits that only fit noise. C4.5 goes by estimated errors, "
                "CART by weakest links, and reduced-error pruning by validation rows."
            ),
            choices=PRUNINGS,
        ),
    ] = None
    confidence: Annotated[
        float,
        Field(ge=1e-6, lt=1),
        Parameter(
            msg("Confidence"),
            msg("This is C4.5's confidence factor. The usual 0.25 prunes lightly, and 0.01 prunes hard."),
            stops=(0.0001, 0.001, 0.005, *_slider_stops((0.01, 0.5, 0.01))),
            sweep=(0.001, 0.01, 0.05, 0.1, 0.15, 0.25, 0.35, 0.5),
            pruning="error",
        ),
    ] = 0.25
    subtree_raising: Annotated[
        bool,
        Parameter(
            msg("Subtree raising"), msg("Pruning may replace a split by its largest branch."), pruning="error"
        ),
    ] = True
    alpha: Annotated[
        float,
        Field(ge=0, le=1e15),
        _NOT_BOOLEAN,
        Parameter(
            msg("Alpha"),
            msg(
                "With 2, a split stays only if it lowers rows times impurity by more than 2 for each leaf "
                "that it adds."
            ),
            stops=_slider_stops((0, 10, 0.5), (11, 20, 1), (25, 100, 5), (150, 500, 50)),
            sweep=(0, 1, 2, 4, 8, 16, 32, 64),
            pruning="cost_complexity",
        ),
    ] = 2.0
    cp: Annotated[
        float,
        Field(ge=0, le=1e15),
        _NOT_BOOLEAN,
        Parameter(
            msg("Complexity (cp)"),
            msg(
                "With 0.01, each further leaf must remove over 1% of the errors that the root alone makes. "
                "A higher value prunes more."
            ),
            stops=(
                0,
                0.0001,
                0.0002,
                0.0005,
                *_slider_stops((0.001, 0.01, 0.001), (0.015, 0.05, 0.005)),
                0.07,
                0.1,
                0.2,
                0.5,
            ),
            sweep=(0, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1),
            pruning="cp",
        ),
    ] = 0.01
    prune_ties: Annotated[
        bool,
        Parameter(
            msg("A tie prunes"),
            msg("A split also goes if validation accuracy is the same without it."),
            pruning="reduced_error",
            in_estimator=False,
        ),
    ] = False
    stop_early: Annotated[
        bool,
        Parameter(
            msg("Stop early"),
            msg("A split is made only if it raises validation accuracy."),
            in_estimator=False,
        ),
    ] = False
    validation: Validation | None = None
    forced: Annotated[tuple[Forced, ...], AfterValidator(_within_the_limit)] = ()


# The `Parameter` in the annotation of each field of `TreeParams`, by the field's name.
PARAMETERS = {
    key: entry
    for key, declared in TreeParams.model_fields.items()
    for entry in declared.metadata
    if isinstance(entry, Parameter)
}
SWEEPABLE = {key: parameter for key, parameter in PARAMETERS.items() if parameter.sweep}

MENUS = [key for key, parameter in PARAMETERS.items() if parameter.choices]

# What `max_leaves` is for an algorithm that searches for a tree of a given size.
_REQUIRED_LEAVES = replace(
    PARAMETERS["max_leaves"],
    label=msg("Leaves"),
    help=msg(
        "You get the best tree that the search finds with this many leaves, or fewer if more do not help."
    ),
    shapes_growth=True,
    stops=PARAMETERS["max_leaves"].stops[:-1],
    off=None,
)


def parameter_for(key: str, params: TreeParams) -> Parameter:
    """Give a key's parameter under this algorithm.

    A slider cannot be off if the algorithm has a default for it, since unset stands for that default.
    """
    parameter = PARAMETERS[key]
    if parameter.off is None or ALGORITHMS[params.algorithm].defaults.get(key) is None:
        return parameter
    if key == "max_leaves":
        return _REQUIRED_LEAVES
    return replace(parameter, stops=tuple(filter(math.isfinite, parameter.stops)), off=None)


def in_force(params: TreeParams) -> TreeParams:
    """Give the parameters as they take effect, with the algorithm's defaults for unset or ignored ones."""
    algorithm = ALGORITHMS[params.algorithm]
    defaults = {
        key: default
        for key, default in algorithm.defaults.items()
        if getattr(params, key) is None or key in algorithm.ignores
    }
    return params.model_copy(update={"algorithm": params.algorithm, **defaults})


def forced_choices(params: TreeParams) -> tuple[Forced, ...]:
    """List the splits and leaves that every tree with these parameters is made to have."""
    return tuple(choice for choice in params.forced if not choice.pruned)


def pruned_choices(params: TreeParams) -> tuple[Forced, ...]:
    """List the splits that were pruned by hand, because they did not hold on the test rows."""
    return tuple(choice for choice in params.forced if choice.pruned)


def for_growing(params: TreeParams) -> TreeParams:
    """Reduce the parameters to those that the grower may depend on."""
    params = in_force(params)
    shaping = {key: getattr(params, key) for key in PARAMETERS if parameter_for(key, params).shapes_growth}
    return TreeParams(forced=forced_choices(params), **shaping)


def is_regression(params: TreeParams) -> bool:
    return params.criterion == "squared_error"


def criterion_of(params: TreeParams) -> Criterion:
    """Give the criterion in use: squared error under regression, else the algorithm's or the recipe's."""
    fixed_criterion = None if is_regression(params) else ALGORITHMS[params.algorithm].criterion
    return fixed_criterion or CRITERIA[in_force(params).criterion or ""]


def choices_for(key: str, params: TreeParams) -> dict[str, Message]:
    """Give those choices of a parameter's menu that suit the task, with their labels."""
    if is_regression(params):
        unsuited = {
            "gini",
            "entropy",
            "error",
            "log_loss",
            *(name for name, entry in ALGORITHMS.items() if not entry.predicts_numbers),
        }
    else:
        unsuited = {"squared_error"}
    return {choice: name for choice, name in PARAMETERS[key].choices.items() if choice not in unsuited}


def applies(key: str, params: TreeParams) -> bool:
    """Whether a parameter counts under this task, this algorithm and this pruning."""
    needs_classes = key in ("purity", "criterion") and is_regression(params)
    is_ignored = key in ALGORITHMS[params.algorithm].ignores
    needs_overall = key == "simplest" and params.objective != "overall"
    if is_ignored or needs_classes or needs_overall:
        return False
    return PARAMETERS[key].pruning in (None, in_force(params).prune)


def is_simplest(params: TreeParams) -> bool:
    """Whether the tree keeps only the splits that its rows give grounds for."""
    return params.simplest and applies("simplest", params)


def validation_of(params: TreeParams) -> Validation | None:
    """Give the validation settings, or None if the recipe has none and no method needs them."""
    params = in_force(params)
    needed = params.stop_early or params.prune == "reduced_error"
    return params.validation or (Validation() if needed else None)


def unused_keys(params: TreeParams) -> list[Message]:
    """Warn of keys that were set, but have no effect under this pruning, algorithm or task."""
    effective = in_force(params)
    warnings = []
    for key, parameter in PARAMETERS.items():
        is_for_other_pruning = parameter.pruning not in (None, effective.prune)
        if is_for_other_pruning and getattr(params, key) != TreeParams.model_fields[key].default:
            warnings.append(
                msg(
                    "tree.{key} has no effect unless tree.prune is {method}.",
                    key=key,
                    method=parameter.pruning,
                )
            )
    algorithm = ALGORITHMS[params.algorithm]
    if params.criterion and algorithm.criterion and not is_regression(params):
        warnings.append(msg("tree.criterion has no effect unless tree.algorithm is cart."))
    if params.objective and "objective" in algorithm.ignores:
        warnings.append(msg("tree.objective has no effect unless tree.algorithm is compact."))
    elif params.simplest and not applies("simplest", params):
        warnings.append(msg("tree.simplest has no effect unless tree.objective is overall."))
    for key in SIGNIFICANCES:
        if not applies(key, params) and getattr(params, key) != TreeParams.model_fields[key].default:
            warnings.append(msg("tree.{key} has no effect unless tree.algorithm is chaid.", key=key))
    if not applies("prune", params):  # Only an algorithm that ignores pruning is checked key by key.
        for key in algorithm.ignores:
            given = getattr(params, key)
            if given and given != getattr(effective, key):
                warnings.append(
                    msg(
                        "tree.{key} has no effect when tree.algorithm is {algorithm}.",
                        key=key,
                        algorithm=params.algorithm,
                    )
                )
    if params.purity is not None and is_regression(params):
        warnings.append(msg("tree.purity has no effect under regression."))
    return warnings


def changes_to_set(key: str, value: float) -> Changes:
    """Give the changes that set a parameter, and that switch on the method of pruning which it needs."""
    method = PARAMETERS[key].pruning
    changes: Changes = {("tree", key): value}
    if method:
        changes["tree", "prune"] = method
    return changes
