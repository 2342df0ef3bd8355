"""What one tab's widgets remember, whichever table is open. It is small, and a reload drops it."""

import threading
import weakref
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import cast

import streamlit as st

from gainly.core.recipe.fields import NodePath
from gainly.core.workbench.state import History, Step
from gainly.core.workbench.workspace import Problem


@dataclass
class Room:
    """The space that the browser has for a tree, in pixels."""

    width: int
    height: int
    is_phone: bool = False


@dataclass
class LastGesture:
    sender: str | None = None
    number: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


@dataclass
class Visit:
    renewals: Counter[str] = field(default_factory=Counter)  # how often each control got a new widget
    disclosed: dict[str, bool] = field(default_factory=dict)
    rooms: dict[str, Room] = field(default_factory=dict)
    gestures: defaultdict[str, LastGesture] = field(default_factory=lambda: defaultdict(LastGesture))
    page: str | None = None
    shown_problem: Problem | None = None  # under its control in this run...
    last_shown_problem: Problem | None = None  # ...and in the one before
    subjects: dict[str, object] = field(default_factory=dict)  # the column and the node that controls edit
    has_model: bool = False  # A saved model was open in the last run.
    addresses: dict[tuple[str | None, ...], tuple["weakref.ref[Step]", NodePath]] = field(
        default_factory=dict
    )
    went_back: str | None = None  # the mark of the last use of the browser's Back or Forward
    confirming: str | None = None  # the deletion that waits for a yes
    option_words: dict[str, tuple[object, str]] = field(
        default_factory=dict
    )  # each menu's value and its words
    lesson_steps: list[str] = field(default_factory=list)  # of the lesson that is being built
    is_teacher: bool = False
    told_unstored_at: History | None = None

    def widget_key(self, control: str) -> str:
        return f"{control} {self.renewals[control]}"


def visit() -> Visit:
    return cast(Visit, st.session_state.setdefault("visit", Visit()))
