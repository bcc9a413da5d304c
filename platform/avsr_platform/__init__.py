"""Running experiments at scale: store, extraction, search, MLflow, report and command line."""

from avsr_platform import quiet

quiet.apply()
