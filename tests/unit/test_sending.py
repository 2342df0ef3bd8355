"""A rerun sends only what changed, and a first page is shared only if it is nobody's own."""

import random
import time
from itertools import count

import pytest
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime.forward_msg_cache import populate_hash_if_needed

from gainly.pages.server.streamlit_internals import quick_runs
from gainly.pages.server.streamlit_internals.quick_runs import QuickRuns
from gainly.pages.server.streamlit_internals.shared_pages import SharedPages
from gainly.pages.server.streamlit_internals.shown_page import ShownPage

RUNS = count()


def message(*path, **fields):
    made = ForwardMsg(**fields, metadata={"delta_path": path})
    populate_hash_if_needed(made)
    return made


def text(body, *path, **delta):
    return message(*path, delta={"new_element": {"text": {"body": body}}, **delta})


def run(elements, page="explore"):
    start, end = (
        message(new_session={"page_script_hash": page}),
        message(script_finished="FINISHED_SUCCESSFULLY"),
    )
    start.metadata.run.script_run_id = end.metadata.run.script_run_id = str(next(RUNS))
    return [start, message(navigation={"page_script_hash": page}), *elements, end]


def through(shown, messages):
    return [
        sent for own in messages for sent in shown.to_send(ForwardMsg.FromString(own.SerializeToString()))
    ]


def bodies(messages):
    return [own.delta.new_element.text.body for own in messages if own.HasField("delta")]


class Browser:
    """How Streamlit's front end keeps its elements."""

    def __init__(self):
        self.elements, self.run = {}, 0

    def take(self, messages):
        for own in messages:
            self.run = own.metadata.run.script_run_id if own.HasField("new_session") else self.run
            if own.HasField("delta"):
                self.put(tuple(own.metadata.delta_path), own.delta)
            elif own.HasField("script_finished") and not (
                own.script_finished or own.metadata.run.fragment_ids
            ):
                self.elements = {path: kept for path, kept in self.elements.items() if kept[1] == self.run}
        return {path: kept[0] for path, kept in self.elements.items()}

    def put(self, path, delta):
        kind = delta.add_block.WhichOneof("type")
        if (
            not kind
            or path not in self.elements
            or self.elements[path][0].add_block.WhichOneof("type") != kind
        ):
            self.elements = {own: kept for own, kept in self.elements.items() if own[: len(path)] != path}
        assert len(path) == 2 or self.elements[path[:-1]][0].HasField("add_block")
        self.elements[path] = delta, self.run


def random_page(dice, path=(0,)):
    """Most pages are the usual one, and some differ from it in an element, a container or their length."""
    for index in range(3 if dice.random() < 0.9 else dice.randrange(5)):
        if len(path) < 3 and (index == 1) != (dice.random() < 0.03):
            usual, other = {"expandable": {"label": dice.choice("aaaaab")}}, {"popover": {"label": "a"}}
            yield message(*path, index, delta={"add_block": usual if dice.random() < 0.9 else other})
            yield from random_page(dice, (*path, index))
        else:
            yield text(dice.choice("aaaaab"), *path, index)
        if dice.random() < 0.03:  # A placeholder is written again.
            yield text("again", *path, index)


@pytest.mark.parametrize("seconds_held", [0, 1000])
def test_the_browser_ends_up_with_the_page_that_it_would_have_been_sent_whole(monkeypatch, seconds_held):
    monkeypatch.setattr(quick_runs, "_SECONDS_UNANNOUNCED", seconds_held)
    dice, shown, browser, peer, saved = random.Random(0), ShownPage(), Browser(), Browser(), 0
    quick = QuickRuns(lambda seconds: None)
    for _ in range(1500):
        messages = run(list(random_page(dice)), "explore" if dice.random() < 0.95 else "tree")
        if is_cut_short := dice.random() < 0.15:
            messages = messages[: dice.randrange(1, len(messages))]
        sent = [own for message in messages for own in quick.to_send(through(shown, [message]))]
        assert browser.take(sent) == peer.take(messages) or is_cut_short
        # A widget from an earlier run would stay mounted beside the one that replaces it.
        assert all(own == browser.run for _, own in browser.elements.values()) or is_cut_short
        saved += not is_cut_short and len(sent) < len(messages) / 2
    assert saved > 100


