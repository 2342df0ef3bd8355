"""A seeded random walk over the app's widgets raises nothing."""

import random

import pytest
from public import CASES, DATA, FIXTURES
from screens import PAGES, Screen

FILES = [*sorted(CASES.glob("*/*.csv")), *sorted((FIXTURES / "format-1").iterdir()), DATA / "titanic.json"]
TEXTS = ["", "1", "0.5, 3, 70", "-1e9", "a, b", "<b>*$", "1,5", "?", "10 50"]
SLOW = ("Table", "Search", "Draw the curves")


def positions(widget, chosen):
    """AppTest picks an option by its value, and shows only its label."""
    labels = [widget.options[position] for position in chosen]
    widget.root.session_state["$$STREAMLIT_INTERNAL_KEY_TESTING"][widget.id] = str
    return labels


def any_value(widget, dice):
    options = range(len(getattr(widget, "options", ())))
    several = widget.type == "multiselect" or (widget.type == "button_group" and not widget._is_single_select)
    if several:
        return positions(widget, dice.sample(options, dice.randint(0, min(3, len(options)))))
    if options:
        return positions(widget, [dice.choice(options)])[0]
    match widget.type:
        case "file_uploader":
            file = dice.choice(FILES)
            return file.name, file.read_bytes(), "text/csv"
        case "text_input" | "text_area":
            return dice.choice(TEXTS)
        case "number_input" | "slider":
            return int(min(max(dice.choice([0, 1, 2, 5, 40]), widget.min), widget.max or 40))
        case "toggle":
            return not widget.value
    return True


@pytest.mark.parametrize(
    ("seed", "sample"),
    [
        (0, "weather-numeric"),
        (1, "watermelon-missing"),
        (2, "titanic"),
        pytest.param(3, "penguins", marks=pytest.mark.longest),
        (4, "cars"),
    ],
)
def test_walk(seed, sample):
    dice, screen, states = random.Random(seed), Screen(sample=sample), set()
    screen.disclose("more settings", "more of the column", "group table", "costs and weights")
    for step in range(70):
        if step % 10 == 0:
            screen.go(PAGES[(seed + step // 10) % len(PAGES)])
        usable = [other for other in screen.widgets if not other.disabled and other.label not in SLOW]
        widget = dice.choices(
            usable, [1 if (other.key or "").startswith("tree.") else 3 for other in usable]
        )[0]
        widget.set_value(any_value(widget, dice))
        states.add(screen.run().workspace.recipe.model_dump_json())
    assert len(states) > 10
