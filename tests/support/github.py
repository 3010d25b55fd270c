"""A scripted GitHub for the real `gh`, which can be told to use a Unix socket for every host."""

import json
import socketserver
import threading
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler

from tests.support.waiting import require


class GitHub(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True

    def __init__(self, machine, hosts=("github.com",)):
        require("gh")
        address = str(machine.home / "gh.sock")
        super().__init__(address, _Handler)
        self.pulls = {}
        self.lookups = []
        self.hosts_asked = set()
        self.is_down = False
        self.created = []
        machine.write(".config/gh/config.yml", f'version: "1"\nhttp_unix_socket: {address}\n')
        logins = (f"{host}:\n  user: someone\n  oauth_token: made-up\n" for host in hosts)
        machine.write(".config/gh/hosts.yml", "".join(logins))
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def add(self, number, state="OPEN", *, branch="", checks=None, at=None, host="github.com"):
        url = f"https://{host}/acme/shop/pull/{number}"
        ended = datetime.fromtimestamp(at or time.time(), UTC).isoformat()
        rollup = {"state": checks} if checks else None
        self.pulls[number] = self.pulls[branch] = {
            "url": url,
            "number": number,
            "state": state,
            "isDraft": False,
            "closedAt": None if state == "OPEN" else ended,
            "headRepositoryOwner": {"login": "acme"},
            "commits": {"nodes": [{"commit": {"statusCheckRollup": rollup}}]},
        }
        return url

    def answer(self, body):
        if "mutation" in body["query"]:
            self.created.append(wanted := body["variables"]["input"])
            url = self.add(40 + len(self.created), branch=wanted["headRefName"])
            return {"createPullRequest": {"pullRequest": {"id": "made-up", "url": url}}}
        if "query PullRequestForBranch" in body["query"]:
            return {"repository": {"pullRequests": {"nodes": []}}}
        if "query RepositoryInfo" in body["query"] or "query RepositoryNetwork" in body["query"]:
            about = {"id": "made-up", "name": "shop", "owner": {"login": "acme"}}
            about |= {"viewerPermission": "WRITE", "defaultBranchRef": {"name": "main"}}
            return {"repository" if "RepositoryInfo" in body["query"] else "repo_000": about}
        if "viewer" in body["query"]:
            return {"viewer": {"login": "someone"}}
        targets = {name[1:]: it for name, it in body["variables"].items() if name[0] == "t"}
        self.lookups.append(list(targets.values()))
        return {f"r{n}": self._repository(self.pulls.get(it)) for n, it in targets.items()}

    def _repository(self, pull):
        return {
            "pullRequest": pull,
            "pullRequests": {"nodes": [pull] if pull else []},
            "defaultBranchRef": {"name": "main"},
            "parent": None,
        }


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _send(self, status, value):
        self.server.hosts_asked.add(self.headers["host"])
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("x-oauth-scopes", "repo, read:org")
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    def do_GET(self):
        self._send(200, {})

    def _chunks(self):
        if length := self.headers["content-length"]:
            yield self.rfile.read(int(length))
            return
        while size := int(self.rfile.readline(), 16):
            yield self.rfile.read(size + 2)[:size]

    def do_POST(self):
        data = self.server.answer(json.loads(b"".join(self._chunks())))
        fails = self.server.is_down and "viewer" not in data
        self._send(*((502, {"message": "Down"}) if fails else (200, {"data": data})))
