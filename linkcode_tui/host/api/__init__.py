"""The host's side of each operation in `client/environment.py`."""

from linkcode_tui.host.api.approvals import Approvals
from linkcode_tui.host.api.histories import Histories
from linkcode_tui.host.api.lookups import Lookups
from linkcode_tui.host.api.machine import Machine
from linkcode_tui.host.api.organising import Organising
from linkcode_tui.host.api.reading import Reading
from linkcode_tui.host.api.reviewing import Reviewing
from linkcode_tui.host.api.threads import Threads
from linkcode_tui.host.api.worktrees import Worktrees


class Api(
    Reading, Lookups, Threads, Organising, Histories, Worktrees, Reviewing, Approvals, Machine
):
    """Carries out one client's operations."""
