"""Help with writing a message: slash commands, files, images, an editor and a shell."""

import asyncio
import os
import shlex
import tempfile
from pathlib import Path

from linkcode_tui.client.mirror import ThreadRef
from linkcode_tui.model.conversation.images import mention
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.store.uploads import read_image
from linkcode_tui.ui.commands.context import Context
from linkcode_tui.ui.commands.palette import command_entries
from linkcode_tui.ui.commands.registry import (
    COMMANDS,
    Command,
    command,
    run_command,
    thread_command,
)
from linkcode_tui.ui.commands.searching import file_entries, mention_file
from linkcode_tui.ui.dialogs.base import DialogStack
from linkcode_tui.ui.dialogs.inline import InlinePicker
from linkcode_tui.ui.dialogs.live import LivePicker, Lookup
from linkcode_tui.ui.dialogs.picker import Entry, TextPrompt


class _Slash(InlinePicker[Command | str]):
    """A slash may also begin a path, or a command that the agent did not list."""

    SIGIL = "/"
    ENDING_KEYS = ("space", "slash")

    def query_changed(self, query: str) -> None:
        def name(entry: Entry[Command | str]) -> str:
            return entry.label.lstrip("/$").casefold()

        typed, start = f"/{query}", query.casefold()
        found = [entry for entry in self.all_entries if name(entry).startswith(start)]
        if query and all(entry.value != typed for entry in found):
            found.append(Entry(typed, typed, "Send to the agent"))
        self.list_entries(
            sorted(found, key=lambda e: (name(e) != start or not e.note, bool(e.unavailable)))
        )


@command(
    "message.slash", "Commands, after / in an empty composer", scope="composer", in_palette=False
)
async def complete_command(context: Context) -> None:
    entries: list[Entry[Command | str]] = [*command_entries(context)]
    if (ref := context.view.current) and ref.mirror.supports("slash_commands"):
        offers = await ref.environment.slash_commands(ref.id)
        entries[:0] = (
            Entry(o.id, o.id, f"{o.label} {o.description}", ref.agent_label) for o in offers
        )
    picker = _Slash(context.dialogs, "Commands", entries)
    match await picker.show():
        case Command() as ours:
            run_command(context, ours)
        case str(text) if text == f"/{picker.field.value}":
            context.panes.composer.type(text)
            run_command(context, COMMANDS["message.send"])
        case str(text):
            context.panes.composer.type(f"{text} ")


class _Files(InlinePicker[str], LivePicker[str]):
    """Completes the name of a file after an @."""

    SIGIL = "@"

    def __init__(self, stack: DialogStack, ref: ThreadRef) -> None:
        super().__init__(stack, "Mention a file")
        self._ref = ref

    def look_up(self, query: str) -> list[Lookup[str]]:
        return [file_entries(self._ref, query)]

    def nothing_to_choose(self) -> None:
        self.keep_typed()
        self.close(None)


@command("message.file", "Files, after @", scope="composer", in_palette=False)
async def complete_file(context: Context) -> None:
    if (ref := context.view.current) is None or not ref.mirror.supports("complete_file"):
        context.panes.composer.type("@")
    elif path := await _Files(context.dialogs, ref).show():
        mention_file(context, path)


@command("message.image", "Attach an image")
async def attach_image(context: Context) -> None:
    note = "The path of a PNG, JPEG, GIF or WebP file on this machine. Pasting a path also works."
    if typed := await TextPrompt(context.dialogs, "Attach an image", note=note).show():
        path = Path(context.launch.directory, os.path.expanduser(typed.strip().strip("'\"")))
        await asyncio.to_thread(read_image, path)
        context.panes.focus_composer()
        context.panes.composer.type(f"{mention(str(path))} ")


@command("message.editor", "Edit the draft in your editor")
async def edit_draft(context: Context) -> None:
    composer = context.panes.composer
    editor = shlex.split(os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi")
    with tempfile.TemporaryDirectory(prefix="linkcode-") as folder:
        file = Path(folder, "message.md")
        file.write_text(composer.text, encoding="utf-8")
        if not context.terminal.hand_over([*editor, str(file)]):
            raise LinkCodeError("The editor failed.", "The draft is as it was.")
        composer.rewrite(file.read_text("utf-8-sig", "replace").removesuffix("\n"))
    context.panes.focus_composer()


@thread_command("thread.shell", "Open a shell in the thread's directory", needs="thread")
async def open_shell(context: Context, ref: ThreadRef) -> None:
    shell = ["/bin/sh", "-c", '"${SHELL:-/bin/sh}"; exit 0']
    context.terminal.hand_over_there(ref.mirror, shell, ref.thread.directory)
