"""One trial of Ray Tune. The trials' process imports this module, so it leaves the science to the lab."""

from typing import Any

from ray import tune

from avsr.errors import AvsrError
from avsr_platform.cluster import fetch_outcome


class Trial(tune.Trainable):
    def step(self) -> dict[str, Any]:
        try:
            return {"done": True, "wer": fetch_outcome(self.config["wer"])}
        except (AvsrError, OSError) as error:  # trying again would not help
            return {"done": True, "refusal": str(error)}

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        return True
