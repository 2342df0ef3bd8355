"""What a browser shows, so that a rerun sends it only the elements that changed.

After a full run, the browser removes every element that the run did not send. After a fragment's run, it
leaves all that lies outside the fragment. So a rerun of the same page is announced as the run of a fragment
that holds nothing. If an element has to go after all, the withheld ones follow, and it ends as a full run.
"""

from collections.abc import Iterator

from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

Place = tuple[int | str, ...]  # an element's path, or the kind of a message of which a page has one

_EMPTY_FRAGMENT = "changes"
_ONE_TO_A_PAGE = ("page_config_changed", "navigation", "logo")


def _digest(message: ForwardMsg) -> str:
    return message.ref_hash or message.hash


def is_of_a_fragment(message: ForwardMsg) -> bool:
    """Whether it belongs to a part of the page that comes, goes or reruns by itself."""
    delta = message.delta
    return bool(delta.fragment_id) or delta.HasField("new_transient") or message.HasField("auto_rerun")


def ends_with_changes(message: ForwardMsg) -> bool:
    return message.HasField("script_finished") and _EMPTY_FRAGMENT in message.metadata.run.fragment_ids


class ShownPage:
    """It must be given every message for one connection, in order."""

    def __init__(self) -> None:
        self._page = ""
        self._digests: dict[Place, str | None] = {}  # None where the browser may show anything, or nothing
        self._made: set[Place] = set()  # by the present run
        self._withheld: dict[Place, ForwardMsg] = {}
        self._is_known = False  # The browser shows nothing but `_digests`.
        self._is_traceable = True  # All of the present run is in `_made`, and stays as it is.
        self._sends_changes = False

    def forget(self) -> None:
        """Have the next run sent in full."""
        self._is_traceable = self._is_known = False

    def to_send(self, message: ForwardMsg) -> Iterator[ForwardMsg]:
        kind = message.WhichOneof("type")
        if is_of_a_fragment(message):
            self.forget()
            yield from self._send_all()
        if kind == "navigation":
            self._page = message.navigation.page_script_hash
        if kind in ("delta", "ref_hash"):
            yield from self._if_changed(tuple(message.metadata.delta_path), message)
        elif kind in _ONE_TO_A_PAGE:
            yield from self._if_changed((kind,), message)
        elif kind == "script_finished":
            yield from self._finish(message)
        else:
            if kind == "new_session" and not message.metadata.run.fragment_ids:
                self._begin(message)
            yield message

    def _begin(self, message: ForwardMsg) -> None:
        self._is_known &= message.new_session.page_script_hash == self._page
        self._made, self._withheld, self._is_traceable = set(), {}, True
        self._sends_changes = self._is_known
        if self._sends_changes:
            message.metadata.run.fragment_ids.append(_EMPTY_FRAGMENT)
        else:
            self._digests = {}

    def _send_all(self) -> Iterator[ForwardMsg]:
        yield from self._withheld.values()
        self._withheld, self._sends_changes = {}, False

    def _if_changed(self, place: Place, message: ForwardMsg) -> Iterator[ForwardMsg]:
        self._made.add(place)
        acts_each_time = message.delta.new_element.has_one_shot_effect
        if self._sends_changes and self._digests.get(place) == _digest(message) and not acts_each_time:
            self._withheld[place] = message
            return
        self._withheld.pop(place, None)
        if (*place, 0) in self._digests:  # A container that is sent again may lose what it held.
            for inner in [own for own in self._digests if own[: len(place)] == place]:
                self._digests[inner] = None
                if inner in self._withheld:
                    yield self._withheld.pop(inner)
        self._digests[place] = _digest(message)
        if self._sends_changes or acts_each_time:  # Only a full run clears the browser's cache.
            message.metadata.cacheable = False
        yield message

    def _finish(self, message: ForwardMsg) -> Iterator[ForwardMsg]:
        if message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:
            if self._sends_changes and self._made.issuperset(self._digests):
                message.metadata.run.fragment_ids.append(_EMPTY_FRAGMENT)
            else:
                yield from self._send_all()
            self._digests = {place: self._digests[place] for place in self._made}
            self._withheld, self._is_known = {}, self._is_traceable
        yield message
