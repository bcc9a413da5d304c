"""Join a job's Ray cluster, or start a private one that listens on loopback only."""

import logging
import os
import secrets
import site
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import DEFAULT, patch

from avsr.blocks import CORES
from avsr.errors import AvsrError
from avsr_platform import quiet

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)
"""Ray runs a worker for each CPU, so more threads would only compete."""
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**27)}
"""glibc would hand each large array back to the kernel, and have its pages cleared again for the next."""


def ray_environment(home: Path) -> dict[str, str]:
    """The variables with which Ray's processes stay on this machine and ask every caller for the token.

    No variable stops Ray from probing cloud metadata addresses, but a cluster file in its home folder does.
    """
    home.mkdir(parents=True, exist_ok=True)
    (home / "ray_bootstrap_config.yaml").write_text("{}\n")
    return {
        **ONE_THREAD,
        **KEEP_MEMORY,
        "HOME": str(home),
        quiet.USER_HOME: str(Path.home()),
        "PYTHONUSERBASE": site.getuserbase(),  # which would otherwise move with HOME
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_AUTH_MODE": "token",
    }


@contextmanager
def connect(*, cpus: int | None = None) -> Iterator[None]:
    """Be connected to Ray: as the caller already is, or at RAY_ADDRESS (set in every job), or to a private one.

    A private Ray uses `cpus` or all of them. Its processes end with the thread that started them, however that
    ends, so call this from the main thread.
    """
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        yield
        return
    with ExitStack() as stack:
        if os.environ.get("RAY_ADDRESS", "local") == "local":
            _start_private(stack, cpus)
        else:
            _join(stack)
        yield


def cpus() -> int:
    """How many CPUs the cluster has now; at least one, so that an empty cluster is asked to grow."""
    import ray

    return max(1, int(ray.cluster_resources().get("CPU", 0)))


def fetch_result(reference: Any) -> Any:
    """`ray.get`, but what a worker has to tell the user arrives as its message, with no traceback around it."""
    import ray

    try:
        return ray.get(reference)
    except ray.exceptions.RayTaskError as error:
        cause = error.cause
        while isinstance(cause, ray.exceptions.RayTaskError):
            cause = cause.cause
        if isinstance(cause, AvsrError | OSError):
            raise cause from None
        raise


def fetch_outcome(reference: Any) -> Any:
    """`fetch_result`, for work that Ray has already tried again as often as it was allowed to."""
    import ray

    try:
        return fetch_result(reference)
    except lost_work() as error:
        raise AvsrError(
            "Ray's workers keep being lost, perhaps for lack of memory. Run the same command again to go on. "
            f"Ray says: {error.cause if isinstance(error, ray.exceptions.RayTaskError) else error}"
        ) from error


def lost_work() -> tuple[type[Exception], ...]:
    """What Ray raises when a process or a node has died."""
    from ray import exceptions

    return (
        exceptions.RayActorError,
        exceptions.WorkerCrashedError,
        exceptions.NodeDiedError,
        exceptions.LocalRayletDiedError,
        exceptions.ObjectLostError,
        exceptions.OutOfMemoryError,
    )


def _join(stack: ExitStack) -> None:
    import ray

    stack.callback(ray.shutdown)
    try:
        ray.init(logging_level=logging.WARNING)
    except ConnectionError as error:
        raise AvsrError(
            f"cannot join the Ray cluster at RAY_ADDRESS={os.environ['RAY_ADDRESS']}: {error}. "
            "Unset RAY_ADDRESS to run on this machine."
        ) from error


def _start_private(stack: ExitStack, cpus: int | None) -> None:
    import ray
    from ray._private import ray_constants
    from ray._private.node import Node
    from ray._private.utils import get_num_cpus
    from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

    cpus = cpus or min(CORES, int(get_num_cpus()))  # Ray knows a container's quota, but not a scheduler's affinity
    home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="avsr-ray-")))
    environment = ray_environment(home) | {"RAY_AUTH_TOKEN": secrets.token_hex(32)}
    stack.enter_context(patch.dict(os.environ, environment))
    # Ray reads both of these once, perhaps before we were called.
    stack.enter_context(patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False))
    AuthenticationTokenLoader.instance().reset_cache()
    stack.callback(AuthenticationTokenLoader.instance().reset_cache)
    stack.callback(ray.shutdown)
    # Even with no dashboard, Ray would spend seconds on two processes: for usage reports, and for autoscaling.
    # Its agent would spend another on metrics that nobody can read, unless it is told that it lacks their libraries.
    with (
        patch.multiple(Node, create=True, start_api_server=DEFAULT, start_monitor=DEFAULT),
        patch("ray._private.utils.get_dashboard_dependency_error", create=True),
    ):
        ray.init(address="local", num_cpus=cpus, include_dashboard=False, logging_level=logging.WARNING)
    quiet.apply()
