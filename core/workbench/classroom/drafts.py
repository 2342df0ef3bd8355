"""The lesson that a teacher is building, one step at a time."""

from contextlib import suppress
from typing import Self

from gainly.core.support import limits
from gainly.core.support.documents import Part
from gainly.core.support.errors import GainlyError
from gainly.core.teaching.lessons import FORMAT, PAGES, LessonStep, Words, lesson_step_text, parse_lesson
from gainly.core.workbench.classroom.lessons import hides_test
from gainly.core.workbench.classroom.views import view_of
from gainly.core.workbench.opening.samples import Sample
from gainly.core.workbench.workspace import Workspace


class LessonDraft(Part):
    """A lesson's title, and the text of each of its steps as the file will have it."""

    title: str = ""
    steps: tuple[str, ...] = ()

    def with_step(self, text: str) -> Self:
        limits.LESSON_STEPS.check(len(self.steps) + 1)
        return self.model_copy(update={"steps": (*self.steps, text)})

    def without_step(self, position: int) -> Self:
        return self.model_copy(update={"steps": self.steps[:position] + self.steps[position + 1 :]})

    def with_step_moved(self, position: int, by: int) -> Self:
        """Move a step this many places later, or earlier if `by` is negative."""
        steps = list(self.steps)
        steps.insert(max(position + by, 0), steps.pop(position))
        return self.model_copy(update={"steps": tuple(steps)})

    def step(self, position: int) -> LessonStep | None:
        """Read one of the steps, or give None if its stored text is damaged."""
        with suppress(GainlyError):
            return parse_lesson("# Draft\n" + self.steps[position]).steps[0]
        return None

    def file_text(self, usual_title: str) -> str:
        title = " ".join(self.title.split()) or usual_title
        return f"# {title}\nformat: {FORMAT}\n{''.join(self.steps)}"


def step_on_screen(
    workspace: Workspace, sample: Sample, page: str, text: str, question: str = "", answer: str = ""
) -> str:
    """Write what is on screen as the text of a lesson's step, with the teacher's words."""
    steps = workspace.pages.steps
    recipe = workspace.run.recipe
    step = LessonStep(
        line=0,
        text=Words(text),
        question=Words(question),
        answer=Words(answer),
        table=sample.key,
        recipe=recipe,
        page=page if page in PAGES else PAGES[0],
        view=view_of(workspace, sample.setup.with_recipe(recipe)),
        growth=steps.splits if steps.is_on else None,
        hides_test=hides_test(workspace),
    )
    return lesson_step_text(step)
