"""What one tab's widgets remember, whichever table is open. It is small, and a reload drops it."""

import threading
import weakref
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple, cast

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
    """The last gesture of a component that the server has taken in. See components/mount.py."""

    sender: str | None = None  # a random id of the component in the browser, which numbers its gestures
    number: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


class AddressedStep(NamedTuple):
    """The step of the undo history, and the selected node, for which an address in the browser stood."""

    step: "weakref.ref[Step]"
    selected: NodePath


@dataclass
class Visit:
    """What one tab's widgets remember between runs, apart from the workspace."""

    # How often each control got a new widget. Adding one discards what the control's widget holds.
    renewals: Counter[str] = field(default_factory=Counter)
    disclosed: dict[str, bool] = field(default_factory=dict)  # whether each expander is open
    rooms: dict[str, Room] = field(default_factory=dict)  # by the name of the tree's view
    gestures: defaultdict[str, LastGesture] = field(default_factory=lambda: defaultdict(LastGesture))
    page: str | None = None  # the name of the page that was drawn last
    shown_problem: Problem | None = None  # the refusal that was shown under its control in this run
    last_shown_problem: Problem | None = None  # the refusal that was shown under its control in the last run
    subjects: dict[str, object] = field(default_factory=dict)  # the column and the node that controls edit
    has_model: bool = False  # A saved model was open in the last run.
    # The addresses to which Back or Forward may return. See frame/address.py.
    addresses: dict[tuple[str | None, ...], AddressedStep] = field(default_factory=dict)
    route: str | None = None  # the path of the page of which the browser was last told
    may_lack_parameters: bool = False  # The route changed, and no run has finished since.
    last_back_mark: str | None = None  # the mark of the last use of the browser's Back or Forward
    deletion_to_confirm: str | None = None  # the key of the stored work whose deletion waits for a yes
    # Each control's last value and, for a menu, the words in which it was shown.
    option_words: dict[str, tuple[object, str]] = field(default_factory=dict)
    is_presenting: bool = False
    presents_controls: bool = False  # The presenter has asked to see the controls too.
    presenting_zoom: float = 1.0  # how much the browser enlarges the page in Present
    is_sharing: bool = False  # The dialog For a class is open.
    is_teacher: bool = False  # The course's secret has been entered.
    told_unstored_at: History | None = None  # the history when the visitor was told that nothing is stored

    @property
    def hides_controls(self) -> bool:
        return self.is_presenting and not self.presents_controls

    def note_route(self, route: str) -> None:
        """Note the page that a run is for.

        A change of page clears the address's parameters in the browser, although a request that was already
        under way still carries them.
        """
        if self.route not in (None, route):
            self.may_lack_parameters = True
        self.route = route

    def widget_key(self, control: str) -> str:
        """Give the Streamlit key of a control's current widget."""
        return f"{control} {self.renewals[control]}"


def visit() -> Visit:
    """Give this tab's `Visit`, which is made on first use."""
    return cast(Visit, st.session_state.setdefault("visit", Visit()))
