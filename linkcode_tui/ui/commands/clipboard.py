"""Copying text, and telling the user whether it arrived."""

from linkcode_tui.model.text import visible
from linkcode_tui.ui.commands.context import Context


async def copy(context: Context, text: str) -> None:
    """A terminal never confirms a copy, so show the text until the user says that it works."""
    if await context.terminal.copy(visible(text)):
        context.feedback.say("Copied.")
        return
    if context.mirrors.settings.terminal_clipboard:
        context.feedback.say("Sent to your terminal's clipboard.")
        return
    reply = context.terminal.ask(
        f"\n{visible(text)}\n\n"
        "This was sent to your terminal's clipboard. If it did not arrive, select it above.\n"
        "Press Enter to go back, or y and Enter if it arrived, to skip this from now on: "
    )
    if reply in ("y", "yes"):
        await context.mirrors.local.environment.change_setting(["terminal_clipboard"], True)
