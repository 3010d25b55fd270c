"""`linkcode serve` and `doctor`."""

import asyncio
import signal

import click

from linkcode_tui.cli.lookup import print_json
from linkcode_tui.cli.program import DONE, FAILED, Program, tell, with_host
from linkcode_tui.client.channel import Channel
from linkcode_tui.host.server.bridge import bridge
from linkcode_tui.host.server.local import LocalMachine
from linkcode_tui.model.errors import Disconnected
from linkcode_tui.model.text import visible


@click.command()
@click.option("--stdio", is_flag=True, help="Serve one client on standard input and output.")
@click.pass_obj
def serve(program: Program, stdio: bool) -> int:
    """Keep a host running until stopped."""
    program.run(bridge(program.machine) if stdio else _stay(program.machine))
    ended_on_purpose = program.foreground.signal in (signal.SIGINT, signal.SIGTERM)
    if not stdio and ended_on_purpose and (host := program.machine.host):
        host.terminate()
        host.join()
    return DONE


async def _stay(machine: LocalMachine) -> None:
    """A client that never leaves keeps any host alive, and takes over from one that dies."""
    while True:
        channel = await machine.connect(window=False)
        tell(f"Serving {machine.paths.data} from process {channel.greeting.pid}.")
        try:
            while machine.host is None:
                await channel.environment.changes()
            await asyncio.Event().wait()
        except Disconnected:
            continue
        finally:
            await channel.close()


@click.command()
@with_host
async def doctor(channel: Channel, as_json: bool) -> int:
    """Check the settings, the data folder and each agent."""
    checks = await channel.environment.diagnose()
    if as_json:
        print_json([check.model_dump() for check in checks])
    else:
        width = max(len(check.name) for check in checks)
        for check in checks:
            mark = "✓" if check.ok else "-" if check.is_optional else "✗"
            click.echo(visible(f"{mark} {check.name:{width}}  {check.detail}"))
            if check.hint:
                click.echo(visible(f"  {'':{width}}  {check.hint}"))
    return DONE if all(check.ok or check.is_optional for check in checks) else FAILED
