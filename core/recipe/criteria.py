"""The criteria that rank a node's candidate splits. Their arithmetic is in `kernels/`."""

from dataclasses import dataclass

from gainly.core.i18n.messages import Message, in_context, msg

GAIN_CODE, GAIN_RATIO_CODE, GINI_CODE, SQUARED_ERROR_CODE = range(4)  # What the kernels call them.


@dataclass(frozen=True)
class Impurity:
    """How the working writes a node's impurity: `start`, then one term for each class's share."""

    name: Message
    symbol: str  # such as the H of entropy
    start: str  # what comes before the terms, such as the 1 of the Gini index
    text_term: str  # a template of one class's term, with the field {share}
    latex_term: str  # that template in LaTeX


@dataclass(frozen=True)
class Criterion:
    """A way to rank candidate splits, with the impurity that it is based on."""

    code: int  # what the kernels call it
    name: Message  # of the score that ranks the splits
    impurity: Impurity


ENTROPY = Impurity(msg("entropy"), "H", "", "− {share} log₂({share})", r"- {share} \log_2 {share}")
GAIN = Criterion(GAIN_CODE, in_context("of entropy", "gain"), ENTROPY)
GAIN_RATIO = Criterion(GAIN_RATIO_CODE, msg("gain ratio"), ENTROPY)


GINI_INDEX = Impurity(msg("Gini index"), "Gini", "1", "− ({share})²", r"- \left({share}\right)^2")
VARIANCE = Impurity(msg("mean squared error"), "MSE", "", "", "")  # It has no term per class.
SQUARED_ERROR = Criterion(SQUARED_ERROR_CODE, msg("gain"), VARIANCE)
GINI = Criterion(GINI_CODE, msg("gain"), GINI_INDEX)
CRITERIA = {  # by the value of `tree.criterion`
    "gini": GINI,
    "entropy": GAIN,
    "squared_error": SQUARED_ERROR,
}
