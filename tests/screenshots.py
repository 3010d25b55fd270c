"""Regenerates the snapshots, and `screenshots/` from them: python -m tests.screenshots"""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
SNAPSHOTS = ROOT / "tests/app/__snapshots__/test_snapshots"
SCREENSHOTS = {
    "conversation": "conversation-120x32",
    "permission": "permission-120x32",
    "review": "review-120x32",
    "narrow": "conversation-80x24",
    "light": "threads_in_light-120x32",
}


def screenshot(name):
    """Without the web fonts, which a README's images may not load."""
    svg = (SNAPSHOTS / f"test_screen[{SCREENSHOTS[name]}].svg").read_text()
    svg = re.sub(r"@font-face \{.*?\}", "", svg, flags=re.DOTALL)
    return svg.replace("Fira Code, monospace", "Fira Code, Menlo, DejaVu Sans Mono, monospace")


if __name__ == "__main__":
    update = ["-m", "pytest", "-n0", "--snapshot-update", "tests/app/test_snapshots.py"]
    subprocess.run([sys.executable, *update], cwd=ROOT, check=True)
    for name in SCREENSHOTS:
        (ROOT / "screenshots" / f"{name}.svg").write_text(screenshot(name))
