"""A sample's whole state as the parameters of an address."""

import re
from collections.abc import Mapping

from pydantic import Field

from gainly.core.evaluation.run import Setup
from gainly.core.i18n.messages import Listing, msg
from gainly.core.recipe.fields import NodePath
from gainly.core.recipe.schema import Recipe
from gainly.core.support import limits
from gainly.core.support.cache import StageCache
from gainly.core.support.documents import Part, validated
from gainly.core.support.errors import GainlyError, error_message_of
from gainly.core.support.progress import Progress, silently
from gainly.core.workbench.classroom.class_links import open_linked_view
from gainly.core.workbench.classroom.lessons import join_step, open_step, place_in_lesson, step_setup
from gainly.core.workbench.handover import Handover
from gainly.core.workbench.opening.samples import SAMPLES, Sample, sample_of
from gainly.core.workbench.page_state import StepByStep
from gainly.core.workbench.pending import Outcome, PendingChange
from gainly.core.workbench.saving.packing import INVALID_LINK, packed, unpacked
from gainly.core.workbench.saving.short_links import parameters_of_code
from gainly.core.workbench.state import GUESSED, History, Step, TableState, WorkspaceState
from gainly.core.workbench.workspace import Problem, Workspace


class LinkState(Part):
    """What a link holds: how the state differs from the sample as it opens."""

    recipe: Recipe | None = None
    without_test: bool = False
    node: NodePath = ()  # the selected one
    refits: bool = False
    hides_test: bool = False
    pins: dict[str, Recipe] = Field(default={}, max_length=limits.PINS.most)
    pins_without_test: dict[str, bool] = {}  # for the pins that differ from `without_test`

    def state_on(self, sample: Sample) -> WorkspaceState:
        def setup(recipe: Recipe, without_test: bool) -> Setup:
            return Setup(sample.setup.source, recipe, None if without_test else sample.setup.test)

        pins = {
            name: setup(recipe, self.pins_without_test.get(name, self.without_test))
            for name, recipe in self.pins.items()
        }
        return WorkspaceState.starting_at(
            setup(self.recipe or sample.setup.recipe, self.without_test),
            TableState(pins, self.node, refits=self.refits, hides_test=self.hides_test),
        )


def _state_of(parameters: Mapping[str, str]) -> WorkspaceState:
    """Restore the state that a sample's link holds."""
    key = parameters["sample"]
    if key not in SAMPLES:
        raise GainlyError(
            msg(
                "The link names the sample {key:q}. There are {keys:q}.",
                key=key,
                keys=Listing(tuple(SAMPLES), None),
            )
        )
    document = {}
    if "state" in parameters:
        document = unpacked(parameters["state"])
    return validated(LinkState, document, INVALID_LINK).state_on(SAMPLES[key])


def _is_bundled(setup: Setup) -> bool:
    return setup.source.is_bundled and (setup.test is None or setup.test.is_bundled)


def pins_left_out(state: WorkspaceState) -> list[str]:
    """The pins that a sample's link cannot hold, because they were tested on an upload."""
    is_linked = _is_bundled(state.history.current.setup)
    return [name for name, setup in state.table.pins.items() if is_linked and not _is_bundled(setup)]


def link_parameters(state: WorkspaceState) -> dict[str, str]:
    """The parameters of an address that restores this state, or that says an upload was open."""
    setup = state.history.current.setup
    sample = sample_of(setup.source) if _is_bundled(setup) else None
    if state.table.model or sample is None:
        return {"upload": "1"}
    pins = {name: pinned for name, pinned in state.table.pins.items() if _is_bundled(pinned)}
    linked = LinkState(
        recipe=None if setup.recipe == sample.setup.recipe else setup.recipe,
        without_test=setup.test != sample.setup.test,
        node=state.table.selected,
        refits=state.table.refits,
        hides_test=state.table.hides_test,
        pins={name: pinned.recipe for name, pinned in pins.items()},
        pins_without_test={
            name: pinned.test is None for name, pinned in pins.items() if pinned.test != setup.test
        },
    )
    document = {key: value for key, value in linked.as_dict().items() if value}
    if not document:
        return {"sample": sample.key}
    return {"sample": sample.key, "state": packed(document)}


