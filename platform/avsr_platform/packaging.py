"""Package a recogniser's folder as an MLflow pyfunc model: code and arrays, with no pickle."""

from importlib.metadata import version
from pathlib import Path

import mlflow.pyfunc

CODE = Path(__file__).with_name("pyfunc.py")


def save_pyfunc(recognizer: Path, folder: Path) -> None:
    """The recogniser's own folder is kept whole inside, as `artifacts/recognizer`."""
    mlflow.pyfunc.save_model(
        str(folder),
        python_model=str(CODE),
        artifacts={"recognizer": str(recognizer)},
        signature=False,
        pip_requirements=[f"avsr=={version('avsr')}"],
    )
