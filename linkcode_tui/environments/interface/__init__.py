"""Every operation that a client can ask of a host.

Each public method is the one declaration of an operation: the transports derive their
calls and their JSON from these signatures. To stay compatible with other versions, add
operations and result fields freely, but give a new parameter a default.
"""

from linkcode_tui.environments.interface.approvals import Approvals
from linkcode_tui.environments.interface.histories import Histories
from linkcode_tui.environments.interface.lookups import Lookups
from linkcode_tui.environments.interface.machine import Machine
from linkcode_tui.environments.interface.organising import Organising
from linkcode_tui.environments.interface.reading import Reading
from linkcode_tui.environments.interface.reviewing import Reviewing
from linkcode_tui.environments.interface.threads import Threads
from linkcode_tui.environments.interface.worktrees import Worktrees


class Environment(
    Reading, Lookups, Threads, Organising, Histories, Worktrees, Reviewing, Approvals, Machine
):
    """One client's view of a host."""
