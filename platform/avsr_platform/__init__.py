"""Running experiments at scale: store, extraction, search, MLflow, report and command line."""
