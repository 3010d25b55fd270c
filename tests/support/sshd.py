"""A real sshd on loopback with throwaway keys, behind a relay that can cut or stall the link."""

import contextlib
import getpass
import os
import shlex
import socket
import subprocess
import threading

from tests.support.machine import LINKCODE
from tests.support.waiting import require, until


class Relay:
    def __init__(self, port):
        self._target = ("127.0.0.1", port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.is_up = True
        self.drops_replies = False
        self.bytes_down = 0
        self._sockets = []
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                if not self.is_up:
                    near.close()
                    continue
                far = socket.create_connection(self._target)
                self._sockets += [near, far]
                for ends in ((near, far, False), (far, near, True)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._pass, args=ends, daemon=True).start()

    def _pass(self, source, sink, is_reply):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                self.bytes_down += len(data) * is_reply
                if not (is_reply and self.drops_replies):
                    sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)

    def cut(self):
        self.is_up = False
        while self._sockets:
            with contextlib.suppress(OSError), self._sockets.pop() as end:
                end.shutdown(socket.SHUT_RDWR)
        self.drops_replies = False

    def close(self):
        self.cut()
        self._listener.close()


class Sshd:
    """Makes `remote` reachable from `local` as the environment `devbox`."""

    def __init__(self, local, remote, passphrase=""):
        folder = local.home / "ssh"
        (folder / "bin").mkdir(parents=True)
        for name, phrase in (("host", ""), ("user", passphrase)):
            keygen = [require("ssh-keygen"), "-q", "-t", "ed25519", "-N", phrase]
            subprocess.run([*keygen, "-f", folder / name], check=True)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        variables = shlex.join(f"{name}={value}" for name, value in remote.variables.items())
        self.linkcode = remote.write(
            "bin/link code", f'#!/bin/sh\nexec env -i {variables} {LINKCODE} "$@"\n'
        )
        self.linkcode.chmod(0o755)
        (folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nPidFile none\nStrictModes no\n"
            f"AuthorizedKeysFile {folder}/user.pub\nPasswordAuthentication no\nUsePAM no\n"
            f"KbdInteractiveAuthentication no\nSetEnv HOME={remote.home}\n"
        )
        if os.geteuid() == 0:
            os.makedirs("/run/sshd", exist_ok=True)
        log = folder / "log"
        self._server = subprocess.Popen(
            [require("sshd"), "-D", "-f", folder / "sshd_config", "-E", log]
        )
        until(lambda: log.exists() and "listening" in log.read_text())

        self.relay = Relay(port)
        self.known_hosts = folder / "known_hosts"
        self.known_hosts.write_text(f"devbox {(folder / 'host.pub').read_text()}")
        (folder / "config").write_text(
            f"Host devbox\nHostName 127.0.0.1\nPort {self.relay.port}\nUser {getpass.getuser()}\n"
            f"HostKeyAlias devbox\nIdentityFile {folder}/user\nIdentitiesOnly yes\n"
            f"UserKnownHostsFile {self.known_hosts}\n"
        )
        # ssh finds ~/.ssh through the password database, not HOME, so it is told where to look.
        wrapper = folder / "bin" / "ssh"
        wrapper.write_text(f'#!/bin/sh\nexec {require("ssh")} -F {folder}/config "$@"\n')
        wrapper.chmod(0o755)
        os.environ["PATH"] = local.variables["PATH"] = f"{wrapper.parent}:{os.environ['PATH']}"
        self.config = f'[environments.devbox]\nssh = "devbox"\nlinkcode = "{self.linkcode}"\n'
        local.configure(self.config)

    def close(self):
        self.relay.close()
        self._server.terminate()
        self._server.wait()
