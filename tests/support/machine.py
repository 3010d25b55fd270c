"""A scratch home with a repository, a clean environment and a scripted model."""

import contextlib
import json
import os
import subprocess
import sys
from pathlib import Path

import psutil

from linkcode_tui.store.paths import Paths
from tests.support.model import Model
from tests.support.waiting import PATIENCE, until

LINKCODE = str(Path(sys.executable).with_name("linkcode"))
ACP_AGENT = [sys.executable, str(Path(__file__).with_name("acp_agent.py"))]


def _run_installed(arguments, directory, variables, stdin):
    return subprocess.run(
        [LINKCODE, *arguments],
        cwd=directory,
        env=variables,
        input=stdin,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )


class Machine:
    def __init__(self, home):
        self.home = home.resolve()
        self.project = self.repository("shop")
        self.paths = Paths.inside(self.home / "lc")
        self.model = Model(self.project)
        self.expects_tracebacks = False
        self.run_command = _run_installed
        self.variables = {
            **self.model.api.variables,
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "SHELL": "/bin/sh",
            "TERM": "xterm-256color",
            "LINKCODE_HOME": str(self.paths.data),
            "CLAUDE_CODE_TMPDIR": str(self.home),
            "IS_SANDBOX": "1",  # lets the tests choose Bypass even as root
        }

    def repository(self, name, remote=None):
        folder = self.home / name
        subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
        if remote:
            subprocess.run(["git", "remote", "add", "origin", remote], cwd=folder, check=True)
        return folder

    def write(self, name, content):
        file = self.home / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content))
        return file

    def configure(self, text="", **agents):
        tables = (f"[agents.{name}]\ncommand = {json.dumps(w)}\n" for name, w in agents.items())
        return self.write("lc/config.toml", "\n".join([text, *tables]))

    def cli(self, *arguments, status=0, stdin="", **variables):
        done = self.run_command(arguments, self.project, self.variables | variables, stdin)
        assert done.returncode == status, done.stdout + done.stderr + self.log
        return done

    def json(self, *arguments, **options):
        return json.loads(self.cli(*arguments, "--json", **options).stdout)

    def texts(self, thread):
        return [item["text"] for item in self.json("show", thread["id"])["items"]]

    def until_status(self, status):
        """The newest thread, once it has this status."""
        threads = lambda: self.json("list")  # noqa: E731
        return until(lambda: [t for t in threads()[:1] if t["status"] == status], threads)[0]

    @property
    def log(self):
        return self.paths.log_file.read_text() if self.paths.log_file.exists() else ""

    def processes(self):
        """Those that this test started, known by their scratch home."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.environ().get("HOME") == str(self.home) and process.pid != os.getpid():
                    found.append(process)
        return found

    def running(self, word):
        found = []
        for process in self.processes():
            with contextlib.suppress(psutil.Error):
                if word in " ".join(process.cmdline()):
                    found.append(process)
        return found

    def agents(self):
        return [found for found in self.running("--input-format") if found.name() == "claude"]

    def host(self):
        socket = str(self.paths.lock_file)
        for process in self.processes():
            with contextlib.suppress(psutil.Error):
                if any(file.path == socket for file in process.open_files()):
                    return process
        return None

    def close(self):
        for process in self.processes():
            with contextlib.suppress(psutil.Error):
                process.kill()
        self.model.close()
