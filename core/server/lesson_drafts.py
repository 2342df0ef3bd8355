"""Where a visitor's lesson is kept while it is built. It belongs to the visitor, and not to a tab."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from gainly.core.server.storage import LESSON, VisitorStorage
from gainly.core.workbench.classroom.drafts import LessonDraft


def _parse_draft(document: dict[str, Any]) -> LessonDraft:
    with suppress(ValueError):
        return LessonDraft.model_validate(document)
    return LessonDraft()


@dataclass
class KeptDraft:
    """A visitor's draft of a lesson: in the storage or, if there is none, in this tab."""

    storage: VisitorStorage | None
    _in_this_tab: LessonDraft = field(default_factory=LessonDraft)

    @property
    def draft(self) -> LessonDraft:
        return _parse_draft(self.storage.document(LESSON)) if self.storage else self._in_this_tab

    def change(self, edited: Callable[[LessonDraft], LessonDraft]) -> None:
        """Replace the draft by what `edited` makes of it. If it cannot be stored, raise a GainlyError."""
        if self.storage:
            self.storage.save_document(LESSON, lambda stored: edited(_parse_draft(stored)).as_dict())
        else:
            self._in_this_tab = edited(self._in_this_tab)
