"""Which adapter serves which name."""

from linkcode_tui.agents.acp.adapter import AcpAdapter, GeminiAdapter, GrokAdapter
from linkcode_tui.agents.base import Adapter
from linkcode_tui.agents.claude.adapter import ClaudeAdapter
from linkcode_tui.agents.codex.adapter import CodexAdapter
from linkcode_tui.agents.opencode.adapter import OpenCodeAdapter
from linkcode_tui.agents.pi.adapter import PiAdapter
from linkcode_tui.model.settings import AgentSettings, Settings

BUILT_IN = (ClaudeAdapter, CodexAdapter, OpenCodeAdapter, PiAdapter, GeminiAdapter, GrokAdapter)


def adapters_for(settings: Settings) -> dict[str, Adapter]:
    configured = dict(settings.agents)
    adapters: dict[str, Adapter] = {
        kind.info.name: kind(configured.pop(kind.info.name, AgentSettings())) for kind in BUILT_IN
    }
    known = list(adapters.values())
    others = {name: AcpAdapter(own, name, known) for name, own in configured.items() if own.command}
    return adapters | others
