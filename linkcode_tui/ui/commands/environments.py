"""Adding other machines, and connecting to those that need a prompt."""

from functools import partial

from linkcode_tui.client.mirror import Mirror
from linkcode_tui.client.ssh import RemoteMachine
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.ui.commands.context import Context
from linkcode_tui.ui.commands.menus import menu
from linkcode_tui.ui.commands.registry import command
from linkcode_tui.ui.dialogs.choices import confirm
from linkcode_tui.ui.dialogs.menu import Action, choose_action
from linkcode_tui.ui.dialogs.picker import Entry, TextPrompt, pick_unless_alone
from linkcode_tui.ui.widgets.transcript.blocks import Plain

_FIELDS = {
    "ssh": (
        "SSH destination",
        "As you would give it to ssh: me@devbox, or a name from ~/.ssh/config.",
    ),
    "linkcode": ("Where linkcode is", "Its path there, such as ~/.local/bin/linkcode."),
}


def _offline(context: Context) -> list[Mirror]:
    return [mirror for mirror in context.mirrors if mirror.name and not mirror.online]


async def _authenticate(context: Context, mirror: Mirror) -> None:
    if isinstance(mirror.machine, RemoteMachine):
        context.terminal.hand_over(mirror.machine.authenticate_command())
        mirror.retry_now()


@command(
    "environment.connect",
    "Connect",
    unavailable=lambda context: None if _offline(context) else "No environment is offline.",
)
async def connect(context: Context) -> None:
    offline = _offline(context)
    entries = [Entry(mirror, mirror.name, str(mirror.problem or "")) for mirror in offline]
    if mirror := await pick_unless_alone(context.dialogs, "Connect", entries):
        await _authenticate(context, mirror)


async def _ask(context: Context, field: str, present: str = "") -> str | None:
    title, note = _FIELDS[field]
    typed = await TextPrompt(context.dialogs, title, present, note=note).show()
    return typed.strip() if typed else None


async def _edit(context: Context, name: str, field: str) -> None:
    present = getattr(context.mirrors.settings.environments[name], field)
    if value := await _ask(context, field, present):
        await context.mirrors.local.environment.change_setting(["environments", name, field], value)


async def _remove(context: Context, name: str) -> None:
    text = f"The threads on {name} leave this window, and go on there."
    if await confirm(context.dialogs, "Remove this environment?", [Plain(text)], "Remove it"):
        await context.mirrors.local.environment.change_setting(["environments", name], None)


async def _add(context: Context) -> None:
    if (destination := await _ask(context, "ssh")) is None:
        return
    suggestion = destination.rpartition("@")[2].partition(".")[0]
    if name := (
        await TextPrompt(context.dialogs, "Name in the sidebar", suggestion).show() or ""
    ).strip():
        if name in context.mirrors.settings.environments:
            raise LinkCodeError(f"There is already an environment named {name}.", "Pick another.")
        await context.mirrors.local.environment.change_setting(
            ["environments", name], {"ssh": destination}
        )


async def _manage(context: Context, mirror: Mirror) -> None:
    settings = context.mirrors.settings.environments[mirror.name]
    actions: list[Action] = [
        Entry(
            partial(_authenticate, context, mirror),
            "Connect",
            "Lets ssh ask for a passphrase or a second factor",
            unavailable="Already connected." if mirror.online else None,
        ),
    ]
    for field, (title, _) in _FIELDS.items():
        edit = partial(_edit, context, mirror.name, field)
        actions.append(Entry(edit, title, note=getattr(settings, field)))
    actions.append(Entry(partial(_remove, context, mirror.name), "Remove"))
    if mirror.problem:
        context.feedback.warn(str(mirror.problem))
    await choose_action(context.dialogs, mirror.name, actions)


@command("environments.manage", "Environments")
async def manage_environments(context: Context) -> None:
    def actions() -> list[Action]:
        listed: list[Action] = [
            Entry(
                partial(_manage, context, mirror),
                mirror.name,
                mirror.problem.message if mirror.problem else "",
                "online" if mirror.online else "offline" if mirror.problem else "connecting",
            )
            for mirror in context.mirrors
            if mirror.name
        ]
        return [*listed, Entry(partial(_add, context), "Add an environment…")]

    await menu(context, "Settings → Environments", actions)
