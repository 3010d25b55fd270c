"""Tests wait for conditions, never for durations."""

import asyncio
import os
import shutil
import time

import psutil
import pytest

PATIENCE = int(os.environ.get("TEST_PATIENCE", "30"))


def until(condition, describe=lambda: ""):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Waited in vain.\n{describe()}"
        time.sleep(0.02)
    return result


async def eventually(condition, describe=lambda: ""):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Waited in vain.\n{describe()}"
        await asyncio.sleep(0.02)
    return result


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def require(program):
    """Its path. A missing program skips the test, except in CI."""
    if found := shutil.which(program, path=f"{os.environ['PATH']}:/usr/sbin"):
        return found
    if os.environ.get("CI"):
        pytest.fail(f"{program} is not installed")
    return pytest.skip(f"{program} is not installed")
