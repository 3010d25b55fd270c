"""The Settings screen, which edits `config.toml`."""

import asyncio
import shlex
from functools import partial
from typing import Literal, get_args, get_origin

from linkcode_tui.client.mirror import Mirror, ThreadRef
from linkcode_tui.model.agents import AgentInfo
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.settings import Settings
from linkcode_tui.model.thread.settling import RULES
from linkcode_tui.ui.commands.context import Context
from linkcode_tui.ui.commands.environments import manage_environments
from linkcode_tui.ui.commands.keybindings import edit_keys
from linkcode_tui.ui.commands.menus import menu
from linkcode_tui.ui.commands.registry import command, thread_command
from linkcode_tui.ui.commands.workspaces import manage_workspaces
from linkcode_tui.ui.dialogs.menu import Action
from linkcode_tui.ui.dialogs.picker import Entry, Picker, TextPrompt


def _shown(value: object) -> str:
    match value:
        case bool():
            return "on" if value else "off"
        case tuple():
            return shlex.join(value)
        case float():
            return f"{value:g}"
    return "" if value is None else str(value)


async def _ask_for_command(context: Context, title: str, present: object) -> list[str] | None:
    """Empty if the user cleared it."""
    note = "The program and its arguments. It is run without a shell. Leave it empty for none."
    if (
        typed := await TextPrompt(context.dialogs, title, _shown(present), note=note).show()
    ) is None:
        return None
    try:
        return shlex.split(typed)
    except ValueError as error:
        raise LinkCodeError(f"Cannot read that command: {error}.", "Check its quotes.") from error


async def _edit(context: Context, name: str) -> None:
    field, present = Settings.model_fields[name], getattr(context.mirrors.settings, name)
    title = field.description or name
    options = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
    if name == "default_agent":
        options = tuple(agent.name for agent in context.mirrors.local.overview.agents)
    value: object
    if options:
        value = await Picker(context.dialogs, title, [Entry(o, o) for o in options], present).show()
    elif isinstance(present, bool):
        value = not present
    elif isinstance(present, float | int):
        value = typed = await TextPrompt(context.dialogs, title, _shown(present)).show()
        if typed and typed.strip().replace(".", "", 1).isdecimal():
            value = float(typed) if "." in typed else int(typed)
    elif isinstance(present, str):
        value = await TextPrompt(context.dialogs, title, present).show()
    else:
        value = await _ask_for_command(context, title, present)
    if value is not None:
        await context.mirrors.local.environment.change_setting(
            [name], None if value == [] else value
        )
        if name in RULES:
            await _copy_rules(context, {name: value})


def _settling_remotes(context: Context) -> list[Mirror]:
    return [mirror for mirror in context.mirrors if mirror.name and mirror.supports("settle")]


async def _copy_rules(context: Context, rules: dict[str, object]) -> None:
    async def copy_to(mirror: Mirror) -> str:
        try:
            for name, value in rules.items():
                await mirror.environment.change_setting([name], value)
        except LinkCodeError as error:
            return f"{mirror.name}: {error} "
        return ""

    if failures := "".join(await asyncio.gather(*map(copy_to, _settling_remotes(context)))):
        raise LinkCodeError(failures.strip())


def _disagreement(context: Context) -> list[Action]:
    rules = context.mirrors.settings.model_dump(include=set(RULES))
    names = ", ".join(
        mirror.name
        for mirror in _settling_remotes(context)
        if mirror.overview.settings.model_dump(include=set(RULES)) != rules
    )
    warning = f"! Settling rules differ on {names}"
    apply = partial(_copy_rules, context, rules)
    return [Entry(apply, "Apply to all", warning)] if names else []


async def _general(context: Context) -> None:
    def actions() -> list[Action]:
        return _disagreement(context) + [
            Entry(
                partial(_edit, context, name),
                text,
                note=_shown(getattr(context.mirrors.settings, name)) or "none",
            )
            for name, field in Settings.model_fields.items()
            if (text := field.description)
        ]

    await menu(context, "Settings → General", actions)


