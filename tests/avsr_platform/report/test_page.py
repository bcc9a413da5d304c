import random
from html import unescape

import pyarrow.compute as pc
import pytest
from hypothesis import given
from hypothesis import strategies as st

from avsr_platform.experiments.file import BUILT_IN, make_experiment, read_experiment
from avsr_platform.experiments.keys import SETTINGS
from avsr_platform.report.layout import MEASURES
from avsr_platform.report.page import report_files
from avsr_platform.report.summary import summary
from tests.support.findings import experiment_from, made_up_findings, plots, records

SCRIPT = "</script><script>alert(1)</script>"
MARKUP = '<b>x</b><img/src=//127.0.0.1:9/x/onerror=alert(2)>"&amp;'
LATEX = r"\input{x}%_$^~#"
FORMULA = "=1+1"


def test_the_printed_table_is_aligned_and_ends_with_what_was_chosen(tmp_path):
    experiment = experiment_from(tmp_path, 'train = ["F", "R"]\nsearch = { P = [10, 20] }')
    findings = made_up_findings(experiment, lambda row: 0 if row["P"] == 20 else 50, origins={"frontal": "synthetic"})
    assert summary(findings).splitlines() == [
        "mine (synthetic data)",
        "  Trained on  P   Origin     Held-out WER, %    Test WER, %",
        "  F           20  synthetic              0.0  0.0 (0.0–0.0)",
        "  R           20  –                      0.0  0.0 (0.0–0.0)",
        "",
        "The best system on held-out data: F, P = 20",
        "  test WER 0.0%, 95% interval 0.0–0.0",
        "  on 100 words in 20 test utterances (synthetic data)",
    ]


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_experiment_prints_briefly_and_labels_every_export(name):
    origins = dict.fromkeys(("audio", "frontal", "right", "right-mirrored"), "synthetic")
    cameras = {"turning": "auto"} if name == "turning" else {}
    findings = made_up_findings(read_experiment(name), origins=origins, utterances=4, cameras=cameras)
    assert len(summary(findings).splitlines()) <= 60
    for file, content in report_files(findings).items():
        if file.endswith(".csv"):
            assert {row["origin"] for row in records(content)} == {"synthetic"}
        else:
            assert b"(synthetic data)" in content


def test_only_what_used_the_simulated_view_is_called_simulated(tmp_path):
    studies = '[[study]]\nname = "real"\ntrain = "F"\n[[study]]\nname = "both"\ntrain = ["F", "R"]'
    files = report_files(made_up_findings(experiment_from(tmp_path, studies), origins={"right": "simulated"}))
    assert b"simulated" not in files["tables/real.csv"] + files["tables/real.tex"]
    assert [row["origin"] for row in records(files["tables/both.csv"])] == ["", "simulated"]
    assert b"R & simulated" in files["tables/both.tex"]


def test_the_reference_is_the_best_on_held_out_data_however_it_does_on_test(tmp_path):
    rates = {10: (30, 2), 20: (5, 40), 30: (20, 41), 40: (20, 90)}
    experiment = experiment_from(tmp_path, 'train = "F"\nP = [10, 20, 30, 40]')
    findings = made_up_findings(experiment, lambda row: rates[row["P"]][row["split"] == "test"], winner=lambda _: False)
    tests = records(report_files(findings)["tables/mine-significance.csv"])
    assert [(row["system"], row["against"], row["verdict"]) for row in tests] == [
        ("P = 10", "P = 20", "better"),
        ("P = 30", "P = 20", ""),
        ("P = 40", "P = 20", "worse"),
    ]
    assert "F, P = 20\n  test WER 40.0%" in summary(findings)


def test_systems_are_compared_only_in_the_same_noise(tmp_path):
    experiment = experiment_from(tmp_path, 'train = "A"\nsnr_db = ["clean", 0]\ngaussians = [1, 2]')
    findings = made_up_findings(experiment, lambda row: 10 * row["gaussians"] + 50 * (row["snr_db"] == 0))
    tests = records(report_files(findings)["tables/mine-significance.csv"])
    assert {(row["system"], row["against"]) for row in tests} == {
        (f"gaussians = 2, {noise}", f"gaussians = 1, {noise}") for noise in ("clean sound", "0 dB")
    }


