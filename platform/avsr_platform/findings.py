"""All that a finished sweep found. The report and the printed table are made from this."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pyarrow as pa

from avsr.corpus.manifest import Corpus
from avsr.fusion.roi_regression import RoiPictures
from avsr.recognizer import Recognizer
from avsr_platform.experiments.file import Experiment
from avsr_platform.experiments.views import Views
from avsr_platform.extraction import Extraction
from avsr_platform.results import Result, results_table
from avsr_platform.store import Store


@dataclass(frozen=True)
class Findings:
    experiment: Experiment
    corpus: Corpus
    views: Views
    origin: str
    """`synthetic` or `simulated`, if any of the recordings is."""
    notes: Sequence[str]
    results: Sequence[Result]
    run_ids: Sequence[str]
    """The MLflow run of each result."""
    link: Callable[[str], str]
    """From a run's id to its page in MLflow's UI."""
    winner: Sequence[int]
    """The cells of the system that was chosen for use, one for each SNR. Empty if there is none, as with folds."""
    recognizer: Recognizer | None
    model_uri: str | None
    roi_pictures: RoiPictures | None
    extraction: Extraction
    store: Store

    @property
    def table(self) -> pa.Table:
        """The rows of `results.parquet`."""
        return results_table(self.results, self.run_ids)
