"""Every operation that a client can ask of a host.

Each method is the one declaration of an operation: the transports derive their calls and their JSON
from these signatures, and `host/api/` implements them. To stay compatible with other versions, add
operations and result fields freely, but give a new parameter a default.
"""

from fractions import Fraction
from typing import Any, Protocol

from linkcode_tui.model.agents import Check, HistoryEntry, Installation, TrustReport
from linkcode_tui.model.approvals.requests import Answer
from linkcode_tui.model.approvals.rules import Rule
from linkcode_tui.model.conversation.items import FileDiff, Item
from linkcode_tui.model.conversation.search import Hit
from linkcode_tui.model.conversation.tasks import Task
from linkcode_tui.model.feed import Changes, Greeting
from linkcode_tui.model.files.review import ChangedFile, Changeset, CommitPlan, Scope, Turn
from linkcode_tui.model.files.rewinding import Files, RewindPreview
from linkcode_tui.model.files.worktrees import Leftover, RaceResult
from linkcode_tui.model.thread.listed import Listed
from linkcode_tui.model.thread.selection import Offer, Selection, Setting
from linkcode_tui.model.thread.summary import Thread, Workspace


class Environment(Protocol):
    """One client's view of a host."""

    # Connecting, and following threads.

    async def hello(self, window: bool = False) -> Greeting: ...

    async def use_variables(self, variables: dict[str, str]) -> None:
        """Set the environment of the agents that this client starts. It is never stored."""

    async def changes(self) -> Changes:
        """Everything on the first call; after that, wait for something to change."""

    async def flush_changes(self) -> int:
        """Have `changes` return even if nothing changed. Gives the sequence number it will have."""

    async def watch(self, thread_id: str | None, task_id: str | None = None) -> None:
        """Have `changes` follow this thread's conversation, or one task's, from its last page."""

    async def thread_to_reopen(self, directory: str) -> str | None:
        """Where a window opened in this directory picks up. None means a new task."""

    async def items(
        self, thread_id: str, start: int, stop: int, task_id: str | None = None
    ) -> dict[int, Item]: ...

    async def tasks(self, thread_id: str) -> list[Task]: ...

    async def thread(self, thread_id: str) -> Thread: ...

    async def recent_prompts(self) -> list[str]: ...

    # Asking for some threads, as a subcommand does, which has no use for a mirror of them all.

    async def live_snapshot(self) -> Changes:
        """In place of the first `changes`: the same without the stopped threads."""

    async def threads_by_id(self, prefixes: tuple[str, ...]) -> list[Thread]: ...

    async def listing(self, with_settled: bool) -> list[Listed]: ...

    # Starting threads and talking to their agents.

    async def create_draft(
        self,
        directory: str,
        agent: str | None = None,
        like: str | None = None,
        flags: Selection | None = None,
    ) -> Thread:
        """A thread that is listed from its first message, and otherwise goes with this client.

        It takes over the selection of the thread `like`. `flags` marks a CLI run.
        """

    async def start(self, thread_id: str) -> None:
        """Start or resume the agent without sending anything."""

    async def check(self, thread_id: str) -> None:
        """Raise what would keep its agent from starting, without starting it."""

    async def send(
        self, thread_id: str, message_id: str, text: str, images: list[str] | None = None
    ) -> None:
        """Send, or queue during a turn. Repeating a `message_id` does nothing."""

    async def upload_image(self, encoded: str) -> str:
        """Takes base64, and gives a name for `send`."""

    async def run_shell(self, thread_id: str, command: str) -> None: ...

    async def stop_task(self, thread_id: str, task_id: str) -> None: ...

    async def slash_commands(self, thread_id: str) -> list[Offer]: ...

    async def complete_file(self, thread_id: str, query: str) -> list[str]: ...

    async def send_now(self, thread_id: str, message_id: str) -> None: ...

    async def queued_text(self, thread_id: str, message_id: str) -> str:
        """The whole of a queued message, of which a thread's summary has only the start."""

    async def withdraw(self, thread_id: str, message_id: str) -> None: ...

    async def interrupt(self, thread_id: str) -> None: ...

    async def select(self, thread_id: str, setting: Setting, value: str) -> None: ...

    async def interrupt_and_select(self, thread_id: str, setting: Setting, value: str) -> None:
        """For when `select` raises `NeedsInterrupt`. The agent is then told to go on."""

    async def stop(self, thread_id: str) -> None: ...

    async def close(self, thread_id: str) -> str | None:
        """Its worktree goes too if nothing would be lost. Returns what became of that."""

    async def rename(self, thread_id: str, title: str) -> None: ...

    async def mark_read(self, thread_id: str, items: int) -> None: ...

    async def draft_text(self, key: str) -> str: ...

    async def save_draft_text(self, key: str, text: str) -> None: ...

    # Pins, settling, titles, pull requests and search.

    async def pin(self, thread_id: str, rank: Fraction | None = None) -> None: ...

    async def unpin(self, thread_id: str) -> None: ...

    async def settle(self, thread_id: str) -> None: ...

    async def unsettle(self, thread_id: str) -> None: ...

    async def snooze(self, thread_id: str, until: float) -> None:
        """`until` is in seconds since the epoch."""

    async def wake(self, thread_id: str) -> None: ...

    async def retitle(self, thread_id: str) -> None: ...

    async def link_pull_request(self, thread_id: str, url: str) -> str | None:
        """Returns why its state is unknown, if it is."""

    async def unlink_pull_request(self, thread_id: str) -> None: ...

    async def search(self, query: str, limit: int) -> list[Hit]: ...

    async def find(self, thread_id: str, query: str, limit: int) -> list[Hit]: ...

    async def file_start(self, thread_id: str, path: str) -> str: ...

    # Agents' own histories.

    async def history(self, agent: str) -> list[HistoryEntry]: ...

    async def preview_history(self, agent: str, history_id: str) -> list[Item]: ...

    async def import_history(self, agent: str, history_id: str) -> Thread:
        """Starts no turn. Importing again gives the same thread."""

    async def catch_up(self, thread_id: str) -> None:
        """Add the turns that were taken in the agent's own app."""

    async def fork(self, thread_id: str) -> Thread: ...

    async def relocate(self, thread_id: str, directory: str) -> None: ...

    async def hand_off_message(self, thread_id: str) -> str: ...

    async def own_cli_command(self, thread_id: str) -> list[str]:
        """Stops the thread's agent, so that the conversation has one writer."""

    # Worktrees, and races between them.

    async def choose_mode(self, thread_id: str, new_worktree: bool, base: str | None) -> None:
        """Where a draft will run. None leaves its base branch as it is."""

    async def branches(self, thread_id: str) -> list[str]: ...

    async def worktrees(self) -> list[Leftover]: ...

    async def left_by_closing(self, thread_id: str) -> Leftover | None: ...

    async def remove_worktree(
        self, path: str, accepted_losses: list[str], inspected_at: float = 0
    ) -> str:
        """Refused if anything else, or newer, would be lost. Returns what was done."""

    async def enter_race(self, thread_id: str, race_id: str, base: str | None) -> None:
        """For a draft, which then gets a worktree."""

    async def race_results(self, thread_id: str) -> list[RaceResult]:
        """Of every thread in its race."""

    async def keep_winner(self, thread_id: str) -> None: ...

    # Reviewing, shipping and rewinding a thread's changes.

    async def turns(self, thread_id: str) -> list[Turn]: ...

    async def changeset(self, thread_id: str, scope: Scope) -> Changeset: ...

    async def diffs(self, thread_id: str, files: list[ChangedFile]) -> list[FileDiff | None]:
        """None for one that is too large, by itself or after those before it."""

    async def plan_commit(self, thread_id: str, everything: bool) -> CommitPlan:
        """Of the thread's own files, unless `everything` is set."""

    async def commit(
        self, thread_id: str, paths: list[str], message: str, versions: dict[str, str] | None = None
    ) -> str:
        """`versions` are the plan's. Returns the commit's short id."""

    async def push(self, thread_id: str) -> tuple[str, str]:
        """Returns the remote and the branch."""

    async def open_pull_request(self, thread_id: str, title: str) -> str:
        """Push, open one and link it to the thread. Returns its address."""

    async def cancel_git(self, subject: str) -> str:
        """End a thread's commit, push or rewind, or a worktree's removal, and tell how it ended."""

    async def preview_rewind(self, thread_id: str, index: int) -> RewindPreview:
        """To before the user's message at that index."""

    async def rewind(
        self, thread_id: str, index: int, files: Files, conversation: bool, token: str
    ) -> None:
        """`token` is the preview's."""

    async def undo_rewind(self, thread_id: str) -> dict[str, str]:
        """Returns the files that had to stay as they are, and why."""

    # Requests, always-allow rules and trust.

    async def answer(self, request_id: str, answer: Answer) -> None: ...

    async def rules(self, thread_id: str) -> list[Rule]: ...

    async def widen_rule(self, thread_id: str, rule_id: str) -> None: ...

    async def confirm_rule(self, thread_id: str, rule_id: str) -> None:
        """Put a dormant wildcard back in force."""

    async def revoke_rule(self, rule_id: str) -> None: ...

    async def untrusted(self, thread_id: str) -> TrustReport | None: ...

    async def trust(self, thread_id: str, digest: str) -> None:
        """Accept the configuration that was shown, and no later one."""

    # A machine's workspaces, settings and agents.

    async def add_workspace(self, directory: str) -> Workspace: ...

    async def rename_workspace(self, directory: str, name: str) -> None: ...

    async def remove_workspace(self, directory: str) -> None: ...

    async def set_default_model(self, directory: str, agent: str, model: str | None) -> None: ...

    async def complete_directory(self, typed: str) -> list[str]: ...

    async def change_setting(self, keys: list[str], value: Any) -> None:
        """None removes the setting from `config.toml`."""

    async def set_api_key(self, agent: str, key: str | None) -> None: ...

    async def reload_credentials(self, agent: str) -> None:
        """Each of the agent's threads takes them up as soon as it is not at work."""

    async def sign_in_command(self, agent: str, thread_id: str | None = None) -> list[str]:
        """An agent keeps its login beside its history, so a thread may need one of its own."""

    async def installation(self, agent: str) -> Installation: ...

    async def announced(self, text: str) -> None: ...

    async def diagnose(self) -> list[Check]: ...
