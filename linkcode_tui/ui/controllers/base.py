"""What all controllers share."""

from linkcode_tui.client.mirror import Mirror, ThreadRef
from linkcode_tui.model.feed import Changes
from linkcode_tui.model.thread.summary import Thread


class Controller:
    """Keeps one part of the screen in step with the hosts and with the window's state."""

    def mirror_updated(
        self, mirror: Mirror, changes: Changes | None, before: dict[str, Thread]
    ) -> None:
        """`changes` is None if the connection dropped."""

    def thread_opened(self, ref: ThreadRef) -> None: ...

    def refresh(self) -> None:
        """Something changed, whether on a host or here, such as the focus or the time."""