def _whole_number(parameters: Mapping[str, str], key: str) -> int | None:
    """Read a parameter of up to six digits. If it is absent or anything else, give None."""
    return int(parameters[key]) if re.fullmatch("[0-9]{1,6}", parameters.get(key, "")) else None


def open_linked_steps(workspace: Workspace, parameters: Mapping[str, str]) -> Workspace:
    """Go to the lesson's step, the stage of Step by step and the view that an address names, if any."""
    if (splits := _whole_number(parameters, "growth")) is not None:
        workspace.pages.steps = StepByStep.after(splits)
    if not parameters.keys() & {"lesson", "view"}:
        return workspace
    with workspace.trying():
        base = workspace.run.setup
        if "lesson" in parameters:
            number = (_whole_number(parameters, "step") or 1) - 1  # An address counts from 1.
            base = step_setup(parameters["lesson"], number)
            go_to_step = join_step if "sample" in parameters else open_step
            go_to_step(workspace, parameters["lesson"], number)
        if "view" in parameters:
            open_linked_view(workspace, parameters, base)
    return workspace


def return_to_link(workspace: Workspace, parameters: Mapping[str, str]) -> None:
    """Go to the state that a sample's link holds: to its step of the history, if there is one."""
    linked = _state_of(parameters)
    setup = linked.history.current.setup

    def apply(history: History, _: Progress) -> Outcome:
        if step := next((step for step in history.steps if step.setup == setup), None):
            return Outcome(history.moved_to(step))
        if setup.source == history.current.setup.source:
            return Outcome(history.then(setup))
        opened = history.with_table(setup)
        return Outcome(opened, tables={opened.current.table: linked.table})

    workspace.request(PendingChange(apply))


def steps_in_link(workspace: Workspace) -> dict[str, str]:
    """The parameters of an address that name the lesson's step and the splits shown in Step by step."""
    parameters = {}
    if place := place_in_lesson(workspace):
        lesson, number = place
        parameters["lesson"] = lesson
        parameters["step"] = str(number + 1)
    steps = workspace.pages.steps
    if steps.is_on:
        parameters["growth"] = str(steps.splits)
    return parameters


def _notebook_workspace(cache: StageCache, handover: Handover) -> Workspace:
    """Make a workspace with a pending change that opens the table which a notebook handed over."""
    workspace = Workspace(cache)
    workspace.handover = handover

    def apply(*_: object) -> Outcome:
        recipe = handover.recipe()
        is_new = handover.asks_for_target
        setup = Setup(handover.source(), workspace.quick_if_compiling(recipe) if is_new else recipe)
        history = History((Step(setup, table=1),), last_table=1)  # Undo does not lead to the first sample.
        return Outcome(history, asks_for_target=is_new, tables={1: GUESSED} if is_new else {})

    workspace.request(PendingChange(apply))
    return workspace


def workspace_for_link(
    cache: StageCache, parameters: Mapping[str, str], progress: Progress = silently
) -> Workspace:
    """Make the workspace that an address stands for.

    If it cannot be restored, open the first sample, with a problem or notice that says why.
    """
    problem = None
    if "join" in parameters:
        if long_link := parameters_of_code(parameters["join"]):
            return workspace_for_link(cache, long_link, progress)
        workspace = Workspace(cache)
        workspace.notices = [msg("This short link has expired. Ask for the full link, which lasts.")]
        return workspace
    if handover := Handover.named_by(parameters):
        return _notebook_workspace(cache, handover)
    if "sample" in parameters:
        try:
            return open_linked_steps(Workspace(cache, _state_of(parameters), progress), parameters)
        except (GainlyError, MemoryError) as error:
            problem = Problem(error_message_of(error))
    workspace = Workspace(cache)
    workspace.problem = problem
    if problem is None:
        open_linked_steps(workspace, parameters)
    if "upload" in parameters:
        workspace.notices = [
            msg(
                "This address belonged to uploaded files, which are not stored for this browser. "
                "To carry on, open the table or its project file."
            )
        ]
    return workspace
