"""Starting a race: either every entrant gets the task, or none is left behind.

From a draft, as in the app:

1. Call `require_worktrees`, so that the user picks no entrants where there can be no race.
2. Turn each ticked agent and model into an entrant with `entrant_from_draft`.
3. Call `start_race` with the draft's directory, `like=draft.id` and `base=draft.base_branch`.
   If it raises, there is no race, so give the user their text back. `Untrusted` means that they
   declined in `accepts`.

A command has no draft. It builds each `Entrant` from its options, and sets `confirm_choices`.
"""

import asyncio
import contextlib
import uuid
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import NamedTuple

from linkcode_tui.client.environment import Environment
from linkcode_tui.client.workflows.sending import send_with_images
from linkcode_tui.client.workflows.starting import (
    NextChange,
    start_as_chosen,
    until_placed,
    with_trust,
)
from linkcode_tui.model.agents import AgentInfo, TrustReport
from linkcode_tui.model.errors import Disconnected, LinkCodeError
from linkcode_tui.model.thread.selection import Selection
from linkcode_tui.model.thread.summary import Thread


class Entrant(NamedTuple):
    """An agent, and the model and policy that it races with."""

    agent: str
    selection: Selection


def entrant_from_draft(draft: Thread, agent: AgentInfo, model: str | None) -> Entrant:
    """It takes the draft's policy, so that all race alike. Bypass was chosen for one agent only."""
    policy = draft.chosen.policy
    is_offered = any(offer.id == policy for offer in agent.catalog.policy)
    if agent.name != draft.agent and (policy == "bypass" or not is_offered):
        policy = None
    return Entrant(agent.name, Selection(model=model, policy=policy))


async def require_worktrees(environment: Environment, draft_id: str) -> None:
    """Raise why the draft's directory can have no worktree, if it cannot."""
    await environment.branches(draft_id)


async def start_race(
    environment: Environment,
    directory: str,
    entrants: Sequence[Entrant],
    prompt: str,
    *,
    accepts: Callable[[Thread, TrustReport], Awaitable[bool]],
    base: str | None = None,
    like: str | None = None,
    images: list[str] | None = None,
    confirm_choices: bool = False,
    next_change: NextChange | None = None,
) -> list[Thread]:
    """Return the entrants' threads as they were made, once each has its worktree.

    `accepts` is asked about an entrant's untrusted folder. `confirm_choices` has each agent
    confirm a model or policy that was typed rather than picked from its catalog. `images` and
    `next_change` are as for `send_with_images` and `until_placed`.
    """
    race_id = uuid.uuid4().hex
    drafts: list[Thread] = []
    try:
        for agent, selection in entrants:
            draft = await environment.create_draft(directory, agent, like, selection)
            drafts.append(draft)
            await environment.enter_race(draft.id, race_id, base)
        await require_worktrees(environment, drafts[0].id)
        for draft, entrant in zip(drafts, entrants, strict=True):
            if confirm_choices:
                attempt = partial(start_as_chosen, environment, draft.id, entrant.selection)
            else:
                attempt = partial(environment.check, draft.id)
            await with_trust(environment, draft.id, attempt, partial(accepts, draft))
        for draft in drafts:
            await send_with_images(environment, draft.id, uuid.uuid4().hex, prompt, images)
    except BaseException:
        await _close_all(environment, drafts)
        raise
    # From here on the race goes on without its caller, unless a worktree cannot be made.
    try:
        for draft in drafts:
            await until_placed(environment, draft.id, next_change)
    except Disconnected:
        pass
    except LinkCodeError:
        await _close_all(environment, drafts)
        raise
    return drafts


async def _close_all(environment: Environment, threads: Sequence[Thread]) -> None:
    async def close(thread: Thread) -> None:
        # The caller is told why the race failed, which a failure here must not replace.
        with contextlib.suppress(LinkCodeError):
            await environment.close(thread.id)

    await asyncio.gather(*map(close, threads))
