"""The palette: every command and every thread."""

from collections.abc import Sequence

from linkcode_tui.ui.commands.threads import go_to
from linkcode_tui.ui.dialogs.base import CANCEL_KEYS, key_of
from linkcode_tui.ui.dialogs.picker import Entry, Picker
from linkcode_tui.ui.keyboard import Input, text_of
from linkcode_tui.ui.keymap import COMMANDS, Command, command
from linkcode_tui.ui.link import ThreadRef
from linkcode_tui.ui.routing import run_command, scope_of
from linkcode_tui.ui.window import Window

Choice = Command | ThreadRef

# What Enter runs when nothing is typed, so it must be harmless.
_FIRST = "thread.new_anywhere"


def _commands(window: Window) -> list[Entry[Choice]]:
    def key(found: Command) -> str:
        works_here = found.scope in ("anywhere", scope_of(window))
        return window.keymap.label(found.id) if works_here else ""

    entries: list[Entry[Choice]] = [
        Entry(found, found.title, note=key(found), unavailable=found.unavailable(window))
        for found in COMMANDS.values()
        if found.in_palette
    ]
    return sorted(entries, key=lambda e: (bool(e.unavailable), e.value is not COMMANDS[_FIRST]))


def _threads(refs: Sequence[ThreadRef]) -> list[Entry[Choice]]:
    return [
        Entry(
            ref,
            ref.thread.title,
            f"{ref.link.name}  {ref.workspace_name}",
            ref.thread.status.replace("_", " ") if ref.link.online else "offline",
        )
        for ref in refs
    ]


async def _act_on(window: Window, chosen: Choice | None) -> None:
    if isinstance(chosen, ThreadRef):
        await go_to(window, chosen)
    elif chosen:
        run_command(window, chosen)


@command(
    "palette.open", "Commands and threads", "ctrl+k super+k", footer="Commands", in_palette=False
)
async def open_palette(window: Window) -> None:
    entries = [
        *_threads(window.threads(lambda thread: thread.requests)),
        *_commands(window),
        *_threads(window.threads(lambda thread: not thread.requests)),
    ]
    await _act_on(window, await Picker(window, "Commands and threads", entries).show())


@command("threads.find", "Find a thread", "slash", "threads", footer="Find")
async def find_thread(window: Window) -> None:
    await _act_on(window, await Picker(window, "Threads", _threads(window.threads())).show())


class _SlashPalette(Picker[Choice]):
    """A slash may also begin a path or the agent's own command, so the text is never lost."""

    def _as_message(self, text: str = "") -> None:
        self.window.screen.composer.type(f"/{self.field.value}{text}")

    def query_changed(self, query: str) -> None:
        ours = [e for e in self.all_entries if e.label.casefold().startswith(query.casefold())]
        literal: Entry[Choice] = Entry(COMMANDS["message.send"], f"/{query}", "Send to the agent")
        self.list_entries([*ours, literal] if query else ours)

    def choose(self) -> None:
        if self.highlighted and self.highlighted.value is COMMANDS["message.send"]:
            self._as_message()
        super().choose()

    async def press(self, event: Input) -> None:
        key = key_of(event)
        if key in ("space", "slash", "", *CANCEL_KEYS):
            self._as_message("" if key in CANCEL_KEYS else text_of(event) or "")
            self.close(None)
        elif key == "backspace" and not self.field.value:
            self.close(None)
        else:
            await super().press(event)


@command(
    "palette.slash", "Commands, after / in an empty composer", scope="composer", in_palette=False
)
async def open_slash_palette(window: Window) -> None:
    await _act_on(window, await _SlashPalette(window, "Commands", _commands(window)).show())
