"""The Settings screen, which edits `config.toml`."""

import asyncio
import shlex
from functools import partial
from typing import Literal, get_args, get_origin

from linkcode_tui.model.agents import AgentInfo
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.settings import Settings
from linkcode_tui.model.thread.settling import RULES
from linkcode_tui.ui.commands.environments import manage_environments
from linkcode_tui.ui.commands.keybindings import edit_keys
from linkcode_tui.ui.commands.workspaces import manage_workspaces
from linkcode_tui.ui.dialogs.menu import Action, menu
from linkcode_tui.ui.dialogs.picker import Entry, Picker, TextPrompt
from linkcode_tui.ui.keymap import command, thread_command
from linkcode_tui.ui.mirror import Link, ThreadRef
from linkcode_tui.ui.terminal.handover import hand_over_there
from linkcode_tui.ui.window import Window


def _shown(value: object) -> str:
    match value:
        case bool():
            return "on" if value else "off"
        case tuple():
            return shlex.join(value)
        case float():
            return f"{value:g}"
    return "" if value is None else str(value)


async def _ask_for_command(window: Window, title: str, present: object) -> list[str] | None:
    """Empty if the user cleared it."""
    note = "The program and its arguments. It is run without a shell. Leave it empty for none."
    if (typed := await TextPrompt(window, title, _shown(present), note=note).show()) is None:
        return None
    try:
        return shlex.split(typed)
    except ValueError as error:
        raise LinkCodeError(f"Cannot read that command: {error}.", "Check its quotes.") from error


async def _edit(window: Window, name: str) -> None:
    field, present = Settings.model_fields[name], getattr(window.settings, name)
    title = field.description or name
    options = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
    if name == "default_agent":
        options = tuple(agent.name for agent in window.local.overview.agents)
    value: object
    if options:
        value = await Picker(window, title, [Entry(o, o) for o in options], present).show()
    elif isinstance(present, bool):
        value = not present
    elif isinstance(present, float | int):
        value = typed = await TextPrompt(window, title, _shown(present)).show()
        if typed and typed.strip().replace(".", "", 1).isdecimal():
            value = float(typed) if "." in typed else int(typed)
    elif isinstance(present, str):
        value = await TextPrompt(window, title, present).show()
    else:
        value = await _ask_for_command(window, title, present)
    if value is not None:
        await window.local.environment.change_setting([name], None if value == [] else value)
        if name in RULES:
            await _copy_rules(window, {name: value})


def _settling_remotes(window: Window) -> list[Link]:
    return [link for link in window.links.values() if link.name and link.supports("settle")]


async def _copy_rules(window: Window, rules: dict[str, object]) -> None:
    async def copy_to(link: Link) -> str:
        try:
            for name, value in rules.items():
                await link.environment.change_setting([name], value)
        except LinkCodeError as error:
            return f"{link.name}: {error} "
        return ""

    if failures := "".join(await asyncio.gather(*map(copy_to, _settling_remotes(window)))):
        raise LinkCodeError(failures.strip())


def _disagreement(window: Window) -> list[Action]:
    rules = window.settings.model_dump(include=set(RULES))
    names = ", ".join(
        link.name
        for link in _settling_remotes(window)
        if link.overview.settings.model_dump(include=set(RULES)) != rules
    )
    warning = f"! Settling rules differ on {names}"
    apply = partial(_copy_rules, window, rules)
    return [Entry(apply, "Apply to all", warning)] if names else []


async def _general(window: Window) -> None:
    def actions() -> list[Action]:
        return _disagreement(window) + [
            Entry(
                partial(_edit, window, name),
                text,
                note=_shown(getattr(window.settings, name)) or "none",
            )
            for name, field in Settings.model_fields.items()
            if (text := field.description)
        ]

    await menu(window, "Settings → General", actions)


async def _sign_in(window: Window, link: Link, agent: AgentInfo) -> None:
    if (ref := window.current) and ref.link is link and ref.thread.history_place:
        program = await link.environment.sign_in_command(agent.name, ref.id)
    else:
        program = await link.environment.sign_in_command(agent.name)
    if hand_over_there(window, link, program):
        await link.environment.reload_credentials(agent.name)
        overridden = " The API key in Settings still comes first." if agent.has_key else ""
        window.say(f"Signed in to {agent.label}.{overridden}")


async def _set_key(window: Window, link: Link, agent: AgentInfo) -> None:
    note = (
        f"It is kept on {link.label} in a file that only you can read, and given only to"
        f" {agent.label}. Leave it empty to remove the saved key."
    )
    prompt = TextPrompt(window, f"API key for {agent.label}", note=note, secret=True)
    if (key := await prompt.show()) is not None:
        await link.environment.set_api_key(agent.name, key or None)


async def _set_command(window: Window, link: Link, name: str) -> None:
    configured = link.overview.settings.agents.get(name)
    present = configured.command if configured else None
    if (words := await _ask_for_command(window, f"Command for {name}", present)) is not None:
        keys = ["agents", name, "command"]
        await link.environment.change_setting(keys, words or None)


async def _add_agent(window: Window, link: Link) -> None:
    note = "Any program that speaks the Agent Client Protocol. Give it a short name."
    if name := await TextPrompt(window, "Add an agent", note=note).show():
        await _set_command(window, link, name.strip())


async def _agents(window: Window) -> None:
    link = window.current.link if window.current else window.local

    def actions() -> list[Action]:
        listed: list[Action] = []
        for agent in link.overview.agents:
            if agent.can_sign_in:
                listed.append(
                    Entry(partial(_sign_in, window, link, agent), f"{agent.label}: Sign in")
                )
            if agent.takes_key:
                state = "saved" if agent.has_key else "none"
                set_key = partial(_set_key, window, link, agent)
                listed.append(Entry(set_key, f"{agent.label}: API key", note=state))
            configured = link.overview.settings.agents.get(agent.name)
            program = _shown(configured.command if configured else None) or "default"
            set_command = partial(_set_command, window, link, agent.name)
            listed.append(Entry(set_command, f"{agent.label}: Command", note=program))
        return [*listed, Entry(partial(_add_agent, window, link), "Add an ACP agent…")]

    await menu(window, f"Settings → Agents{f' on {link.name}' if link.name else ''}", actions)


@command("settings.open", "Settings", "f9")
async def open_settings(window: Window) -> None:
    sections: list[Action] = [
        Entry(partial(_general, window), "General", "Theme, alerts, settling, titles"),
        Entry(partial(edit_keys, window), "Keybindings", "The keys of every command"),
        Entry(partial(_agents, window), "Agents", "Sign-in, API keys, ACP agents"),
        Entry(partial(manage_workspaces, window), "Workspaces", "Directories and default models"),
        Entry(partial(manage_environments, window), "Environments", "Other machines, over SSH"),
    ]
    await menu(window, "Settings", lambda: sections)


@command("settings.theme", "Switch between the light and dark theme")
async def switch_theme(window: Window) -> None:
    other = "light" if window.settings.theme == "dark" else "dark"
    await window.local.environment.change_setting(["theme"], other)


@thread_command(
    "agent.sign_in",
    "Sign in",
    needs="sign_in_command",
    unavailable=lambda ref: (
        None if ref.agent and ref.agent.can_sign_in else f"{ref.agent_label} has its own sign-in."
    ),
)
async def sign_in(window: Window, ref: ThreadRef) -> None:
    if ref.agent:
        await _sign_in(window, ref.link, ref.agent)