def test_a_result_that_the_columns_make_no_difference_to_has_its_own_row_and_line(tmp_path):
    typed = 'train = ["A", "F"]\nsnr_db = [0, 5, 10]\n[report]\ntable = { columns = "snr_db" }\nplot = { x = "snr_db" }'
    findings = made_up_findings(experiment_from(tmp_path, typed), lambda row: 100 * (row["train"] == "F"))
    assert [line.split() for line in summary(findings).splitlines()[2:4]] == [
        ["A", *["0.0", "±0.0"] * 3],
        ["F", *["100.0", "±0.0"] * 3],
    ]
    (panel,) = plots(report_files(findings)["report.html"])["Test WER against SNR"]
    assert [(trace["name"], trace["y"]) for trace in panel["data"]] == [("A", [0] * 3), ("F", [100] * 3)]


def test_what_was_searched_is_drawn_from_held_out_data(tmp_path):
    experiment = experiment_from(tmp_path, 'train = "F"\nsearch = { P = [10, 20, 30], J = [1, 2], penalty = [0, 5] }')

    def wer(row):
        return 99 if row["split"] == "test" else row["P"] + row["J"] + row["penalty"]

    figures = plots(report_files(made_up_findings(experiment, wer))["report.html"])
    (panel,) = figures["Held-out WER against P and J"]
    assert [(trace["name"], trace["x"], trace["y"]) for trace in panel["data"]] == [
        ("J = 1", [10, 20, 30], [11, 21, 31]),
        ("J = 1", [10], [11]),
        ("J = 2", [10, 20, 30], [12, 22, 32]),
    ]
    assert figures["Held-out WER against penalty"][0]["data"][0]["y"] == [11, 16]


def test_folds_are_pooled_and_also_listed(tmp_path):
    experiment = experiment_from(tmp_path, 'protocol = "speaker-dependent"\ntrain = "F"\nsearch = { P = [10, 20] }')
    rates = {("s1", 10): 10, ("s1", 20): 60, ("s2", 10): 60, ("s2", 20): 30}
    findings = made_up_findings(experiment, lambda row: rates[row["fold"], row["P"]])
    files = report_files(findings)
    assert [(row["P"], row["wer"]) for row in records(files["tables/mine.csv"])] == [("by fold", "20.0")]
    folds = [(row["fold"], row["P"], row["wer"]) for row in records(files["tables/mine-folds.csv"])]
    assert folds == [("s1", "10", "10.0"), ("s2", "20", "30.0")]
    assert plots(files["report.html"])["Held-out WER against P"][0]["data"][0]["y"] == [35, 45]
    assert "pooled over 2 folds" in summary(findings)


def test_the_audiovisual_report_has_figure_1_and_table_1_beside_the_papers():
    def wer(row):
        if row["weights"] is None:
            return {"A": 70, "F": 30, "A&F": 50}[row["train"]]
        best = 0.6 if row["equalise"] else 0.2
        return 10 + 100 * abs(float(row["weights"].split(",")[0]) - best) + 5 * (row["split"] == "test")

    files = report_files(made_up_findings(read_experiment("audiovisual"), wer, utterances=4))
    (panel,) = plots(files["report.html"])["Figure 1: word accuracy against the audio weight"]
    lines = {unescape(trace["name"]): trace for trace in panel["data"] if "lines" in trace["mode"]}
    assert panel["layout"]["yaxis"]["title"]["text"] == "Held-out word accuracy, %"
    assert (set(lines["A"]["y"]), set(lines["F"]["y"])) == ({30}, {70})
    for name, best in (("A&F, not equalised", 0.2), ("A&F, equalised", 0.6)):
        assert max(zip(lines[name]["y"], lines[name]["x"], strict=True)) == (90, best)

    def cell(table, measure, **wanted):
        (row,) = (row for row in records(files[f"tables/{table}.csv"]) if wanted.items() <= row.items())
        return float(row[measure]), float(row[f"published_{measure}"])

    assert cell("table1a", "accuracy", fusion="coupled", equalise="True", snr_db="5.0") == (85, 66.5)
    assert cell("table1a", "accuracy", train="A", snr_db="30.0") == (30, 91.3)
    assert cell("table1b", "weight", fusion="coupled", equalise="False", snr_db="10.0") == (0.2, 0.75)
    late = [row["published_accuracy"] for row in records(files["tables/delay.csv"]) if row["delay_ms"] == "80.0"]
    assert set(late) == {""}


def test_a_composition_picks_out_its_results_however_it_is_typed(tmp_path):
    typed = """
        train = ["F", "F80+R20"]
        [report]
        source = "Elsewhere."
        published = [{ train = "f 80 + r 20", accuracy = 75 }]
    """
    table = records(report_files(made_up_findings(experiment_from(tmp_path, typed)))["tables/mine.csv"])
    assert [row["published_wer"] for row in table] == ["", "25.0"]