def test_only_the_changed_element_is_sent():
    shown = ShownPage()
    through(shown, run([text("header", 0, 0), text("83%", 0, 1)]))
    sent = through(shown, run([text("header", 0, 0), text("85%", 0, 1)]))
    assert ([own.WhichOneof("type") for own in sent], bodies(sent)) == (
        ["new_session", "delta", "script_finished"],
        ["85%"],
    )


def test_an_element_that_acts_is_sent_each_time():
    shown, toast = (
        ShownPage(),
        message(2, 0, delta={"new_element": {"toast": {}, "has_one_shot_effect": True}}),
    )
    assert [toast in through(shown, run([toast])) for _ in range(2)] == [True, True]


def test_the_page_after_one_with_a_fragment_is_a_full_run_which_stops_its_timer():
    shown, header = ShownPage(), text("header", 0, 0)
    pages = [[header], [header, message(auto_rerun={"fragment_id": "poll"})], [header], [header]]
    assert [bodies(through(shown, run(page))) for page in pages] == [["header"]] * 3 + [[]]


def test_after_lost_messages_the_next_page_is_sent_whole():
    shown, messages = ShownPage(), run([text("lost", 0, 0), text("seen", 0, 1)])
    through(shown, messages[:3])
    shown.forget()
    through(shown, messages[3:])
    assert [bodies(through(shown, messages)) for _ in range(2)] == [["lost", "seen"], []]


def test_only_a_slow_rerun_is_announced(monkeypatch):
    shown, waits = ShownPage(), []
    quick = QuickRuns(waits.append)
    monkeypatch.setattr(time, "monotonic", lambda: 0.0)

    def kinds(messages):
        return [own.WhichOneof("type") for own in quick.to_send(through(shown, messages))]

    assert kinds(run([text("83%", 0, 0)])[:1]) == ["new_session"]
    kinds(run([text("83%", 0, 0)])[1:])
    *page, end = run([text("85%", 0, 0)])
    assert (kinds(page), kinds([end])) == (["delta"], ["script_finished"])
    assert kinds(run([])[:2]) == []
    monkeypatch.setattr(time, "monotonic", lambda: waits[-1])
    assert kinds([]) == ["new_session"]


def test_the_address_follows_the_drawing_unless_a_newer_request_came_from_the_old_one(monkeypatch):
    shown, clock = ShownPage(), [0.0]
    quick = QuickRuns(lambda seconds: None)
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])

    def addresses(*messages, later=0):
        clock[0] += later
        sent = quick.to_send(through(shown, messages))
        return [own.page_info_changed.query_string for own in sent if own.HasField("page_info_changed")]

    def moving_to(address):
        return run([message(page_info_changed={"query_string": address})])

    assert addresses(*moving_to("first")) == ["first"]
    assert (addresses(*moving_to("edited")), addresses(later=1)) == ([], ["edited"])
    assert addresses(*moving_to("undone at once")) + addresses(*run([])) + addresses(later=1) == []
    cut_short = *moving_to("then st.rerun")[:-1], message(script_finished="FINISHED_EARLY_FOR_RERUN")
    assert addresses(*cut_short, *run([])) == ["then st.rerun"]


def test_a_page_is_shared_once_two_visitors_in_a_row_got_the_same():
    pages, found = SharedPages(), []
    for body in ("for one", "for all", "for all", "for another"):
        pages.offer("link", [text(body, 0, 0)])
        found.append(bodies(pages.find("link") or []))
    assert found == [[], [], ["for all"], []]


def test_a_shared_page_expires_and_gives_way_to_newer_ones():
    lasting, brief = SharedPages(), SharedPages(seconds=0)
    for link in sorted([*range(40)] * 2):
        for pages in lasting, brief:
            pages.offer(link, [text("page", 0, 0)])
    assert (lasting.find(0), bodies(lasting.find(39)), brief.find(39)) == (None, ["page"], None)


@pytest.mark.parametrize(
    "own",
    [
        message(0, 0, delta={"new_element": {"imgs": {}}}),
        message(0, 0, delta={"new_element": {"download_button": {}}}),
        message(0, 0, delta={"new_element": {"dataframe": {"lazy_data": {}}}}),
        message(0, 0, ref_hash="in one browser's cache"),
        message(auto_rerun={"fragment_id": "poll"}),
        text("in a dialog", 2, 0, fragment_id="dialog"),
        text("long" * 200_000, 0, 0),
    ],
    ids=range(7),
)
def test_a_page_that_needs_its_session_or_much_memory_is_not_shared(own):
    pages = SharedPages()
    for _ in range(2):
        pages.offer("link", [own])
    assert pages.find("link") is None
