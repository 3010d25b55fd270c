"""Getting past what keeps a thread's agent from starting."""

from collections.abc import Awaitable, Callable
from functools import partial

from linkcode_tui.client.mirror import ThreadRef
from linkcode_tui.client.workflows.starting import with_trust
from linkcode_tui.model.agents import TrustReport
from linkcode_tui.model.errors import DirectoryGone, OpenElsewhere, Untrusted
from linkcode_tui.model.text import exact, exact_path, path_within
from linkcode_tui.ui.commands.context import Context
from linkcode_tui.ui.dialogs.choices import GuardedDialog
from linkcode_tui.ui.dialogs.path import PathPrompt
from linkcode_tui.ui.widgets.transcript.blocks import Block, Plain
from linkcode_tui.ui.widgets.transcript.items import verbatim


async def with_recovery(
    context: Context, ref: ThreadRef, start: Callable[[], Awaitable[None]]
) -> bool:
    """Do something that may start the agent. Returns False if the user let it be."""
    while True:
        try:
            await with_trust(ref.environment, ref.id, start, partial(ask_for_trust, context, ref))
        except Untrusted:
            return False
        except DirectoryGone:
            if ref.thread.is_draft or not (ref.agent and ref.agent.can_fork):
                raise
            if not await _ask_where(context, ref):
                return False
        except OpenElsewhere as error:
            # The offer is a job of its own, so that the text is first put back in its draft.
            context.feedback.start(_offer_fork(context, ref, error))
            return False
        else:
            return True


async def _ask_where(context: Context, ref: ThreadRef) -> bool:
    title = f"{ref.mirror.short(ref.thread.directory)} does not exist. Go on in which directory?"
    prompt = PathPrompt(context.dialogs, title, "~/", ref.environment.complete_directory)
    if typed := await prompt.show():
        await ref.environment.relocate(ref.id, typed)
    return bool(typed)


async def _offer_fork(context: Context, ref: ThreadRef, error: OpenElsewhere) -> None:
    labels = ["Fork it, and go on in the copy", "Only read it for now"]
    dialog = GuardedDialog(context.dialogs, "! Open elsewhere", [Plain(error.message)], labels)
    if await dialog.show() == [0]:
        await fork_and_open(context, ref, keep_text=context.view.current is ref)


async def fork_and_open(context: Context, ref: ThreadRef, *, keep_text: bool = False) -> None:
    copy = ThreadRef(ref.mirror, await ref.environment.fork(ref.id))
    await context.view.open(copy, keep_text=keep_text)
    context.panes.focus_composer()


async def ask_for_trust(context: Context, ref: ThreadRef, report: TrustReport) -> bool:
    directory = ref.thread.directory
    warning = (
        f"Starting {ref.agent_label} in {exact_path(directory)} applies the configuration below."
        " It can run commands as you, and send your API key elsewhere."
    )
    blocks: list[Block] = [Plain(warning, "warning")]
    for finding in report.findings:
        blocks += [Block(), Plain(exact_path(path_within(finding.file, directory)), "strong")]
        blocks += verbatim(exact(finding.text.replace("\r\n", "\n")))
    labels = ["Trust it, until it changes", "Do not start"]
    dialog = GuardedDialog(context.dialogs, "! Trust this folder?", blocks, labels)
    return await dialog.show() == [0]
