"""Adding other machines, and connecting to those that need a prompt."""

from functools import partial

from linkcode_tui.client.ssh import RemoteMachine
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.ui.dialogs.choices import confirm
from linkcode_tui.ui.dialogs.menu import Action, choose_action, menu
from linkcode_tui.ui.dialogs.picker import Entry, Picker, TextPrompt
from linkcode_tui.ui.keymap import command
from linkcode_tui.ui.mirror import Link
from linkcode_tui.ui.terminal.handover import hand_over
from linkcode_tui.ui.widgets.transcript.blocks import Plain
from linkcode_tui.ui.window import Window

_FIELDS = {
    "ssh": (
        "SSH destination",
        "As you would give it to ssh: me@devbox, or a name from ~/.ssh/config.",
    ),
    "linkcode": ("Where linkcode is", "Its path there, such as ~/.local/bin/linkcode."),
}


def _offline(window: Window) -> list[Link]:
    return [link for link in window.links.values() if link.name and not link.online]


async def _authenticate(window: Window, link: Link) -> None:
    if isinstance(link.machine, RemoteMachine):
        hand_over(window, link.machine.authenticate_command())
        link.retry_now()


@command(
    "environment.connect",
    "Connect",
    unavailable=lambda window: None if _offline(window) else "No environment is offline.",
)
async def connect(window: Window) -> None:
    offline = _offline(window)
    entries = [Entry(link, link.name, str(link.problem or "")) for link in offline]
    if link := await Picker(window, "Connect", entries).show() if offline[1:] else offline[0]:
        await _authenticate(window, link)


async def _ask(window: Window, field: str, present: str = "") -> str | None:
    title, note = _FIELDS[field]
    typed = await TextPrompt(window, title, present, note=note).show()
    return typed.strip() if typed else None


async def _edit(window: Window, name: str, field: str) -> None:
    if value := await _ask(window, field, getattr(window.settings.environments[name], field)):
        await window.local.environment.change_setting(["environments", name, field], value)


async def _remove(window: Window, name: str) -> None:
    text = f"The threads on {name} leave this window, and go on there."
    if await confirm(window, "Remove this environment?", [Plain(text)], "Remove it"):
        await window.local.environment.change_setting(["environments", name], None)


async def _add(window: Window) -> None:
    if (destination := await _ask(window, "ssh")) is None:
        return
    suggestion = destination.rpartition("@")[2].partition(".")[0]
    if name := (await TextPrompt(window, "Name in the sidebar", suggestion).show() or "").strip():
        if name in window.settings.environments:
            raise LinkCodeError(f"There is already an environment named {name}.", "Pick another.")
        await window.local.environment.change_setting(["environments", name], {"ssh": destination})


async def _manage(window: Window, link: Link) -> None:
    settings = window.settings.environments[link.name]
    actions: list[Action] = [
        Entry(
            partial(_authenticate, window, link),
            "Connect",
            "Lets ssh ask for a passphrase or a second factor",
            unavailable="Already connected." if link.online else None,
        ),
    ]
    for field, (title, _) in _FIELDS.items():
        edit = partial(_edit, window, link.name, field)
        actions.append(Entry(edit, title, note=getattr(settings, field)))
    actions.append(Entry(partial(_remove, window, link.name), "Remove"))
    if link.problem:
        window.warn(str(link.problem))
    await choose_action(window, link.name, actions)


@command("environments.manage", "Environments")
async def manage_environments(window: Window) -> None:
    def actions() -> list[Action]:
        listed: list[Action] = [
            Entry(
                partial(_manage, window, link),
                link.name,
                link.problem.message if link.problem else "",
                "online" if link.online else "offline" if link.problem else "connecting",
            )
            for link in window.links.values()
            if link.name
        ]
        return [*listed, Entry(partial(_add, window), "Add an environment…")]

    await menu(window, "Settings → Environments", actions)
