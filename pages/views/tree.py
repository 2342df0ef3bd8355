"""The drawn tree, with what the visitor has folded, focused and selected in it."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, astuple, dataclass, replace
from functools import partial
from typing import Any
from weakref import ref

from gainly.core.evaluation.diagnostics import class_of_interest
from gainly.core.explain.marks import nodes_testing
from gainly.core.explain.scores import rows_counted_note
from gainly.core.explain.working.node_figures import facts_at, facts_on_offer
from gainly.core.i18n.languages import LANGUAGE
from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.render.palette import legend
from gainly.core.render.tree import svg
from gainly.core.render.tree.cards import Card, CardOptions, usual_rate
from gainly.core.render.tree.layout import Layout
from gainly.core.render.tree.marking import distribution_at, mark, mark_changes, mark_selection, mark_tests
from gainly.core.render.tree.unfolding import MOST_CARDS, Folding, unfolded
from gainly.core.support.lazy import kept_with
from gainly.core.workbench.classroom.lessons import place_in_lesson
from gainly.core.workbench.page_state import Drawing, Folds
from gainly.core.workbench.shown_tree import ShownTree
from gainly.pages.components.mount import Gesture, mount
from gainly.pages.server.session import workspace
from gainly.pages.server.visit import Room, visit
from gainly.pages.views.trust import splits_of

_OUTLINE_CARDS = 24  # the most cards that an outline unfolds unasked
_MARKED_IN_SIGHT = 2  # This many of the marked nodes are brought into sight, if there is room.
_WORDS = {
    "keys": msg(
        "The tree. Arrows move between nodes, Enter selects, Space folds, F focuses, plus and minus zoom."
    ),
    "whole": msg("Whole tree"),
    "out": msg("Zoom out"),
    "in": msg("Zoom in"),
    "view": msg("View"),
    "layout": msg("Layout"),
    "auto": msg("Whichever fits"),
    "down": msg("Top down"),
    "sideways": msg("Left to right"),
    "outline": msg("Outline"),
    "by_rate": msg("Shade by the rate of the class of interest"),
    "merge_leaves": msg("Merge leaves that predict the same"),
    "show_empty": msg("Show empty branches"),
    "distributions": msg("Show each split's distribution"),
    "unfold_all": msg("Unfold everything"),
    "focus": msg("Show only the selected branch"),
    "fit": msg("Zoom to fit"),
    "present": msg("Present"),
    "leave": msg("Stop presenting"),
    "split_tests": msg("Mark the splits that hold on unseen rows"),
    "own_tests": msg("Show each split's test"),
    "holds": msg("holds"),
    "fails": msg("could be noise"),
    "untested": msg("not judged"),
    "changed": msg("just changed"),
}


@dataclass(frozen=True)
class Marks:
    """Nodes to highlight in a drawn tree, and what the highlight means."""

    nodes: Sequence[int]  # from the most important down
    meaning: Message  # for the legend


@dataclass(frozen=True)
class Look:
    """How a page wants a tree drawn, and what it does when the visitor acts on it."""

    name: str  # Views with different names keep their own folds and room.
    room: tuple[int, int] = (475, 540)  # width and height in pixels, until the browser reports its own
    fit: TrainingResult | None = None  # It has the training rows behind the nodes.
    earlier: FittedModel | None = None  # the tree before the last change, to mark what changed
    selected: int | None = None
    on_select: Callable[[int], object] | None = None  # Without it, no node can be selected.
    opens_selected: bool = False  # Show the selected node's children too.
    lit: Sequence[int] = ()  # The nodes on a row's path. The last is brought into sight.
    marks: Marks | None = None
    show_pruned: bool = False
    shows_tests: bool = False  # Mark the splits that hold on unseen rows, whatever the View menu says.
    note: Message | None = None  # It stands under the drawing.
    is_main_tree: bool = False  # Its button Present presents the page, and not this tree alone.


def marks_of_column(model: FittedModel, name: str) -> Marks:
    """Mark the nodes that test the column with this name."""
    return Marks(nodes_testing(model, name), msg("tests {column}", column=name))


def _handle_card_gesture(
    model: FittedModel, look: Look, cards: Sequence[Card], folds: Folds, gesture: Gesture
) -> None:
    """Select, focus, unfold or fold a card. Folding a node above the selection selects that node."""
    card = next((card for card in cards if card.id == gesture["id"]), None)
    if card is None:
        return
    # A stub stands for hidden branches of its parent, so focusing and unfolding act on the parent.
    branching = card.parent if card.is_stub and card.parent else card
    match gesture["kind"]:
        case "select" if look.on_select:
            look.on_select(card.node)
        case "focus":
            folds.focus = model.path_to(branching.node)
        case "unfold":
            folds.clicks[branching.id] = folds.clicks.get(branching.id, 0) + 1
        case "fold":
            folds.clicks[card.id] = 0
            if look.on_select and look.selected and card.node in model.tree.lineage(look.selected):
                look.on_select(card.node)


def _shaded_class(model: FittedModel, view: Drawing) -> int | None:
    """Give the class by whose rate the cards are shaded, or None if they show their predictions."""
    if view.by_rate is None or model.is_regression:
        return usual_rate(model)
    return class_of_interest(model) if view.by_rate else None


def _required_nodes(model: FittedModel, look: Look) -> list[int]:
    """List the nodes that must be in sight, however little room there is."""
    required = list(look.lit[-1:])
    if look.selected:
        required.append(look.selected)
        if look.opens_selected:
            required += model.tree.children(look.selected)[:1]
    return required


def _top_node(model: FittedModel, look: Look, folds: Folds, required: Sequence[int]) -> int:
    """Give the node in focus, or the root if that node is gone, is hidden or would hide a required one."""
    focus = model.node_at(folds.focus) or 0
    is_drawn = model.tree.live[focus] or look.show_pruned
    if is_drawn and all(focus in model.tree.lineage(node) for node in required):
        return focus
    return 0


def _lay_out(model: FittedModel, look: Look, folds: Folds, view: Drawing, room: Room) -> Layout:
    """Choose the cards that fit the room, and place them."""
    required = _required_nodes(model, look)
    focus = _top_node(model, look, folds, required)
    is_outline = view.layout == "outline" or (view.layout == "auto" and room.is_phone)
    folding = Folding(
        room=None if is_outline or view.unfold_all else (room.width, room.height),
        sideways=True if is_outline else {"down": False, "sideways": True}.get(view.layout),
        most_cards=MOST_CARDS if view.unfold_all or not is_outline else _OUTLINE_CARDS,
        focus=focus,
        wanted=look.marks.nodes[:_MARKED_IN_SIGHT] if look.marks else (),
        required=required,
        clicks=folds.clicks,
    )
    shows_own_tests = view.own_tests and "test" in facts_on_offer(look.fit)
    options = CardOptions(
        hide_empty=not view.show_empty,
        merge_leaves=view.merge_leaves,
        show_pruned=look.show_pruned,
        rate_of=_shaded_class(model, view),
        # With any of these, each split has something of its own to show.
        join_splits=not (_shows_tests(look) or view.distributions or shows_own_tests),
    )
    if shows_own_tests:
        options = replace(options, facts=partial(facts_at, model, ("test",), look.fit))
    if view.distributions and look.fit:
        options = replace(
            options, distribution=partial(distribution_at, look.fit, workspace().run.table, model)
        )
    return unfolded(model, folding, options)


def _shows_tests(look: Look) -> bool:
    is_asked = look.shows_tests or workspace().pages.drawing.split_tests
    return is_asked and not workspace().run.is_test_hidden


def _mark_cards(cards: Sequence[Card], model: FittedModel, look: Look) -> None:
    """Mark the cards in place: changes, the page's marks, tests of splits, the selection and the lit path."""
    if look.earlier:
        mark_changes(cards, model, look.earlier)
    if look.marks:
        mark(cards, model.tree, look.marks.nodes, "marked")
    # The tests are those of the current run's tree, so no other tree gets their marks.
    if (
        _shows_tests(look)
        and look.fit is workspace().run.fit
        and model.tree.n_nodes == workspace().run.model.tree.n_nodes
    ):
        mark_tests(cards, model, workspace().run.model, splits_of(workspace().run))
    if look.selected is not None:
        mark_selection(cards, model.tree, look.selected)
    for card in cards:
        if not card.is_stub and not set(look.lit).isdisjoint(card.all_nodes):
            card.marks.add("lit")


