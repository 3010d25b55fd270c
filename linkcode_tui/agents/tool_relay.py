"""The `linkcode` MCP server as agents start it: a pipe to the host, which does the work.

It is run with `python -IS`, and imports nothing that would make it heavy.
"""

import os
import select
import socket
import sys


def relay(address: str) -> None:
    with socket.socket(socket.AF_UNIX) as host:
        host.connect(address)
        while True:
            source = select.select([0, host.fileno()], [], [])[0][0]
            if not (data := os.read(source, 1 << 16)):
                return
            if source == 0:
                host.sendall(data)
            else:
                sys.stdout.buffer.write(data)
                sys.stdout.buffer.flush()


if __name__ == "__main__":
    relay(sys.argv[1])
