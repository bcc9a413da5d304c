"""The findings of a sweep that never ran: a real plan, with hypotheses that err as often as a test asks."""

import csv
import io
import json
import random
import re
from html import unescape

from avsr.corpus.lexicon import BUILT_IN
from avsr.corpus.manifest import Corpus, Utterance
from avsr_platform.experiments.file import read_experiment
from avsr_platform.experiments.plan import Plan, combinations
from avsr_platform.experiments.protocols import WHOLE, make_folds
from avsr_platform.experiments.views import name_views
from avsr_platform.extraction import Extraction
from avsr_platform.findings import Findings
from avsr_platform.results import Result, describe, pooled
from tests.support.replicas import DIGITS

SPLITS = ("train", "heldout", "test")


def experiment_from(folder, text):
    (folder / "mine.toml").write_text(text, encoding="utf-8")
    return read_experiment(folder / "mine.toml")


def made_up_findings(
    experiment,
    wer=lambda row: 20,
    *,
    winner=lambda row: row["cell"] == 0,
    origins=None,
    speakers=("s1", "s2"),
    words=DIGITS,
    utterances=20,
    failures=None,
    cameras={},  # noqa: B006
):
    """`wer` and `winner` are given a result's place and settings. `origins` maps a stream to its origin."""
    streams, draws = {name: name for name in ("audio", "frontal", "right")} | cameras, random.Random(0)
    rows = [
        Utterance(f"{speaker}_{split}{n}", speaker, split, tuple(draws.choices(words, k=5)), {})
        for split in SPLITS
        for n in range(utterances)
        for speaker in [speakers[n % len(speakers)]]
    ]
    corpus, views, origins = Corpus("corpus.csv", tuple(rows), streams), name_views(streams, {}), origins or {}
    plan = Plan(experiment, views, words, BUILT_IN, {})

    def result(index, fold, split, said, point):
        cell = plan.cells[index]
        settings = describe(*plan.resolve(cell.settings | point, lambda _: 30), views.letters)
        settings |= dict.fromkeys(plan.irrelevant(cell.settings))
        settings["origin"] = next((origins[one] for one in settings["streams"].split(",") if one in origins), None)
        place = {"study": cell.study, "cell": index, "fold": fold, "split": split, "searched": ",".join(cell.space)}
        spoken = [word for row in said for word in row.words]
        for at in draws.sample(range(len(spoken)), round(wer(place | settings) * len(spoken) / 100)):
            spoken[at] = f"not-{spoken[at]}"
        heard = [tuple(spoken[at : at + 5]) for at in range(0, len(spoken), 5)]
        return Result(place | {"chosen": split == "test"}, settings, "", said, heard)

    results = []
    for fold, said in make_folds(corpus, experiment.protocol, experiment.folds).items():
        for index, cell in enumerate(plan.cells):
            tried = [(result(index, fold, "heldout", said["heldout"], one), one) for one in combinations(cell.space)]
            best, point = min(tried, key=lambda one: one[0].errors.wer)
            best.place["chosen"] = True
            results += [*(one for one, _ in tried), result(index, fold, "test", said["test"], point)]
    tests = [one for one in results if one.place["split"] == "test" and one.place["fold"] == WHOLE]
    results += pooled(results)
    return Findings(
        experiment=experiment,
        corpus=corpus,
        views=views,
        origin=" and ".join(sorted(set(origins.values()))),
        notes=plan.notes,
        results=results,
        run_ids=[f"run{number}" for number in range(len(results))],
        link="http://127.0.0.1:5000/#/runs/{}".format,
        winner=[one.place["cell"] for one in tests if winner({**one.place, **one.settings})],
        recognizer=None,
        model_uri=None,
        roi_pictures=None,
        extraction=Extraction({}, failures or {}, 0),
        store=None,
    )


def records(content):
    return list(csv.DictReader(io.StringIO(content.decode())))


def plots(page):
    """The panels of each figure in a report, by its title."""
    figures = re.findall(r'<div class="panels" data-title="(.*?)"(.*?)<p class="caption">', page.decode(), re.S)
    return {
        unescape(title): [json.loads(panel) for panel in re.findall(r'json">(.*?)</script>', body)]
        for title, body in figures
    }
