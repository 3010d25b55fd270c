"""Which adapter serves which name."""

from collections.abc import Callable, Sequence

from linkcode_tui.agents.acp.adapter import AcpAdapter
from linkcode_tui.agents.base import Adapter
from linkcode_tui.agents.claude.adapter import ClaudeAdapter
from linkcode_tui.model.settings import Settings

BUILT_IN: dict[str, Callable[[Sequence[str] | None], Adapter]] = {
    "claude": ClaudeAdapter,
}


def adapters_for(settings: Settings) -> dict[str, Adapter]:
    commands = {name: agent.command for name, agent in settings.agents.items() if agent.command}
    adapters = {name: create(commands.pop(name, None)) for name, create in BUILT_IN.items()}
    return adapters | {name: AcpAdapter(name, command) for name, command in commands.items()}
