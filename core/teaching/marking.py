"""Whether a student's answer is right. Practice, hand-ins and Moodle all go by this one rule."""

import math
import re
import unicodedata

from gainly.core.i18n.messages import Message, msg
from gainly.core.support.errors import GainlyError
from gainly.core.support.tolerances import TIE
from gainly.core.teaching.questions import Question

# Rounding to two decimals moves a number by up to 0.005. Steps kept to three decimals add about 0.001.
TOLERANCE = 0.006
MARKING_RULE = msg(
    "A number is right if it is within {tolerance} of the exact value. Keep three decimals in every step.",
    tolerance=str(TOLERANCE),
)
_CLOSE = 0.05  # A wrong answer within this of the right one is told that it is close.
_NUMBER = re.compile(  # a decimal number, or a fraction of two
    r"(?P<numerator>-?(?:\d{1,9}(?:\.\d{0,20})?|\.\d{1,20}))(?:/(?P<denominator>\d{1,9}(?:\.\d{1,20})?))?",
    re.ASCII,
)


def typed_number(text: str) -> float:
    """Read a decimal or a fraction as a student types it. Any other text raises a GainlyError."""
    plain = (
        unicodedata.normalize("NFKC", text)
        .replace("−", "-")
        .replace(",", ".")
        .replace("。", ".")
        .replace(" ", "")
    )
    match = _NUMBER.fullmatch(plain)
    if not match or float(match["denominator"] or 1) == 0:
        raise GainlyError(
            msg("{text:q} is not a number. Type one such as 0.247, or a fraction such as 9/14.", text=text)
        )
    return float(match["numerator"]) / float(match["denominator"] or 1)


def judge_answer(question: Question, given: str) -> tuple[bool, Message | None]:
    """Whether the given answer is right and, if it is not, the likely cause."""
    if isinstance(question.answer, tuple):
        causes = (cause for wrong, cause in question.mistakes if wrong == given)
        is_right = given in question.answer
        return is_right, None if is_right else next(causes, None)
    number = typed_number(given)
    distance = abs(number - question.answer)
    if distance <= TOLERANCE + TIE:
        return True, None
    mistakes = [(abs(number - float(wrong)), cause) for wrong, cause in question.mistakes]
    distance_to_mistake, cause = min(mistakes, key=lambda mistake: mistake[0], default=(math.inf, None))
    if distance_to_mistake <= TOLERANCE:
        return False, cause
    if distance < _CLOSE:
        return False, msg("That is close. Keep three decimals in every step.")
    return False, None
