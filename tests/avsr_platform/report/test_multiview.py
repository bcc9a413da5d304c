"""From a replica of Lombard GRID to the multi-view report in two commands, and on to MLflow's UI."""

import pyarrow.parquet as pq
import pytest
import requests

from avsr_platform.mlflow_store import UI_PORT
from tests.support.findings import plots, records
from tests.support.processes import Process, free_ports
from tests.support.replicas import lombard_replica
from tests.support.sweeps import AVSR

SWEEP = ("sweep", "multiview", "--corpus=lombard.csv", "--grammar=loop")
"""The replica says 12 of the 51 words in GRID's grammar."""
RESULTS = {"figure14": 56, "table3": 5, "figure15": 126, "table4": 21, "table5": 6, "table6": 21, "sides": 2}


def avsr(folder, *arguments):
    with Process([*AVSR, *arguments], folder / "log", cwd=folder) as command:
        return command.finish()


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lombard")
    avsr(folder, "import", "lombard-grid", lombard_replica(folder / "download", talkers=1), "-o", "lombard.csv")
    assert "Table 6: a third view (synthetic data)" in avsr(folder, *SWEEP)
    return folder / "out"


def test_each_table_has_every_test_result_of_its_study(out):
    results = [row for row in pq.read_table(out / "results.parquet").to_pylist() if row["split"] == "test"]
    for study, count in RESULTS.items():
        table = {row["run_id"]: float(row["wer"]) for row in records((out / "tables" / f"{study}.csv").read_bytes())}
        assert len(table) == count
        assert table == pytest.approx({row["run_id"]: row["wer"] for row in results if row["study"] == study})


def test_the_papers_figures_are_beside_ours(out):
    def published(study):
        table = records((out / "tables" / f"{study}.csv").read_bytes())
        return [float(row["published_wer"]) for row in table if row["published_wer"]]

    assert published("table3") == [27.66, 38.88, 27.50, 25.36, 26.19]
    assert [len(published(study)) for study in ("table4", "table5", "table6")] == [13, 5, 21]


def test_the_mirrored_view_scores_as_the_real_one(out):
    right, left = records((out / "tables" / "sides.csv").read_bytes())
    heard = pq.read_table(out / "hypotheses.parquet").to_pylist()
    first, second = ([row["hypothesis"] for row in heard if row["run_id"] == one["run_id"]] for one in (right, left))
    assert (right["train"], left["train"]) == ("R", "L")
    assert first == second
    assert len(set(first)) > 1
    assert float(right["wer"]) == float(left["wer"])


def test_another_process_makes_the_same_bytes(out):
    files = [out / "report.html", *(out / "tables").iterdir()]
    before = [file.read_bytes() for file in files]
    for file in files:
        file.unlink()
    avsr(out.parent, *SWEEP)
    assert [file.read_bytes() for file in files] == before


def test_the_report_opens_offline_with_every_cell_and_picture(out, open_report):
    page = open_report(out / "report.html")
    for study, count in RESULTS.items():
        assert page.locator(f"[data-name={study}] td a").count() == count
    assert "–" not in page.locator(".grid td.figure").all_text_contents()
    figures = plots((out / "report.html").read_bytes())
    assert [len(figures[f"Figure {number}: test WER against P"]) for number in (14, 15)] == [2, 3]
    assert page.locator(".plot .annotation", has_text="synthetic data").count() == sum(map(len, figures.values()))
    assert page.locator("h3:not(:has(.origin))").all_inner_texts() == ["Notes"]
    assert page.get_by_text("The corpora differ").is_visible()
    assert page.locator(".pictures img").count() >= 5
    assert page.locator(".strip img").count() >= 12
    assert page.evaluate("[...document.images].every((picture) => picture.naturalWidth > 0)")


def test_the_reports_links_lead_to_runs_that_mlflows_ui_compares(out, tab):
    (port,) = free_ports(1)
    tab.goto((out / "report.html").as_uri())
    link = tab.locator("[data-name=sides] td a").first.get_attribute("href").replace(f":{UI_PORT}/", f":{port}/")
    with Process([*AVSR, "ui", "--out", out, "--port", port], out.parent / "ui.log") as ui:
        ui.wait_until(lambda: requests.get(f"http://127.0.0.1:{port}/health", timeout=5).ok, "the UI to answer")
        tab.goto(link)
        tab.get_by_role("heading", name="sides: R → R").wait_for()
        tab.goto(link.partition("/runs/")[0] + "/runs")
        search = tab.get_by_placeholder("metrics.rmse < 1")
        search.fill("tags.study = 'sides' and tags.split = 'test'")
        search.press("Enter")
        tab.get_by_text("3 matching runs").wait_for()
        tab.locator(".ag-row [data-component-id*=runnamecellrenderer]").first.click()
        for view in "RL":
            tab.locator(".ag-row", has_text=f"sides: {view} →").get_by_role("checkbox").first.check()
        tab.get_by_role("button", name="Compare").click()
        tab.get_by_text("Comparing 2 Runs").wait_for()
        trained = tab.locator("tr", has=tab.get_by_text("train", exact=True)).first
        assert sorted(trained.locator("td").all_inner_texts()) == ["L", "R"]
