"""An ACP agent named in `config.toml`."""

from collections.abc import Sequence

from linkcode_tui.agents.base import Adapter, Connection, Launch, Listener
from linkcode_tui.agents.process import AgentProcess
from linkcode_tui.model.agents import AgentInfo


class AcpAdapter(Adapter):
    def __init__(self, name: str, program: Sequence[str]) -> None:
        self.info = AgentInfo(name=name, label=name)
        self.program = program

    async def connect(
        self, process: AgentProcess, launch: Launch, listener: Listener
    ) -> Connection:
        from linkcode_tui.agents.acp.connection import AcpConnection

        return AcpConnection(self.info.label, process, launch, listener)
