"""Recognise the answers of an ordinary scale, and put them in their natural order."""

import re
from collections.abc import Sequence

from gainly.core.reading.column_types import natural_order
from gainly.core.reading.labels import in_order_of_codes
from gainly.core.reading.table import Table, as_categorical

_SCALES_IN_WORDS = (
    "none, very low, low, medium, mid, middle, moderate, high, very high",
    "none, minimal, mild, moderate, severe, very severe",
    "very small, small, medium, large, very large",
    "terrible, very poor, very bad, poor, bad, below average, fair, average, ok, "
    "above average, good, very good, excellent",
    "much worse, worse, somewhat worse, about the same, the same, same, somewhat better, better, much better",
    "never, almost never, hardly ever, very rarely, rarely, seldom, occasionally, sometimes, often, "
    "frequently, very often, usually, most of the time, almost always, always",
    "never, yearly, less than monthly, monthly, weekly, several times a week, daily",
    "not at all, very little, a little, slightly, somewhat, moderately, quite a bit, very, a lot, very much, "
    "a great deal, extremely, completely",
    "too little, about right, too much",
    "cold, cool, mild, warm, hot",
    "xs, s, m, l, xl, xxl",
    "无, 很低, 非常低, 低, 较低, 中, 中等, 一般, 较高, 高, 很高, 非常高",
    "非常差, 很差, 差, 较差, 一般, 中, 较好, 良, 良好, 好, 很好, 非常好, 优, 优秀",
    "从不, 从来没有, 几乎不, 很少, 偶尔, 有时, 经常, 通常, 总是",
    "小, 中, 大",
    "无, 轻度, 中度, 重度",
)
# A scale of agreement, satisfaction and so on has a word for each side, a degree, and a middle.
_SIDES = {
    "agree": ("disagree",),
    "approve": ("disapprove",),
    "satisfied": ("dissatisfied", "unsatisfied"),
    "likely": ("unlikely",),
    "important": ("unimportant",),
    "happy": ("unhappy",),
    "positive": ("negative",),
    "support": ("oppose",),
    "easy": ("difficult", "hard"),
    **{word: (f"不{word}",) for word in ("同意", "满意", "赞同", "赞成", "重要", "符合", "可能", "喜欢")},
}
_DEGREES = {
    **dict.fromkeys(("slightly", "a little", "有点", "有些"), 1),
    **dict.fromkeys(("somewhat", "tend to", "fairly", "rather", "moderately", "比较", "较", "基本", "太"), 2),
    **dict.fromkeys(("", "quite", "mostly"), 3),
    **dict.fromkeys(("very", "很"), 4),
    **dict.fromkeys(
        ("strongly", "extremely", "completely", "totally", "非常", "完全", "十分", "强烈", "极"), 5
    ),
}
_MIDDLE = re.compile(r"neutral|undecided|neither.*|unsure|not sure|一般|中立|不确定|无所谓|说不清")
_NUMBERED = re.compile(r"\(?(\d{1,2})\s*([.):=_、．]|\s-\s)\s*\D.*")
_AMOUNT = re.compile(r"(\d{1,3}(?:,\d{3})+|\d+(?:\.\d+)?)\s?(k\b|万)?")
_IS_OPEN_BELOW = re.compile(r"[<≤]|under|less|below|up to|younger|fewer|以下|不足|少于|低于")
_IS_OPEN_ABOVE = re.compile(r"[>≥+]|over|more|above|older|以上|超过|高于")
_IS_A_RANGE = re.compile(r"\d\D{0,3}(-|–|~|～|to|至|到)\s?\D?\d")


def _plain(label: str) -> str:
    return re.sub(r"[\s_-]+", " ", label.casefold())


def _places_on_a_listed_scale(labels: Sequence[str]) -> list[float] | None:
    words = list(map(_plain, labels))
    scales = (scale.split(", ") for scale in _SCALES_IN_WORDS)
    scale = next((scale for scale in scales if set(words) <= set(scale)), None)
    return [float(scale.index(word)) for word in words] if scale else None


def _place_between(label: str, for_it: str, against: Sequence[str]) -> float | None:
    """Place an answer such as "strongly disagree" below or above 0. If it is not on this scale, give None."""
    word = _plain(label).replace("不太", "太不")
    if _MIDDLE.fullmatch(word):
        return 0.0
    negations = {f"not at all {for_it}": -6.0, f"not {for_it}": -3.0, f"not very {for_it}": -2.0}
    for side, sign in (*((side, -1) for side in against), (for_it, 1)):
        if side in word and (degree := _DEGREES.get(word.replace(side, "").strip())):
            return float(sign * degree)
    return negations.get(word)


def _places_between_two_sides(labels: Sequence[str]) -> list[float] | None:
    for for_it, against in _SIDES.items():
        places = [_place_between(label, for_it, against) for label in labels]
        if None not in places:
            return [place or 0.0 for place in places]
    return None


def _places_by_numbering(labels: Sequence[str]) -> list[float] | None:
    matches = [_NUMBERED.fullmatch(label) for label in labels]
    return [float(match[1]) for match in matches if match] if all(matches) else None


def _place_of_range(label: str) -> float | None:
    """Place an answer such as "18-24" or "65+" by its first number. "Under 18" comes just before 18."""
    if not (amount := _AMOUNT.search(label.casefold())):
        return 0.0 if _plain(label) in ("none", "无") else None
    number = float(amount[1].replace(",", "")) * {"k": 1e3, "万": 1e4}.get(amount[2], 1)
    if _IS_A_RANGE.search(label):
        return number + 0.002
    if _IS_OPEN_BELOW.search(label.casefold()):
        return number - 0.001
    return number + 0.003 if _IS_OPEN_ABOVE.search(label.casefold()) else number


def _places_of_ranges(labels: Sequence[str]) -> list[float] | None:
    places = list(map(_place_of_range, labels))
    n_ranges = sum(bool(_IS_A_RANGE.search(label)) for label in labels)
    has_an_open_end = any(_IS_OPEN_ABOVE.search(label.casefold()) for label in labels)
    are_ranges = None not in places and (n_ranges > 1 or has_an_open_end)
    return [place or 0.0 for place in places] if are_ranges else None


def order_on_a_scale(labels: Sequence[str]) -> list[str]:
    """Sort labels from low to high if they all lie on one ordinary scale. Otherwise give an empty list."""
    for place in (
        _places_by_numbering,
        _places_on_a_listed_scale,
        _places_between_two_sides,
        _places_of_ranges,
    ):
        places = place(labels)
        if places and len(set(places)) == len(labels):
            return [label for _, label in sorted(zip(places, labels, strict=True))]
    return []


def likely_order(table: Table, name: str, fill: str | None = None) -> list[str]:
    """A likely order for a column's values: the file's, its codes', a scale's, or else natural sort order."""
    labels = as_categorical(table.columns[name]).labels
    order = list(table.order_of(name))
    if not order and table.has_labels(name):
        order = list(in_order_of_codes(table.declared[name]["labels"], labels))
    order = order or order_on_a_scale(labels) or [labels[i] for i in natural_order(labels)]
    return list(dict.fromkeys(order if fill is None else [*order, fill]))
