"""Wait out a server's short absence."""

import logging
import os
from collections.abc import Callable
from typing import TypeVar

import tenacity

from avsr.errors import AvsrError

T = TypeVar("T")
log = logging.getLogger(__name__)

DEFAULT_SECONDS = 180.0
"""Enough for a server to be restarted or moved to another machine. AVSR_PATIENCE overrides it."""
LONGEST_PAUSE = 4.0


def patiently(action: Callable[[], T], *, server: str, passing: Callable[[BaseException], bool]) -> T:
    """Repeat `action`, which must be safe to repeat, for as long as its errors are `passing` and patience lasts."""
    try:
        seconds = float(os.environ.get("AVSR_PATIENCE", DEFAULT_SECONDS))
    except ValueError as error:
        raise AvsrError(f"AVSR_PATIENCE must be a number of seconds: {error}") from error

    def announce(state: tenacity.RetryCallState) -> None:
        if state.attempt_number == 1:
            log.warning("%s does not answer; waiting up to %.0f s for it", server, seconds)

    attempts = tenacity.Retrying(
        retry=tenacity.retry_if_exception(passing),
        stop=tenacity.stop_after_delay(seconds),
        wait=tenacity.wait_exponential(multiplier=0.25, max=LONGEST_PAUSE),
        before_sleep=announce,
    )
    try:
        return attempts(action)
    except tenacity.RetryError as error:
        cause = error.last_attempt.exception()
        raise AvsrError(
            f"{server} has not answered for {seconds:.0f} s ({type(cause).__name__}). "
            "Check its address and that it is running, then run the same command again: finished work is kept."
        ) from None
