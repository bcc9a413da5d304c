"""Keep the libraries from calling their makers or a cloud's metadata address."""

import os

SILENCE = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",  # Ray reports once even when disabled
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # or, under `uv run`, each worker would install the project afresh
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "DO_NOT_TRACK": "true",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "AWS_EC2_METADATA_DISABLED": "true",  # set it to false to take credentials from an EC2 instance's role
}

USER_HOME = "AVSR_USER_HOME"
"""Ray's processes start with a private HOME (see `cluster.ray_environment`). This variable holds the real one."""


def apply() -> None:
    """Set whatever the user has not set, and give a Ray worker the user's home, with its keys and caches, back."""
    for name, value in SILENCE.items():
        os.environ.setdefault(name, value)
    if USER_HOME in os.environ:
        os.environ["HOME"] = os.environ.pop(USER_HOME)
