"""One trial of Ray Tune. The trials' process imports this module, so it leaves the science to the lab."""

import signal
from typing import Any

import ray
from ray import tune


class Trial(tune.Trainable):
    def step(self) -> dict[str, Any]:
        return {"done": True, "wer": ray.get(self.config["answer"])}

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        return True

    def cleanup(self) -> None:
        # Ray sends this to a process that is ending already, where Ray's own handler can print a traceback.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
