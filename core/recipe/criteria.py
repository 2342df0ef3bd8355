"""The criteria that rank a node's candidate splits. Their arithmetic is in `kernels/scan.py`."""

from dataclasses import dataclass

from gainly.core.support.messages import Message, msg

GAIN_CODE, GAIN_RATIO_CODE = range(2)  # What the kernels call them.


@dataclass(frozen=True)
class Impurity:
    """How the working writes a node's impurity: `start`, then one term for each class's share."""

    name: Message
    symbol: str
    start: str
    text_term: str
    latex_term: str


@dataclass(frozen=True)
class Criterion:
    code: int
    name: Message
    impurity: Impurity


ENTROPY = Impurity(msg("entropy"), "H", "", "− {share} log₂({share})", r"- {share} \log_2 {share}")
GAIN = Criterion(GAIN_CODE, msg("gain"), ENTROPY)
GAIN_RATIO = Criterion(GAIN_RATIO_CODE, msg("gain ratio"), ENTROPY)
