"""The demo's repository, and what its scripted model says."""

from pathlib import Path

from linkcode_tui.demo.model_api import text, thinking, tool
from linkcode_tui.wire.lines import Json

FILES = {
    "login.py": '''\
"""Where a user goes after signing in."""

HOME = "/"


def after_login(query):
    return HOME
''',
    "check.sh": """\
#!/bin/sh
grep -q 'query.get("next"' login.py && echo "2 checks passed"
""",
    "README.md": "# Shop\n\nA throwaway repository for the LinkCode demo.\n",
}

TOUR = "What can I do here?"
RELEASE = "Tag the release"
LOGIN = "Login drops the ?next= parameter. Fix it."

_FIX = """\
    target = query.get("next", HOME)
    is_local = target.startswith("/") and target[1:2] not in ("/", "\\\\")
    return target if is_local else HOME"""

_SUMMARY = """\
Fixed. `after_login` now follows `next`, but only within the site:

| `next` | Goes to |
|---|---|
| `/cart` | `/cart` |
| `https://example.com` | `/` |
| missing | `/` |

```python
assert after_login({"next": "/cart"}) == "/cart"
```

**Ctrl+R** reviews this change, and **Ctrl+G** goes to a thread that is waiting for you."""

_TOUR = """\
## This is a demo

Claude Code is real, but **the model is scripted**, and the repository is deleted when you quit.

- **Ctrl+G** goes to a thread that needs you
- **Ctrl+T** moves to the thread list, and **Ctrl+N** starts a thread
- **Ctrl+R** reviews what a thread has changed, and **Ctrl+B** gives a new one a worktree
- **Ctrl+L** switches the model, effort and policy
- **Ctrl+K** lists every command"""


def scene(prompt: str, repository: Path) -> list[tuple[Json, ...]]:
    """The model's replies to a prompt, in order."""
    login = str(repository / "login.py")
    if prompt == LOGIN:
        return [
            (
                thinking("The redirect probably ignores the query string. Read the handler first."),
                text("I'll start with the code that runs after signing in."),
                tool("Read", file_path=login),
            ),
            (
                text("`after_login` always returns `HOME`. It should follow a local `next`."),
                tool("Edit", file_path=login, old_string="    return HOME", new_string=_FIX),
            ),
            (tool("Bash", command="sh check.sh"),),
            (text(_SUMMARY),),
        ]
    if prompt == RELEASE:
        return [
            (text("I'll tag the current commit."), tool("Bash", command="git tag v1.0.0")),
            (text("The repository is tagged `v1.0.0`."),),
        ]
    return [(text(_TOUR),)]
