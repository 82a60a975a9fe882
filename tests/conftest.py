import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["WANDB_MODE"] = "offline"
os.environ["WANDB_ERROR_REPORTING"] = "false"

# The first example of a test may compile kernels, so there is no deadline.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def outside_data():
    """The folder of other people's test data, which is not part of the project."""
    folder = os.environ.get("MULTIGAME_TEST_DATA")
    if not folder:
        pytest.skip("MULTIGAME_TEST_DATA is not set")
    return Path(folder)