def _cards_and_svg(
    model: FittedModel, look: Look, folds: Folds, view: Drawing, room: Room
) -> tuple[list[Card], str]:
    """Draw the tree as cards and SVG. Visitors who look at one tree in the same way share the result."""

    def draw() -> tuple[list[Card], str]:
        layout = _lay_out(model, look, folds, view, room)
        cards = list(layout.boxes)
        _mark_cards(cards, model, look)
        return cards, svg.markup(svg.drawing(layout, is_live=True))

    if _shows_tests(look) or view.unfold_all:
        return draw()
    marks_key = (
        look.earlier and ref(look.earlier),
        look.selected,
        tuple(look.lit),
        look.marks and tuple(look.marks.nodes),
    )
    shape_key = (
        look.opens_selected,
        look.show_pruned,
        folds.focus,
        frozenset(folds.clicks.items()),
        astuple(room),
    )
    key = (LANGUAGE.get(), look.fit is None, astuple(view), marks_key, shape_key)
    return kept_with(model, key, draw)


def tree_view(model: FittedModel, look: Look) -> list[Card]:
    """Show a tree that the visitor can fold, focus and select in. Return the cards that are drawn."""
    current = workspace()
    folds = current.pages.folds.setdefault(look.name, Folds())
    view = current.pages.drawing
    room = visit().rooms.setdefault(look.name, Room(*look.room))
    cards, markup = _cards_and_svg(model, look, folds, view, room)

    def on_gesture(gesture: Gesture) -> None:
        match gesture["kind"]:
            case "room":
                visit().rooms[look.name] = Room(**{key: gesture[key] for key in asdict(room)})
            case "view" if gesture["name"] in asdict(view):
                setattr(view, gesture["name"], gesture["value"])
                folds.clicks.clear()
            case "present":
                visit().is_presenting = True
            case "whole":
                folds.focus = ()
            case _:
                _handle_card_gesture(model, look, cards, folds, gesture)

    shaded_class = _shaded_class(model, view)
    data = {
        "svg": markup,
        "legend": legend(model, shaded_class),
        "view": asdict(view) | {"by_rate": shaded_class is not None},
        "hasClasses": not model.is_regression,
        "room": asdict(room),
        # The zoom is kept for as long as this stays the same.
        "scene": [current.state.history.current.table, model.target.name, cards[0].id, *astuple(view)],
        "selectable": look.on_select is not None,
        "page": {
            "isMainTree": look.is_main_tree,
            "isPresenting": visit().is_presenting,
            "isAlone": visit().hides_controls and not place_in_lesson(current),
            "hidesControls": visit().hides_controls,
        },
        "focused": bool(cards[0].answer),
        "hasOwnTests": "test" in facts_on_offer(look.fit),
        "hasRows": look.fit is not None,
    }
    optional_words = {
        "marked": look.marks and look.marks.meaning,
        "note": sentences(rows_counted_note(look.fit) if look.fit else None, look.note),
    }
    words = _WORDS | {key: message for key, message in optional_words.items() if message}
    mount("tree", look.name, data, words, on_gesture)
    return cards


def usual_look(name: str, viewed: ShownTree, **overrides: Any) -> Look:
    """Make the default look of a tree view, with the rows behind the tree and what the last change did.

    `overrides` sets any field of `Look`.
    """
    earlier = viewed.earlier.model if viewed.earlier else None
    look = Look(name, fit=viewed.fit, earlier=earlier, is_main_tree=True)
    return replace(look, **overrides)


def selected_node(model: FittedModel, show_pruned: bool = False) -> int:
    """Give the selected node or, if a change has removed it, the nearest node above it."""
    node = 0
    for step in workspace().state.table.selected:
        below = model.follow(node, step)
        if below is None or not (show_pruned or model.tree.live[below]):
            break
        node = below
    return node
