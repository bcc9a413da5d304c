"""Open a recogniser wherever it is kept."""

import tempfile

from avsr.recognizer import Recognizer


def load_model(place: str, *, out: str = "out") -> Recognizer:
    """From a folder or an s3:// address; or, which alone needs MLflow, from its runs:/ or models:/ address."""
    if not place.startswith(("runs:/", "models:/")):
        return Recognizer.load(place)
    from mlflow.artifacts import download_artifacts

    from avsr_platform.mlflow_store import MlflowStore
    from avsr_platform.store import Store

    runs = MlflowStore(Store(out))
    with tempfile.TemporaryDirectory(prefix="avsr-") as scratch:
        return Recognizer.load(runs.call(lambda _: download_artifacts(place, dst_path=scratch, tracking_uri=runs.uri)))
