"""Short guided lessons. Each step opens a sample in a ready state, and says what to look at."""

from collections.abc import Mapping
from typing import NamedTuple

from gainly.core.i18n.messages import Message, msg
from gainly.core.recipe.fields import Changes


class LessonStep(NamedTuple):
    text: Message
    changes: Changes  # to the sample's recipe
    page: str = "explore"
    view: Mapping[str, str] = {}
    hides_test: bool = False
    keeps_settings: bool = False  # It goes on with the student's own, in place of its changes.


class Lesson(NamedTuple):
    title: Message
    sample: str
    steps: tuple[LessonStep, ...]


_WHOLE_TITANIC: Changes = {
    ("drop",): ["PassengerId", "Name", "Ticket", "Cabin"],
    ("columns",): None,
    ("evaluate",): {"method": "holdout"},
}
_VALIDATED = {"algorithm": "cart", "validation": {"share": 0.3, "seed": 2}}
_FULL_TREE = _WHOLE_TITANIC | {("tree",): {"algorithm": "cart", "prune": "none"}}
_NUMBERED: Changes = {("drop",): None, ("columns", "编号"): {"type": "category"}}
_CANDIDATES = {"part of sums/candidates/rows/pruning": "candidates"}
_ONLY_GAIN: Changes = {
    ("drop",): [
        "age", "workclass", "fnlwgt", "education", "educationNum", "maritalStatus", "occupation",
        "relationship", "race", "sex", "capitalLoss", "hoursPerWeek", "nativeCountry",
    ],
    ("rows",): None,
    ("tree",): {"algorithm": "cart", "max_leaves": 4},
}  # fmt: skip
_LARGE_GAINS: Changes = {
    ("target",): "capitalGain",
    ("drop",): ["fnlwgt", "educationNum", "income"],
    ("columns", "capitalGain"): {"edges": [10000]},
}
_GAIN_COLUMN = {"column": "capitalGain", "column is for": "income"}

LESSONS = {
    "overfitting": Lesson(
        msg("Overfitting and pruning"),
        "titanic",
        (
            LessonStep(
                msg(
                    "This tree was grown until nothing more could be split. Compare its training accuracy "
                    "with its accuracy on the validation rows, which it never saw: "
                    "it has memorised its passengers."
                ),
                _WHOLE_TITANIC | {("tree",): _VALIDATED | {"prune": "none"}},
                hides_test=True,
            ),
            LessonStep(
                msg(
                    "Pruning has removed the splits that saved only a few errors. "
                    "Training accuracy fell, but validation accuracy rose, with far fewer leaves."
                ),
                _WHOLE_TITANIC | {("tree",): _VALIDATED | {"cp": 0.01}},
                hides_test=True,
            ),
            LessonStep(
                msg(
                    "Pruned too hard, the tree underfits, and both accuracies fall. Move “Complexity (cp)” "
                    "in the sidebar until validation accuracy is at its best, and then press Next."
                ),
                _WHOLE_TITANIC | {("tree",): _VALIDATED | {"cp": 0.2}},
                hides_test=True,
            ),
            LessonStep(
                msg(
                    "Now look at the test rows, once. They played no part in your choice, so their accuracy "
                    "is a fair estimate. If you tuned the tree on them too, it would no longer be."
                ),
                _WHOLE_TITANIC | {("tree",): _VALIDATED | {"cp": 0.01}},
                keeps_settings=True,
            ),
        ),
    ),
    "many-values": Lesson(
        msg("Why gain favours many-valued columns"),
        "watermelon",
        (
            LessonStep(
                msg(
                    "The row number 编号 is a category here. Each of its branches holds one row and is "
                    "pure, so it has the highest gain. Yet it says nothing about a new melon."
                ),
                _NUMBERED,
                "tree",
                _CANDIDATES,
            ),
            LessonStep(
                msg(
                    "C4.5 divides the gain by the split information, which grows with the number of "
                    "branches. Now 纹理 wins. Compare the two columns' gain ratios."
                ),
                _NUMBERED | {("tree", "algorithm"): "c45-textbook"},
                "tree",
                _CANDIDATES,
            ),
        ),
    ),
    "bins": Lesson(
        msg("What bins cost"),
        "adult",
        (
            LessonStep(
                msg(
                    "This tree sees only capitalGain, and is free to choose its cut points. Note its test "
                    "accuracy."
                ),
                _ONLY_GAIN | {("columns", "capitalGain"): None},
                view=_GAIN_COLUMN,
            ),
            LessonStep(
                msg(
                    "With three bins of equal width, nearly all rows fall into the first. "
                    "The tree can no longer tell them apart, and its accuracy drops."
                ),
                _ONLY_GAIN | {("columns", "capitalGain"): {"bins": {"method": "equal_width", "count": 3}}},
                view=_GAIN_COLUMN,
            ),
            LessonStep(
                msg(
                    "Three bins placed by their gain cost almost nothing. "
                    "Drag an edge to see how much its place matters."
                ),
                _ONLY_GAIN | {("columns", "capitalGain"): {"bins": {"method": "best", "count": 3}}},
                view=_GAIN_COLUMN,
            ),
        ),
    ),
    "many-trees": Lesson(
        msg("Why many trees beat one"),
        "titanic",
        (
            LessonStep(
                msg(
                    "This tree was grown in full. Each bar shows how often a column is used when the same "
                    "settings get other passengers. See how far the cut points of a number scatter."
                ),
                _FULL_TREE,
                "evaluate",
                {"evaluation": "trust", "question of trust": "stability"},
            ),
            LessonStep(
                msg(
                    "Now those trees vote. One tree has sharp, odd boxes, but the vote on the map is smooth. "
                    "Follow the accuracy as more trees join."
                ),
                _FULL_TREE,
                "evaluate",
                {"evaluation": "trust", "question of trust": "votes"},
            ),
            LessonStep(
                msg(
                    "A forest does this with deeper differences between its trees, and boosting lets each "
                    "tree "
                    "mend the errors of the last. They beat the full tree, but nobody can read them."
                ),
                _FULL_TREE,
                "evaluate",
                {"evaluation": "trust", "question of trust": "yardstick"},
            ),
        ),
    ),
    "rare-class": Lesson(
        msg("Why accuracy misleads on a rare class"),
        "adult",
        (
            LessonStep(
                msg(
                    "Few people have a capital gain over 10,000. This tree is one leaf that never "
                    "predicts one. Its accuracy looks superb, but look at its recall."
                ),
                _LARGE_GAINS | {("tree",): {"algorithm": "cart"}},
            ),
            LessonStep(
                msg(
                    "Now each class weighs the same. Accuracy is much lower, but the matrix shows "
                    "that the tree finds most of the rare rows."
                ),
                _LARGE_GAINS | {("tree",): {"algorithm": "cart"}, ("class_weights",): "balanced"},
            ),
            LessonStep(
                msg(
                    "This tree ranks people by their chance instead, and is judged by AUC. "
                    "The single leaf had an AUC of 0.5, the same as guessing."
                ),
                _LARGE_GAINS
                | {
                    ("tree",): {"algorithm": "compact", "objective": "log_loss", "max_leaves": 6},
                    ("evaluate", "metric"): "auc",
                },
            ),
        ),
    ),
}
