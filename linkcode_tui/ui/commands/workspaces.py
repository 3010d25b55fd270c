"""Choosing and managing the directories that threads run in."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from linkcode_tui.client.mirror import Mirror
from linkcode_tui.model.agents import AgentInfo
from linkcode_tui.model.thread.summary import Workspace
from linkcode_tui.ui.commands.context import Context
from linkcode_tui.ui.commands.menus import menu
from linkcode_tui.ui.commands.registry import command
from linkcode_tui.ui.commands.setups import setup_actions
from linkcode_tui.ui.dialogs.base import DialogStack
from linkcode_tui.ui.dialogs.choices import confirm
from linkcode_tui.ui.dialogs.menu import Action, choose_action
from linkcode_tui.ui.dialogs.path import PathPrompt
from linkcode_tui.ui.dialogs.picker import Entry, Picker, TextPrompt
from linkcode_tui.ui.widgets.transcript.blocks import Plain


class Place(NamedTuple):
    """A directory on one of the machines."""

    mirror: Mirror
    directory: str


def _online(context: Context) -> list[Mirror]:
    """The open thread's environment first."""
    here = context.view.current.mirror if context.view.current else context.mirrors.local
    return sorted(
        (mirror for mirror in context.mirrors if mirror.online), key=lambda k: k is not here
    )


def _by_recent_use(mirrors: Iterable[Mirror]) -> list[tuple[Mirror, Workspace]]:
    known = [(mirror, workspace) for mirror in mirrors for workspace in mirror.overview.workspaces]
    return sorted(known, key=lambda pair: -pair[1].used_at)


def _projects(context: Context) -> list[tuple[Mirror, Workspace]]:
    """Each project once: in the current environment if that has it, else in one that does."""
    homes: dict[str | None, Mirror] = {}
    for mirror in _online(context):
        for workspace in mirror.overview.workspaces:
            homes.setdefault(workspace.remote, mirror)
    known = _by_recent_use(_online(context))
    return [(mirror, w) for mirror, w in known if w.remote is None or homes[w.remote] is mirror]


def _machine_note(context: Context, mirror: Mirror) -> str:
    return mirror.label if len(context.mirrors) > 1 else ""


def _add_label(context: Context, mirror: Mirror) -> str:
    return f"Add a directory on {mirror.label}…" if len(context.mirrors) > 1 else "Add a directory…"


async def _add(context: Context, mirror: Mirror, start: str = "") -> Place | None:
    complete = mirror.environment.complete_directory
    prompt = PathPrompt(context.dialogs, "Add a directory", start or "~/", complete)
    if (typed := await prompt.show()) is None:
        return None
    return Place(mirror, (await mirror.environment.add_workspace(typed)).directory)


class _PlacePicker(Picker[Place]):
    """Closes as soon as a path is begun, so that a prompt with completion can take over."""

    def __init__(
        self, stack: DialogStack, here: Mirror, entries: list[Entry[Place]], start: Place | None
    ) -> None:
        super().__init__(stack, "Directory", entries, start)
        self._here = here

    def query_changed(self, query: str) -> None:
        if query.startswith(("/", "~")):
            self.close(Place(self._here, query))
        else:
            super().query_changed(query)


async def pick_place(context: Context) -> Place | None:
    known = [
        Entry(
            Place(mirror, w.directory),
            w.name,
            mirror.short(w.directory),
            _machine_note(context, mirror),
        )
        for mirror, w in _projects(context)
    ]
    entries = known + [
        Entry(Place(mirror, ""), _add_label(context, mirror)) for mirror in _online(context)
    ]
    current = context.view.current
    start = Place(current.mirror, current.thread.workspace) if current else None
    here = next(iter(_online(context)), context.mirrors.local)
    if (place := await _PlacePicker(context.dialogs, here, entries, start).show()) is None:
        return None
    return place if any(place == entry.value for entry in known) else await _add(context, *place)


def same_project_on(mirror: Mirror, workspace: Workspace | None) -> str | None:
    """Where that machine has this project, if it does."""
    remote = workspace.remote if workspace else None
    return next(
        (w.directory for w in mirror.overview.workspaces if remote and w.remote == remote), None
    )


def _cannot_change_machine(context: Context) -> str | None:
    if len(_online(context)) < 2:
        return "No other environment is connected."
    is_new_task = context.view.current and context.view.current.thread.is_draft
    return None if is_new_task else "This thread has begun. Start a new task first."


@command("draft.machine", "Change this task's machine", unavailable=_cannot_change_machine)
async def change_machine(context: Context) -> None:
    if (ref := context.view.current) is None:
        return
    workspace = ref.mirror.workspace(ref.thread.workspace)
    entries = [
        Entry(mirror, mirror.label, same_project_on(mirror, workspace) or "asks for the directory")
        for mirror in _online(context)[1:]
    ]
    if (mirror := await Picker(context.dialogs, "Machine", entries).show()) is None:
        return
    directory = same_project_on(mirror, workspace)
    if place := Place(mirror, directory) if directory else await _add(context, mirror):
        agent = ref.thread.agent if mirror.agent(ref.thread.agent) else None
        await context.view.open_new_task(*place, agent, keep_text=True)


async def _rename(context: Context, mirror: Mirror, workspace: Workspace) -> None:
    if name := await TextPrompt(context.dialogs, "Rename workspace", workspace.name).show():
        await mirror.environment.rename_workspace(workspace.directory, name)


async def _remove(context: Context, mirror: Mirror, workspace: Workspace) -> None:
    text = f"{workspace.directory} leaves this list. Its files and its threads stay."
    if await confirm(context.dialogs, "Remove this workspace?", [Plain(text)], "Remove it"):
        await mirror.environment.remove_workspace(workspace.directory)


async def _choose_model(
    context: Context, mirror: Mirror, workspace: Workspace, agent: AgentInfo
) -> None:
    entries = [Entry("", "None", "New threads carry their model over")]
    entries += [Entry(offer.id, offer.label, offer.description) for offer in agent.catalog.model]
    start = workspace.default_models.get(agent.name)
    if (model := await Picker(context.dialogs, "Default model", entries, start).show()) is not None:
        await mirror.environment.set_default_model(workspace.directory, agent.name, model or None)


async def _manage(context: Context, mirror: Mirror, workspace: Workspace) -> None:
    actions: list[Action] = [Entry(partial(_rename, context, mirror, workspace), "Rename")]
    for agent in mirror.overview.agents:
        if agent.catalog.model:
            model = agent.catalog.label("model", workspace.default_models.get(agent.name, "none"))
            choose = partial(_choose_model, context, mirror, workspace, agent)
            actions.append(Entry(choose, f"Default model for {agent.label}", note=model))
    if mirror.supports("choose_mode"):
        actions += setup_actions(context, mirror, workspace.directory)
    actions.append(
        Entry(partial(_remove, context, mirror, workspace), "Remove", "Leaves the disk alone")
    )
    await choose_action(context.dialogs, workspace.name, actions)


@command("workspaces.manage", "Workspaces")
async def manage_workspaces(context: Context) -> None:
    def actions() -> list[Action]:
        listed: list[Action] = [
            Entry(
                partial(_manage, context, mirror, workspace),
                workspace.name,
                mirror.short(workspace.directory),
                _machine_note(context, mirror),
            )
            for mirror, workspace in _by_recent_use(_online(context))
        ]
        return listed + [
            Entry(partial(_add, context, k), _add_label(context, k)) for k in _online(context)
        ]

    await menu(context, "Workspaces", actions)