async def _sign_in(context: Context, mirror: Mirror, agent: AgentInfo) -> None:
    if (ref := context.view.current) and ref.mirror is mirror and ref.thread.history_place:
        program = await mirror.environment.sign_in_command(agent.name, ref.id)
    else:
        program = await mirror.environment.sign_in_command(agent.name)
    if context.terminal.hand_over_there(mirror, program):
        await mirror.environment.reload_credentials(agent.name)
        overridden = " The API key in Settings still comes first." if agent.has_key else ""
        context.feedback.say(f"Signed in to {agent.label}.{overridden}")


async def _set_key(context: Context, mirror: Mirror, agent: AgentInfo) -> None:
    note = (
        f"It is kept on {mirror.label} in a file that only you can read, and given only to"
        f" {agent.label}. Leave it empty to remove the saved key."
    )
    prompt = TextPrompt(context.dialogs, f"API key for {agent.label}", note=note, secret=True)
    if (key := await prompt.show()) is not None:
        await mirror.environment.set_api_key(agent.name, key or None)


async def _set_command(context: Context, mirror: Mirror, name: str) -> None:
    configured = mirror.overview.settings.agents.get(name)
    present = configured.command if configured else None
    if (words := await _ask_for_command(context, f"Command for {name}", present)) is not None:
        keys = ["agents", name, "command"]
        await mirror.environment.change_setting(keys, words or None)


async def _add_agent(context: Context, mirror: Mirror) -> None:
    note = "Any program that speaks the Agent Client Protocol. Give it a short name."
    if name := await TextPrompt(context.dialogs, "Add an agent", note=note).show():
        await _set_command(context, mirror, name.strip())


async def _agents(context: Context) -> None:
    mirror = context.view.current.mirror if context.view.current else context.mirrors.local

    def actions() -> list[Action]:
        listed: list[Action] = []
        for agent in mirror.overview.agents:
            if agent.can_sign_in:
                listed.append(
                    Entry(partial(_sign_in, context, mirror, agent), f"{agent.label}: Sign in")
                )
            if agent.takes_key:
                state = "saved" if agent.has_key else "none"
                set_key = partial(_set_key, context, mirror, agent)
                listed.append(Entry(set_key, f"{agent.label}: API key", note=state))
            configured = mirror.overview.settings.agents.get(agent.name)
            program = _shown(configured.command if configured else None) or "default"
            set_command = partial(_set_command, context, mirror, agent.name)
            listed.append(Entry(set_command, f"{agent.label}: Command", note=program))
        return [*listed, Entry(partial(_add_agent, context, mirror), "Add an ACP agent…")]

    where = f" on {mirror.name}" if mirror.name else ""
    await menu(context, f"Settings → Agents{where}", actions)


@command("settings.open", "Settings", "f9")
async def open_settings(context: Context) -> None:
    sections: list[Action] = [
        Entry(partial(_general, context), "General", "Theme, alerts, settling, titles"),
        Entry(partial(edit_keys, context), "Keybindings", "The keys of every command"),
        Entry(partial(_agents, context), "Agents", "Sign-in, API keys, ACP agents"),
        Entry(partial(manage_workspaces, context), "Workspaces", "Directories and default models"),
        Entry(partial(manage_environments, context), "Environments", "Other machines, over SSH"),
    ]
    await menu(context, "Settings", lambda: sections)


@command("settings.theme", "Switch between the light and dark theme")
async def switch_theme(context: Context) -> None:
    other = "light" if context.mirrors.settings.theme == "dark" else "dark"
    await context.mirrors.local.environment.change_setting(["theme"], other)


@thread_command(
    "agent.sign_in",
    "Sign in",
    needs="sign_in_command",
    unavailable=lambda ref: (
        None if ref.agent and ref.agent.can_sign_in else f"{ref.agent_label} has its own sign-in."
    ),
)
async def sign_in(context: Context, ref: ThreadRef) -> None:
    if ref.agent:
        await _sign_in(context, ref.mirror, ref.agent)
