"""The code of a logged model. MLflow copies this file into the model and runs it on loading."""

from typing import Any

from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext


class Transcriber(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        from avsr.recognizer import Recognizer

        self._recognizer = Recognizer.load(context.artifacts["recognizer"])

    def predict(self, context: PythonModelContext, model_input: Any, params: Any = None) -> list[str]:
        """Transcribe a path, a {stream: path} dict, a list of either, or a table with a column for each stream."""
        if hasattr(model_input, "to_dict"):
            model_input = model_input.to_dict("records")
        utterances = model_input if isinstance(model_input, list) else [model_input]
        return [" ".join(self._recognizer.transcribe(utterance).words) for utterance in utterances]


set_model(Transcriber())
