"""Runs as real processes, to be signalled and killed."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil

from multigame.training.folder import RunFolder
from tests.runs import COMMAND

LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}


@contextmanager
def started(*arguments, command=COMMAND, **options):
    """In a process group of its own, as a terminal would start it. None of it is left running."""
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True} | options
    line = [*command, *map(str, arguments)]
    with psutil.Popen(line, start_new_session=True, **options) as process:
        process.family = set()
        try:
            yield process
        finally:
            for member in (*family(process), process):
                with suppress(psutil.NoSuchProcess):
                    member.kill()


def family(process):
    """Every descendant that it has been seen to have."""
    with suppress(psutil.NoSuchProcess):
        process.family.update(process.children(recursive=True))
    return process.family


def ranks(process):
    def is_rank(member):
        with suppress(psutil.NoSuchProcess):
            return "--multiprocessing-fork" in member.cmdline()

    return sorted(filter(is_rank, family(process)), key=lambda member: member.pid)


def wait_until(process, condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert process.poll() is None, process.communicate()[1]
        assert time.monotonic() < deadline
        time.sleep(0.02)
    family(process)


def wait_for_rounds(process, *folders, rounds=2):
    wait_until(process, lambda: all(len(RunFolder(f).metrics()) >= rounds for f in folders))


def orphans(process, seconds=30):
    def lives(member):
        with suppress(psutil.NoSuchProcess):
            return member.is_running() and member.status() != psutil.STATUS_ZOMBIE

    deadline = time.monotonic() + seconds
    while (left := list(filter(lives, process.family))) and time.monotonic() < deadline:
        time.sleep(0.05)
    return left


def press_ctrl_c(process):
    os.killpg(process.pid, 2)
