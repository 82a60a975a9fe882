"""The manual's examples, for tests to run."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def commands(block):
    """The arguments of each `multigame` line."""
    return [shlex.split(line)[1:] for line in block.replace("\\\n", " ").splitlines()]


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path
