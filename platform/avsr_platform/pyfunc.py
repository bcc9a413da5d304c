"""The code of a logged model. MLflow copies this file into the model and runs it on loading."""

from typing import Any

from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext
from pandas import DataFrame

from avsr.recognizer import Recognizer


class Transcriber(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self._recognizer = Recognizer.load(context.artifacts["recognizer"])

    def predict(self, context: PythonModelContext, model_input: DataFrame, params: Any = None) -> list[str]:
        """Transcribe a table with a column of paths for each stream; or a path, a {stream: path} dict, or a list."""
        given = model_input.to_dict("records") if isinstance(model_input, DataFrame) else model_input
        return [str(self._recognizer.transcribe(media)) for media in (given if isinstance(given, list) else [given])]


set_model(Transcriber())
