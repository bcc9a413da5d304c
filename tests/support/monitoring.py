"""The queries of the dashboards and alert rules."""

import json
import re
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
ALERTS = ROOT / "dashboards/alerts.yml"


def dashboard_panels():
    return [
        panel for file in ROOT.glob("dashboards/grafana/*.json") for panel in json.loads(file.read_text())["panels"]
    ]


def alert_rules():
    return [rule for group in yaml.safe_load(ALERTS.read_text())["groups"] for rule in group["rules"]]


def queries():
    """Each panel's query as Grafana would send it, and each alert's without its final comparison."""
    shown = [target["expr"].replace("$__range", "3h") for panel in dashboard_panels() for target in panel["targets"]]
    return shown + [re.sub(r" (>|==) [\d.]+$", "", rule["expr"]) for rule in alert_rules()]
