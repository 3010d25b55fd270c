"""Sending, queueing and interrupting."""

import time
from functools import partial
from weakref import WeakKeyDictionary

from linkcode_tui.client.mirror import ThreadRef
from linkcode_tui.client.workflows.sending import send_with_images
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.text import joined_lines, one_line
from linkcode_tui.model.thread.summary import QueuedMessage
from linkcode_tui.ui.commands.clipboard import copy
from linkcode_tui.ui.commands.context import Context
from linkcode_tui.ui.commands.registry import command, thread_command
from linkcode_tui.ui.commands.starting import with_recovery
from linkcode_tui.ui.commands.threads import has_begun, has_only_subtasks
from linkcode_tui.ui.dialogs.menu import Action, choose_action
from linkcode_tui.ui.dialogs.picker import Entry, pick_unless_alone

DOUBLE_PRESS_SECONDS = 1.5

_escaped_at: WeakKeyDictionary[Context, float] = WeakKeyDictionary()


@command("message.send", "Send message", "enter", "composer", footer="Send", in_palette=False)
async def send(context: Context) -> None:
    composer, ref = context.panes.composer, context.view.current
    if ref is None or composer.continue_line() or not composer.text.strip():
        return
    text = composer.take()
    if context.view.subtask:
        context.view.show_subtask(None)
    context.panes.transcript.scroll_to_place(None)

    submit(context, ref, text)


@command(
    "message.background",
    "Start in the background",
    "ctrl+s ctrl+enter super+enter",
    unavailable=has_begun,
)
async def start_in_background(context: Context) -> None:
    composer, ref = context.panes.composer, context.view.current
    if ref is None or not composer.text.strip():
        raise LinkCodeError("Write the task first.")
    # The next one is made first, since it takes over the choices of this new task.
    following = await ref.environment.create_draft(ref.thread.directory, ref.thread.agent, ref.id)
    submit(context, ref, composer.take())
    await context.view.open(ThreadRef(ref.mirror, following), keep_text=True)


def submit(context: Context, ref: ThreadRef, text: str) -> None:
    """If it is not accepted, the text goes back to the thread's draft."""

    async def deliver(message_id: str) -> bool:
        if text.startswith("!") and text[1:].strip():
            await ref.environment.run_shell(ref.id, text[1:].strip())
            return True
        if reason := ref.thread.read_only:
            await ref.environment.catch_up(ref.id)  # The reason may have gone since.
            if (await ref.environment.thread(ref.id)).read_only:
                raise LinkCodeError("This thread is read-only.", reason)
        return await with_recovery(
            context, ref, lambda: send_with_images(ref.environment, ref.id, message_id, text)
        )

    context.outbox.submit(ref, text, deliver)


@command(
    "message.new_line",
    "New line",
    "ctrl+j shift+enter alt+enter",
    "composer",
    footer="New line",
    in_palette=False,
)
async def new_line(context: Context) -> None:
    context.panes.composer.type("\n")


def _not_working(ref: ThreadRef | None) -> str | None:
    is_working = ref and (ref.thread.in_turn or ref.thread.at_work)
    return None if is_working else "Nothing is running."


@thread_command("turn.interrupt", "Interrupt turn", needs="interrupt", unavailable=_not_working)
async def interrupt(context: Context, ref: ThreadRef) -> None:
    async def interrupt_or_explain() -> None:
        if has_only_subtasks(ref):
            subtasks = await ref.environment.tasks(ref.id)
            if not any(it.is_users and it.status == "running" for it in subtasks):
                context.feedback.say("Only background tasks run. Stop them under Agents.")
        await ref.environment.interrupt(ref.id)

    context.feedback.start(interrupt_or_explain())


@command(
    "turn.escape",
    "Interrupt, pressed twice",
    "escape",
    "composer",
    footer="Interrupt",
    in_palette=False,
    unavailable=lambda context: (
        "" if _not_working(context.view.current) and not context.view.subtask else None
    ),
)
async def escape(context: Context) -> None:
    if context.view.subtask:
        context.view.show_subtask(None)
        return
    pressed_before = _escaped_at.pop(context, float("-inf"))
    if context.view.current and time.monotonic() - pressed_before < DOUBLE_PRESS_SECONDS:
        await interrupt(context, context.view.current)
    else:
        _escaped_at[context] = time.monotonic()


@command(
    "message.cancel",
    "Copy the selection, else clear the draft, else interrupt",
    "ctrl+c super+c",
    in_palette=False,
)
async def cancel(context: Context) -> None:
    composer, transcript = context.panes.composer, context.panes.transcript
    if selected := transcript.selected_text or composer.selected_text:
        transcript.clear_selection()
        composer.move_cursor(composer.cursor_location)
        await copy(context, selected)
    elif composer.text:
        composer.discard()
        context.feedback.say("Draft cleared. ^z brings it back.")
    elif context.view.current and not _not_working(context.view.current):
        await interrupt(context, context.view.current)
    else:
        context.feedback.say(f"{context.keymap.label('app.quit')} quits.")


def _nothing_queued(ref: ThreadRef) -> str | None:
    return None if ref.thread.queue else "No message is queued."


def _cannot_steer(ref: ThreadRef) -> str | None:
    if ref.thread.in_turn and not (ref.agent and ref.agent.can_steer):
        return f"{ref.agent_label} takes no messages during a turn."
    return _nothing_queued(ref)


async def _send_now(context: Context, ref: ThreadRef, message: QueuedMessage) -> None:
    await with_recovery(context, ref, lambda: ref.environment.send_now(ref.id, message.id))


@thread_command("queue.send_now", "Send now", "f3", needs="send_now", unavailable=_cannot_steer)
async def send_now(context: Context, ref: ThreadRef) -> None:
    await _send_now(context, ref, ref.thread.queue[0])


async def _take_back(context: Context, ref: ThreadRef, message: QueuedMessage) -> None:
    """Out of the queue first, so that it cannot be sent half edited."""
    text = message.text
    if message.is_cut:
        text = await ref.environment.queued_text(ref.id, message.id)
    await ref.environment.withdraw(ref.id, message.id)
    if context.view.current is None or context.view.current.id != ref.id:
        await context.view.open(ref)
    composer = context.panes.composer
    composer.rewrite(joined_lines(composer.text, text))
    context.panes.focus_composer()


@thread_command(
    "queue.edit",
    "Edit or withdraw a queued message",
    "f2",
    needs="withdraw",
    unavailable=_nothing_queued,
)
async def edit_queue(context: Context, ref: ThreadRef) -> None:
    entries = [Entry(queued, queued.text) for queued in ref.thread.queue]
    message = await pick_unless_alone(context.dialogs, "Queued messages", entries)
    if message is None:
        return
    actions: list[Action] = [
        Entry(partial(_take_back, context, ref, message), "Edit", "Moves it back to the composer"),
        Entry(partial(ref.environment.withdraw, ref.id, message.id), "Withdraw"),
        Entry(
            partial(_send_now, context, ref, message), "Send now", unavailable=_cannot_steer(ref)
        ),
    ]
    await choose_action(context.dialogs, one_line(message.text, 60), actions)
