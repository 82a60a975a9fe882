"""The package as users get it, run from a folder outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.runs import QUICK

ROOT = Path(__file__).parents[1]


def run(*line, **options):
    return subprocess.run(line, check=True, capture_output=True, text=True, **options).stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree's files, as a git repository of their own."""
    folder = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], ["commit", "-m", "test"]):
        run(*git, *step)
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_an_installed_package_is_whole_and_trains(kind, repository, workdir):
    requirement = f"git+{repository.as_uri()}"
    if kind == "wheel":
        run(sys.executable, "-m", "build", "--outdir", "dist", repository)
        (requirement,) = workdir.glob("dist/*.whl")
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", "site", requirement)
    site = workdir / "site"
    assert {each.name.partition("-")[0] for each in site.iterdir()} == {"bin", "multigame"}
    for folder in ("games", "tasks", "conf", "experiments", "positions", "multigame"):
        installed = site / "multigame" / folder.replace("multigame", "")
        for path in (repository / folder).rglob("*.*"):
            assert (installed / path.relative_to(repository / folder)).exists()

    options = {"env": os.environ | {"PYTHONPATH": str(site)}}
    where = "import multigame.games.go as go; print(go.__file__)"
    assert run(sys.executable, "-c", where, **options).startswith(str(site))
    installed = {path: path.stat().st_mtime for path in site.rglob("*")}
    options["env"] |= {"PYTHONDONTWRITEBYTECODE": "1"}
    if kind == "git":  # As in a container whose home folder is read-only too.
        options["env"] |= {"NUMBA_CACHE_DIR": os.devnull}
    quick = [each for each in QUICK if not each.startswith("model=")]
    run(site / "bin/multigame", "finetune", "source=base", *quick, "tasks=tictactoe", **options)
    assert installed == {path: path.stat().st_mtime for path in site.rglob("*")}
    assert len(list(workdir.glob("runs/*/model.safetensors"))) == 1
