"""What a browser shows, so that a rerun sends it only the elements that changed.

The browser marks each element with the run that sent it, and after a full run removes all that have another
mark. So a rerun of the same page keeps the last full run's id, and passes for the run of a fragment that
holds nothing. If an element has to go after all, the run is sent once more from its start, as a full one.
"""

from collections.abc import Iterator

from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

Place = tuple[int | str, ...]  # an element's path, or the kind of a message of which a page has one

_EMPTY_FRAGMENT = "changes"
_ONE_TO_A_PAGE = ("page_config_changed", "navigation", "logo")


def is_of_a_fragment(message: ForwardMsg) -> bool:
    """Whether it belongs to a part of the page that comes, goes or reruns by itself."""
    delta = message.delta
    return bool(delta.fragment_id) or delta.HasField("new_transient") or message.HasField("auto_rerun")


def is_of_changes(message: ForwardMsg) -> bool:
    """Whether it begins or ends a run that sends only changes."""
    return _EMPTY_FRAGMENT in message.metadata.run.fragment_ids


def _place_of(message: ForwardMsg) -> Place | None:
    if (kind := message.WhichOneof("type")) in ("delta", "ref_hash"):
        return tuple(message.metadata.delta_path)
    return (kind,) if kind in _ONE_TO_A_PAGE else None


class ShownPage:
    """It must be given every message for one tab, in order."""

    def __init__(self) -> None:
        self._page = self._run_id = ""
        self._digests: dict[Place, str | None] = {}  # None where the browser may show anything, or nothing
        self._is_known = False  # The browser shows nothing but `_digests`.
        self._is_traceable = True  # That will hold after the present run.
        self._made: set[Place] = set()  # by the present run
        self._run: list[ForwardMsg] = []  # its messages, for as long as only changes are sent

    def forget(self) -> None:
        """Have the next run sent in full."""
        self._is_traceable = self._is_known = False

    def to_send(self, message: ForwardMsg) -> Iterator[ForwardMsg]:
        if message.delta.new_element.has_one_shot_effect:  # It must be sent, and only once.
            message.metadata.cacheable = False
            yield from self._send_in_full()
        if is_of_a_fragment(message):
            yield from self._send_in_full()
            self.forget()
        if message.HasField("navigation"):
            self._page = message.navigation.page_script_hash
        if place := _place_of(message):
            yield from self._if_changed(place, message)
        elif message.HasField("script_finished"):
            yield from self._finish(message)
        elif message.HasField("new_session") and not message.metadata.run.fragment_ids:
            yield self._begin(message)
        else:
            yield message

    def _as_of_changes(self, message: ForwardMsg) -> ForwardMsg:
        (copy := ForwardMsg()).CopyFrom(message)
        copy.metadata.run.script_run_id = self._run_id
        copy.metadata.run.fragment_ids.append(_EMPTY_FRAGMENT)
        return copy

    def _begin(self, message: ForwardMsg) -> ForwardMsg:
        self._is_known &= message.new_session.page_script_hash == self._page
        self._made, self._is_traceable, self._run = set(), True, [message] * self._is_known
        if self._is_known:
            return self._as_of_changes(message)
        self._digests = {}
        return message

    def _send_in_full(self) -> Iterator[ForwardMsg]:
        if run := self._run:
            was_traceable, self._is_known = self._is_traceable, False
            for message in run:
                yield from self.to_send(message)
            self._is_traceable = was_traceable

    def _if_changed(self, place: Place, message: ForwardMsg) -> Iterator[ForwardMsg]:
        digest = message.ref_hash or message.hash
        self._made.add(place)
        if self._run:
            self._run.append(message)
            if self._digests.get(place) == digest:
                return
            message.metadata.cacheable = False  # Only a full run clears the browser's cache.
        if (*place, 0) in self._digests:  # A container that is sent again may lose what it held.
            self._digests |= {inner: None for inner in self._digests if inner[: len(place)] == place}
        self._digests[place] = digest
        yield message

    def _finish(self, message: ForwardMsg) -> Iterator[ForwardMsg]:
        if message.script_finished != ForwardMsg.FINISHED_SUCCESSFULLY:
            yield message
        elif self._run and self._made.issuperset(self._digests):
            yield self._as_of_changes(message)
        else:
            yield from self._send_in_full()
            self._is_known, self._run_id = self._is_traceable, message.metadata.run.script_run_id
            yield message
        self._run = []
