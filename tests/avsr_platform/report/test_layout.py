import pytest

from avsr.errors import AvsrError
from tests.support.findings import experiment_from

STUDY = """
[[study]]
name = "sizes"
train = ["F", "F80+R'20"]
P = [10, 20]
"""


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ('report = "yes"', "report = 'yes' is not allowed"),
        ("[report]\ntabel = {}", "did you mean table?"),
        ("[report]\ntable = []", "one or more tables"),
        ('[[report.table]]\nstudy = "size"', 'study = "size" is not a study; use one of sizes'),
        ('[[report.table]]\ncolumns = "snr"', "did you mean snr_db?"),
        ('[[report.table]]\ncolumns = ["P"]', "is not allowed; use one of train, test"),
        ('[[report.table]]\nvalue = "cer"', "the keys are wer, accuracy, weight"),
        ('[[report.table]]\nx = "P"', 'unknown key "x"'),
        ("[[report.table]]\nwhere = { P = 30 }", "no study has P = 30; they have 10, 20"),
        ('[[report.table]]\nagainst = { train = "R" }', "no study has train = 'R'"),
        ('[[report.table]]\nwhere = { P = "ten" }', "a whole number"),
        ("[[report.table]]\nwhere = { weights = [1, 0] }", "weights cannot pick out results"),
        ('[[report.plot]]\nstudy = "sizes"', "a plot needs x"),
        ("[report]\npublished = [{ wer = 1 }]", "need source"),
        ('[report]\nsource = "a"\npublished = [{ P = 10 }]', "needs one of wer, accuracy, weight"),
        ('[report]\nsource = "a"\npublished = [{ wer = "9%" }]', "use a number"),
        ('[report]\nsource = "a"\npublished = [{ P = [10, 20], wer = [1] }]', "one item for every figure"),
    ],
)
def test_a_mistake_is_refused_when_the_file_is_read(tmp_path, typed, message):
    with pytest.raises(AvsrError, match=r"mine\.toml") as refusal:
        experiment_from(tmp_path, f"{typed}\n{STUDY}")
    assert message in str(refusal.value)


def test_spelling_and_single_brackets_make_no_difference(tmp_path):
    tidy = """[[report.table]]\nstudy = ["sizes"]\ncolumns = "P"\nvalue = "wer"\n"""
    loose = """[Report.Table]\nColumns = " p"\nValue = "WER"\n"""
    assert experiment_from(tmp_path, STUDY + loose).report == experiment_from(tmp_path, STUDY + tidy).report


def test_lists_of_published_figures_run_side_by_side(tmp_path):
    typed = '[report]\nsource = "a"\npublished = [{ train = "F", P = [10, 20], wer = [30, 25.5] }]'
    figures = experiment_from(tmp_path, STUDY + typed).report.published
    assert [(one.settings, one.measures) for one in figures] == [
        ({"train": "F", "P": 10}, {"wer": 30}),
        ({"train": "F", "P": 20}, {"wer": 25.5}),
    ]
