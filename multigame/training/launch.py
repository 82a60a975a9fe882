"""Running `fit` on every rank: in this process, or in one new process per device."""

import gc
import logging
import multiprocessing
import os
import signal
import socket
import threading
import uuid
from pathlib import Path

from hydra.core.utils import env_override
from torch import distributed
from torch.distributed.elastic.multiprocessing import SignalException
from torch.distributed.elastic.multiprocessing.errors import ChildFailedError
from torch.distributed.launcher.api import LaunchConfig, elastic_launch

from multigame.config.schema import Config
from multigame.errors import UserError
from multigame.model.card import Card
from multigame.training.cluster import launched_ranks
from multigame.training.folder import RunFolder
from multigame.training.signals import (
    STOP_SIGNALS,
    StopFlag,
    Stopped,
    handlers_restored,
    saving_before_requeue,
)

LOOPBACK = "127.0.0.1"


def launch(config: Config, folder: RunFolder, source: Path | Card | None) -> int:
    """Returns the signal that stopped the run, or 0 if it finished."""
    alone = config.trainer.devices == 1 and config.trainer.backend == "auto"
    with saving_before_requeue(), handlers_restored():
        stopped_by = (_fit_here if alone or launched_ranks() else _spawn)(config, folder, source)
    # Lightning's trainer and module hold each other, which would keep this run's pools and caches
    # alive through a sweep's next job.
    gc.collect()
    return stopped_by


def _fit_here(config: Config, folder: RunFolder, source: Path | Card | None) -> int:
    stop = StopFlag()
    stop.listen()
    from multigame.training.fit import fit  # Lightning takes seconds to import.

    return fit(config, folder, source, stop)


def _spawn(config: Config, folder: RunFolder, source: Path | Card | None) -> int:
    """Lightning's own launcher reruns the command in each rank, and with it a whole sweep."""
    settings = LaunchConfig(
        min_nodes=1,
        max_nodes=1,
        nproc_per_node=config.trainer.devices,
        run_id=uuid.uuid4().hex,
        rdzv_backend="c10d",
        rdzv_endpoint=f"{LOOPBACK}:0",
        local_addr=LOOPBACK,
        max_restarts=0,
        start_method="spawn",
    )
    # A joblib worker has a start method of its own, which new processes would not know.
    if multiprocessing.get_start_method(allow_none=True) == "loky":
        multiprocessing.set_start_method("spawn", force=True)
    logging.getLogger("torch.distributed.elastic").setLevel(logging.CRITICAL)
    try:
        with env_override(_rank_environment()):
            elastic_launch(settings, _rank_main)(config, folder, source)
    except SignalException as error:
        return int(error.sigval)
    except ChildFailedError as error:
        for failure in error.failures.values():
            if failure.exitcode - 128 in STOP_SIGNALS:
                return failure.exitcode - 128
        raise _plain_failure(error) from None
    return 0


def _rank_environment() -> dict[str, str]:
    defaults = {
        # The ranks share a machine, so nothing should listen on its outside address.
        "GLOO_SOCKET_IFNAME": next(name for _, name in socket.if_nameindex() if name[:2] == "lo"),
        # DDP warns whenever a step happens to use every tensor.
        "TORCH_CPP_LOG_LEVEL": "ERROR",
    }
    return {name: value for name, value in defaults.items() if name not in os.environ}


def _plain_failure(error: ChildFailedError) -> Exception:
    """The first rank's error, in a form that can be pickled. A user's mistake stays one."""
    for rank, failure in error.failures.items():
        # The others then fail too, for want of it, and may be the first to say so.
        if failure.exitcode < 0 and failure.exitcode != -signal.SIGTERM:
            return UserError(
                f"Rank {rank} was killed by {failure.signal_name()}, as when memory runs out. "
                "`multigame resume` goes on from the last checkpoint."
            )
    rank, failure = error.get_first_failure()
    cause = failure.message["message"] if isinstance(failure.message, dict) else failure.message
    kind, _, message = str(cause).partition(": ")
    if kind == UserError.__name__:
        return UserError(message)
    return RuntimeError(f"Rank {rank} failed: {error}")


def _end_with_launcher() -> None:
    """It held the folder's lock, so without it a rank must write nothing more."""
    launcher = multiprocessing.parent_process()
    assert launcher is not None
    launcher.join()
    os._exit(1)


def _rank_main(config: Config, folder: RunFolder, source: Path | Card | None) -> None:
    threading.Thread(target=_end_with_launcher, daemon=True).start()
    stopped_by = _fit_here(config, folder, source)
    distributed.barrier()  # Once one rank exits with a signal's status, torch ends the rest.
    distributed.destroy_process_group()
    if stopped_by:
        # To return would be to wait for a launcher that has been signalled too, and is not reading.
        raise Stopped(stopped_by)
