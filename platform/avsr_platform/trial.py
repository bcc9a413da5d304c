"""One trial of Ray Tune. The trials' process imports this module, so it leaves the science to the lab."""

from typing import Any

import ray
from ray import tune


class Trial(tune.Trainable):
    def step(self) -> dict[str, Any]:
        return {"done": True, "wer": ray.get(self.config["answer"])}

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        return True
