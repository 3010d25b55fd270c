"""Looking pull requests up through the user's `gh`."""

import asyncio
import json
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.thread.pull_requests import PullRequest, address_of, addresses_in
from linkcode_tui.wire.lines import Json, decode_line

BATCH = 40
TIMEOUT_SECONDS = 20

_FIELDS = """fragment Facts on PullRequest {
  url number state isDraft closedAt headRepositoryOwner { login }
  commits(last: 1) { nodes { commit { statusCheckRollup { state } } } }
}"""
_CHECKS = {"SUCCESS": "passing", "FAILURE": "failing", "ERROR": "failing"}


class Lookup(NamedTuple):
    """One pull request by its number, or the latest from a branch."""

    host: str
    owner: str
    name: str
    target: int | str


async def _gh(
    variables: Mapping[str, str], *arguments: str, body: str = "", directory: str = "/"
) -> tuple[str, str]:
    try:
        done = await asyncio.to_thread(
            subprocess.run,
            ["gh", *arguments],
            input=body,
            env={
                **variables,
                "GH_PROMPT_DISABLED": "1",
                "GH_NO_UPDATE_NOTIFIER": "1",
                "NO_COLOR": "1",
            },
            cwd=directory,
            capture_output=True,
            errors="replace",
            timeout=TIMEOUT_SECONDS,
            start_new_session=True,
        )
    except OSError:
        raise LinkCodeError(
            "Pull requests show no state, since gh is not installed.", "Install it."
        ) from None
    except subprocess.TimeoutExpired:
        return "", ""
    return done.stdout, done.stderr


async def signed_in_hosts(variables: Mapping[str, str]) -> set[str]:
    """No other host is ever asked, since gh might send it a token from the environment."""
    report = "\n".join(await _gh(variables, "auth", "status"))
    return {host.lower() for host in re.findall(r"(?m)^([\w.-]+)$", report)}


async def require_sign_in(host: str, variables: Mapping[str, str]) -> None:
    if shutil.which("gh", path=variables.get("PATH")) is None:
        raise LinkCodeError("Opening a pull request needs gh.", "Install it.")
    if host not in await signed_in_hosts(variables):
        raise LinkCodeError(f"gh is not signed in to {host}.", "Run gh auth login.")


async def create_pull_request(
    directory: str, head: str, base: str | None, title: str, body: str, variables: Mapping[str, str]
) -> str:
    """Its address, or that of the one which the branch already has."""
    options = [f"--head={head}", f"--title={title}", "--body-file=-"]
    options += [f"--base={base}"] if base else []
    printed, problem = await _gh(
        variables, "pr", "create", *options, body=body, directory=directory
    )
    if found := addresses_in(printed) or addresses_in(problem):
        return found[-1].url
    raise LinkCodeError(f"gh opened no pull request: {problem.strip() or 'it did not answer.'}")


def _query(lookups: Sequence[Lookup]) -> Json:
    """Names and branches travel as variables, never as part of the query."""
    declared, parts = [], []
    values: dict[str, object] = {}
    for n, (_, owner, name, target) in enumerate(lookups):
        kind = "Int" if isinstance(target, int) else "String"
        declared.append(f"$o{n}: String!, $n{n}: String!, $t{n}: {kind}!")
        values |= {f"o{n}": owner, f"n{n}": name, f"t{n}": target}
        order = "orderBy: {field: CREATED_AT, direction: DESC}"
        latest = f"pullRequests(headRefName: $t{n}, first: 10, {order}) {{ nodes {{ ...Facts }} }}"
        wanted = f"defaultBranchRef {{ name }} {latest} parent {{ {latest} }}"
        if isinstance(target, int):
            wanted = f"pullRequest(number: $t{n}) {{ ...Facts }}"
        parts.append(f"r{n}: repository(owner: $o{n}, name: $n{n}) {{ {wanted} }}")
    query = f"query({', '.join(declared)}) {{ {' '.join(parts)} }} {_FIELDS}"
    return {"query": query, "variables": values}


def _chosen(lookup: Lookup, repository: Json) -> Json | None:
    if isinstance(lookup.target, int):
        pull: Json | None = repository["pullRequest"]
        if pull is None:
            raise LookupError(lookup.target)
        return pull
    if (repository.get("defaultBranchRef") or {}).get("name") == lookup.target:
        return None
    places = filter(None, (repository.get("parent"), repository))
    # Anyone's fork can have a branch of the same name.
    own = [
        pull
        for place in places
        for pull in place["pullRequests"]["nodes"]
        if (pull.get("headRepositoryOwner") or {}).get("login", "").lower() == lookup.owner.lower()
    ]
    return min(own, key=lambda pull: pull["state"] != "OPEN", default=None)


def _pull_request(pull: Json) -> PullRequest:
    commits: list[Any] = [node["commit"]["statusCheckRollup"] for node in pull["commits"]["nodes"]]
    is_open = pull["state"] == "OPEN"
    return PullRequest.model_validate(
        {
            "url": address_of(pull["url"]).url,
            "number": pull["number"],
            "state": "draft" if is_open and pull["isDraft"] else pull["state"].lower(),
            "checks": _CHECKS.get(commits[0]["state"], "pending") if any(commits) else None,
            "ended_at": None if is_open else datetime.fromisoformat(pull["closedAt"]).timestamp(),
        }
    )


async def look_up(
    lookups: Sequence[Lookup], variables: Mapping[str, str]
) -> dict[Lookup, PullRequest | None]:
    """None for a branch that has none. A lookup that failed is left out."""
    found: dict[Lookup, PullRequest | None] = {}
    for host in {lookup.host for lookup in lookups}:
        there = [lookup for lookup in lookups if lookup.host == host]
        for batch in (there[start : start + BATCH] for start in range(0, len(there), BATCH)):
            body = json.dumps(_query(batch))
            printed, _ = await _gh(
                variables, "api", "graphql", f"--hostname={host}", "--input=-", body=body
            )
            if not (data := (decode_line(printed) or {}).get("data")):
                break
            for number, lookup in enumerate(batch):
                try:
                    pull = _chosen(lookup, data[f"r{number}"])
                    found[lookup] = _pull_request(pull) if pull else None
                except (LookupError, TypeError, AttributeError, ValueError, LinkCodeError):
                    continue  # It is gone, or the user may not see it.
    return found
