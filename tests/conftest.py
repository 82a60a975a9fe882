import os
from pathlib import Path

import pytest
import torch
from hypothesis import settings

from tests.runs import quick_train

os.environ["WANDB_MODE"] = "offline"
os.environ["WANDB_ERROR_REPORTING"] = "false"

# The first example of a test may compile kernels, so there is no deadline.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")


@pytest.fixture
def outside_data():
    """The folder of other people's test data, which is not part of the project."""
    folder = os.environ.get("MULTIGAME_TEST_DATA")
    if not folder:
        pytest.skip("MULTIGAME_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session", autouse=True)
def _wandb_in_a_scratch_folder(tmp_path_factory):
    for name in ("WANDB_DATA_DIR", "WANDB_CACHE_DIR", "WANDB_CONFIG_DIR"):
        os.environ[name] = str(tmp_path_factory.mktemp("wandb"))


@pytest.fixture
def workdir(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """A finished run on two games. Tests must not change it."""
    return quick_train(tmp_path_factory.mktemp("source"), "tasks=[connect4,go5]")