def test_two_thousand_runs_are_all_in_the_tables(tmp_path):
    typed = f'train = ["F", "R"]\nP = {list(range(1, 51))}\npenalty = {list(range(10))}'
    findings = made_up_findings(experiment_from(tmp_path, typed), lambda row: row["P"], utterances=4)
    files = report_files(findings)
    assert len(findings.results) == 2000
    assert len({row["run_id"] for row in records(files["tables/mine.csv"])}) == 1000
    assert len(files["report.html"]) < 8e6
    assert "1,000 results: see the report" in summary(findings)


@pytest.fixture
def hostile(tmp_path):
    typed = f"""
        title = '{SCRIPT}'
        [[study]]
        name = '../{MARKUP}'
        train = ["F", "R"]
        [[study]]
        name = '{FORMULA}'
        title = '{LATEX}'
        train = "F"
    """
    texts = (SCRIPT, MARKUP, LATEX, FORMULA, "007", "Zoë")
    failures = {(MARKUP, "frontal"): SCRIPT}
    return report_files(
        made_up_findings(experiment_from(tmp_path, typed), speakers=texts, words=texts, failures=failures)
    )


def test_names_and_transcripts_stay_text_in_csv_and_latex(hostile):
    assert all(name.count("/") == 1 and ".." not in name for name in hostile.keys() - {"report.html"})
    speakers = {row["speaker"] for row in records(hostile["tables/speakers.csv"])}
    assert speakers == {SCRIPT, MARKUP, LATEX, f"'{FORMULA}", "007", "Zoë"}
    for name, content in hostile.items():
        if name.endswith(".csv"):
            assert not any(cell.startswith("=") for row in records(content) for cell in row.values())
        elif name.endswith(".tex"):
            assert rb"\input" not in content
    assert rb"\textbackslash{}input\{x\}\%\_\$\textasciicircum{}\textasciitilde{}\# &" in hostile["tables/speakers.tex"]


def test_names_and_transcripts_stay_text_in_a_browser(hostile, tmp_path, open_report):
    (tmp_path / "report.html").write_bytes(hostile["report.html"])
    page = open_report(tmp_path / "report.html")
    assert page.locator("h1").inner_text() == page.title() == SCRIPT
    for place in ("[data-name=speakers] td", "[data-name=set-aside] td", ".words span", ".ytick text"):
        assert {SCRIPT, MARKUP} <= set(page.locator(place).all_text_contents())
    assert page.locator("img").count() == 0
    with page.expect_download() as download:
        page.get_by_text("speakers.csv").click()
    assert download.value.path().read_bytes() == hostile["tables/speakers.csv"]


CHOICES = {
    "train": ["A", "F", "A&F", "F&R", "A&F&R", "F50+R50"],
    "fusion": ["streams", "concat"],
    "snr_db": ["clean", 0, 10],
    "delay_ms": [0, 80],
    "P": [10, 20, 30],
    "features": ["dct", "shape"],
    "equalise": [False, True],
}
NAMES = st.sampled_from([*CHOICES, "test", "weights", "lambda", "noise"])


@st.composite
def experiments(draw):
    def study():
        keys = draw(st.lists(st.sampled_from(list(CHOICES)), unique=True, max_size=4))
        values = {key: draw(st.lists(st.sampled_from(CHOICES[key]), min_size=1, max_size=3)) for key in keys}
        searched = [key for key in keys if SETTINGS[key].searchable and draw(st.booleans())]
        search = {"weights": {"step": 0.5}} | {key: values.pop(key) for key in searched}
        return {"name": draw(st.sampled_from("ab")), **values, "search": search}

    table = st.fixed_dictionaries({}, optional={"columns": NAMES, "value": st.sampled_from(list(MEASURES))})
    plot = st.fixed_dictionaries({"x": NAMES}, optional={"panels": NAMES})
    return {
        "protocol": draw(st.sampled_from(["manifest", "speaker-dependent"])),
        "study": [study() for _ in range(draw(st.integers(1, 2)))],
        "report": draw(st.fixed_dictionaries({}, optional={"table": table, "plot": plot})),
    }


@given(experiments())
def test_any_experiment_and_layout_show_every_test_result(typed):
    draws = random.Random(0)
    findings = made_up_findings(make_experiment("any", typed), lambda _: draws.randrange(60), utterances=2)
    files = report_files(findings)
    rows = [row for name, content in files.items() if name.endswith(".csv") for row in records(content)]
    wanted = findings.table.filter((pc.field("split") == "test") & (pc.field("fold") == ""))["run_id"].to_pylist()
    assert {row["run_id"] for row in rows if "heldout_wer" in row} == set(wanted)
    assert "test WER" in summary(findings)
