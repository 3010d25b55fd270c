"""Choosing and managing the directories that threads run in."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from linkcode_tui.model.agents import AgentInfo
from linkcode_tui.model.thread.summary import Workspace
from linkcode_tui.ui.commands.setups import setup_actions
from linkcode_tui.ui.dialogs.choices import confirm
from linkcode_tui.ui.dialogs.menu import Action, choose_action, menu
from linkcode_tui.ui.dialogs.path import PathPrompt
from linkcode_tui.ui.dialogs.picker import Entry, Picker, TextPrompt
from linkcode_tui.ui.keymap import command
from linkcode_tui.ui.mirror import Link
from linkcode_tui.ui.widgets.transcript.blocks import Plain
from linkcode_tui.ui.window import Window


class Place(NamedTuple):
    link: Link
    directory: str


def _online(window: Window) -> list[Link]:
    """The open thread's environment first."""
    here = window.current.link if window.current else window.local
    return sorted(
        (link for link in window.links.values() if link.online), key=lambda k: k is not here
    )


def _by_recent_use(links: Iterable[Link]) -> list[tuple[Link, Workspace]]:
    known = [(link, workspace) for link in links for workspace in link.overview.workspaces]
    return sorted(known, key=lambda pair: -pair[1].used_at)


def _projects(window: Window) -> list[tuple[Link, Workspace]]:
    """Each project once: in the current environment if that has it, else in one that does."""
    homes: dict[str | None, Link] = {}
    for link in _online(window):
        for workspace in link.overview.workspaces:
            homes.setdefault(workspace.remote, link)
    known = _by_recent_use(_online(window))
    return [(link, w) for link, w in known if w.remote is None or homes[w.remote] is link]


def _machine_note(window: Window, link: Link) -> str:
    return link.label if len(window.links) > 1 else ""


def _add_label(window: Window, link: Link) -> str:
    return f"Add a directory on {link.label}…" if len(window.links) > 1 else "Add a directory…"


async def _add(window: Window, link: Link, start: str = "") -> Place | None:
    complete = link.environment.complete_directory
    if (
        typed := await PathPrompt(window, "Add a directory", start or "~/", complete).show()
    ) is None:
        return None
    return Place(link, (await link.environment.add_workspace(typed)).directory)


class _PlacePicker(Picker[Place]):
    def query_changed(self, query: str) -> None:
        if query.startswith(("/", "~")):  # a path, so go on with completion
            self.close(Place(_online(self.window)[0], query))
        else:
            super().query_changed(query)


async def pick_place(window: Window) -> Place | None:
    known = [
        Entry(
            Place(link, w.directory),
            w.name,
            link.short(w.directory),
            _machine_note(window, link),
        )
        for link, w in _projects(window)
    ]
    entries = known + [Entry(Place(link, ""), _add_label(window, link)) for link in _online(window)]
    current = window.current
    start = Place(current.link, current.thread.workspace) if current else None
    if (place := await _PlacePicker(window, "Directory", entries, start).show()) is None:
        return None
    return place if any(place == entry.value for entry in known) else await _add(window, *place)


def same_project_on(link: Link, workspace: Workspace | None) -> str | None:
    """Where that machine has this project, if it does."""
    remote = workspace.remote if workspace else None
    return next(
        (w.directory for w in link.overview.workspaces if remote and w.remote == remote), None
    )


@command(
    "draft.machine",
    "Change this task's machine",
    unavailable=lambda window: (
        "No other environment is connected."
        if len(_online(window)) < 2
        else None
        if window.current and window.current.thread.is_draft
        else "This thread has begun. Start a new task first."
    ),
)
async def change_machine(window: Window) -> None:
    if (ref := window.current) is None:
        return
    workspace = ref.link.workspace(ref.thread.workspace)
    entries = [
        Entry(link, link.label, same_project_on(link, workspace) or "asks for the directory")
        for link in _online(window)[1:]
    ]
    if (link := await Picker(window, "Machine", entries).show()) is None:
        return
    directory = same_project_on(link, workspace)
    if place := Place(link, directory) if directory else await _add(window, link):
        agent = ref.thread.agent if link.agent(ref.thread.agent) else None
        await window.new_draft(*place, agent, keep_text=True)


async def _rename(window: Window, link: Link, workspace: Workspace) -> None:
    if name := await TextPrompt(window, "Rename workspace", workspace.name).show():
        await link.environment.rename_workspace(workspace.directory, name)


async def _remove(window: Window, link: Link, workspace: Workspace) -> None:
    text = f"{workspace.directory} leaves this list. Its files and its threads stay."
    if await confirm(window, "Remove this workspace?", [Plain(text)], "Remove it"):
        await link.environment.remove_workspace(workspace.directory)


async def _choose_model(window: Window, link: Link, workspace: Workspace, agent: AgentInfo) -> None:
    entries = [Entry("", "None", "New threads carry their model over")]
    entries += [Entry(offer.id, offer.label, offer.description) for offer in agent.catalog.model]
    start = workspace.default_models.get(agent.name)
    if (model := await Picker(window, "Default model", entries, start).show()) is not None:
        await link.environment.set_default_model(workspace.directory, agent.name, model or None)


async def _manage(window: Window, link: Link, workspace: Workspace) -> None:
    actions: list[Action] = [Entry(partial(_rename, window, link, workspace), "Rename")]
    for agent in link.overview.agents:
        if agent.catalog.model:
            model = agent.catalog.label("model", workspace.default_models.get(agent.name, "none"))
            choose = partial(_choose_model, window, link, workspace, agent)
            actions.append(Entry(choose, f"Default model for {agent.label}", note=model))
    if link.supports("choose_mode"):
        actions += setup_actions(window, link, workspace.directory)
    actions.append(
        Entry(partial(_remove, window, link, workspace), "Remove", "Leaves the disk alone")
    )
    await choose_action(window, workspace.name, actions)


@command("workspaces.manage", "Workspaces")
async def manage_workspaces(window: Window) -> None:
    def actions() -> list[Action]:
        listed: list[Action] = [
            Entry(
                partial(_manage, window, link, workspace),
                workspace.name,
                link.short(workspace.directory),
                _machine_note(window, link),
            )
            for link, workspace in _by_recent_use(_online(window))
        ]
        return listed + [
            Entry(partial(_add, window, k), _add_label(window, k)) for k in _online(window)
        ]

    await menu(window, "Workspaces", actions)
