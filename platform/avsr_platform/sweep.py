"""The main job: extract a corpus, search on held-out data, test the choices, log every run and write the report."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from avsr.archive import pack
from avsr.corpus.manifest import read_manifest
from avsr.files import Location
from avsr.fusion.roi_regression import RoiPictures
from avsr.recognizer import FILE
from avsr_platform.built_in import built_in_corpus
from avsr_platform.cluster import connect
from avsr_platform.experiments.file import read_experiment
from avsr_platform.experiments.protocols import WHOLE
from avsr_platform.findings import Findings
from avsr_platform.lab import Job, Workers, do_all
from avsr_platform.logbook import log_results, log_winner, open_log
from avsr_platform.mlflow_store import MlflowStore
from avsr_platform.preparation import Prepared, note_too_short, prepare
from avsr_platform.report.page import report_files
from avsr_platform.results import HYPOTHESES, RESULTS, Result, describe, hypotheses_table, parquet, pooled
from avsr_platform.search import next_job
from avsr_platform.store import Store, checksum, reach
from avsr_platform.winner import build_recognizer, pick_winner

if TYPE_CHECKING:
    from avsr_platform.ray_lab import RayLab

MODEL = "model"
ROI_SIZES, ROI_RIDGES = (1_000, 10_000, 75_000), (1e-2, 1.0, 1e2)
"""Those of the multi-view paper's Figure 12."""


def sweep(
    experiment: Location = "search",
    *,
    corpus: Location | None = None,
    out: Location = "out",
    grammar: Location | None = None,
    store: Location | None = None,
    cpus: int | None = None,
    **overrides: Any,
) -> Findings:
    """Run a built-in experiment or a file, on a manifest or else on the built-in synthetic corpus.

    `overrides` replace keys at the top of the experiment. Ray starts only if something is not in the store yet.
    """
    studies = read_experiment(experiment, overrides)
    results_store = Store(out)
    cache_store = Store(store or results_store.url("store"))
    MlflowStore(results_store)  # refuses now, rather than after the extraction
    path = str(corpus or built_in_corpus(cache_store))
    manifest = reach(path, lambda _: read_manifest(path))
    with ExitStack() as stack:
        cluster = cache(lambda: stack.enter_context(connect(cpus=cpus)))
        with ThreadPoolExecutor(1) as meanwhile:

            def extracting() -> None:
                import_module("ray")  # first, since two threads must not import one package at once
                meanwhile.submit(_warm_up, results_store)
                cluster()

            prepared = prepare(studies, manifest, grammar, cache_store, cluster=extracting)

        @cache
        def workers() -> "RayLab":
            cluster()
            from avsr_platform.ray_lab import RayLab

            return stack.enter_context(closing(RayLab(prepared.lab.datasets)))

        with open_log(results_store, prepared) as log:
            _search(prepared, workers, cache_store)
            results, notes = evaluate(prepared, workers)
            run_ids = log_results(log, prepared, results)
            heldout = {
                r.place["cell"]: r.errors.wer for r in results if r.place["split"] == "heldout" and r.place["chosen"]
            }
            cells = pick_winner(prepared, lambda search: heldout[search.index])
            log_winner(log, results, [search.index for search in cells])
            recognizer = build_recognizer(prepared, workers, cells) if cells else None
            files = {f"{MODEL}/{FILE}": pack(recognizer)} if recognizer else {}
            findings = Findings(
                studies,
                prepared.corpus,
                prepared.plan.views,
                prepared.origin,
                prepared.notes + notes,
                results,
                run_ids,
                log.link,
                [search.index for search in cells],
                recognizer,
                log.model(checksum(*files.values()), recognizer.save) if recognizer else None,
                _roi_pictures(prepared, workers),
                prepared.extraction,
                cache_store,
            )
            files |= {RESULTS: parquet(findings.table), HYPOTHESES: parquet(hypotheses_table(results, run_ids))}
            files |= report_files(findings)
            for name, content in files.items():
                results_store.write(name, content)
                if "/" not in name:
                    log.artifact(name, content)
    return findings


def evaluate(prepared: Prepared, workers: Callable[[], Workers]) -> tuple[list[Result], list[str]]:
    """Every point that was tried on held-out data, each cell's choice on the test split, and notes on them."""
    asked = [
        (search, point, split)
        for search in prepared.searches
        for split, points in (("heldout", search.points()), ("test", [search.best()]))
        for point in points
    ]
    jobs = [search.job(point, split) for search, point, split in asked]
    outcomes = do_all(prepared.lab, workers, jobs, "Testing")
    origins = {(stream, clip.origin) for (_, stream), clip in prepared.extraction.clips.items() if clip.origin}
    plan, results = prepared.plan, []
    for (search, point, split), job, outcome in zip(asked, jobs, outcomes, strict=True):
        settings = describe(*search.resolve(point), plan.views.letters) | {"recipe": search.cell.settings["recipe"]}
        settings |= dict.fromkeys(plan.irrelevant(search.cell.settings))
        columns = [plan.views.mirrors.get(stream, stream) for stream in settings["streams"].split(",")]
        settings["origin"] = " and ".join(sorted({origin for stream, origin in origins if stream in columns})) or None
        place = {"study": search.cell.study, "cell": search.index, "fold": search.fold, "split": split}
        place |= {"chosen": point == search.best(), "searched": ",".join(search.cell.space)}
        results.append(Result(place, settings, prepared.lab.key(job), search.rows[split], outcome.hypotheses))
    return results + pooled(results), note_too_short({name for outcome in outcomes for name in outcome.too_short})


def _warm_up(out: Store) -> None:
    """Seconds of imports, which would keep all cores but one idle later. An error here will come again there."""
    MlflowStore(out).call(lambda client: None)
    for module in ("tuning", "packaging"):
        import_module(f"avsr_platform.{module}")


def _search(prepared: Prepared, workers: Callable[[], "RayLab"], store: Store) -> None:
    if first := next_job(prepared.searches):
        lab = workers()
        from avsr_platform.tuning import tune_searches

        tune_searches(prepared.searches, first, lab, store)


def _roi_pictures(prepared: Prepared, workers: Callable[[], Workers]) -> RoiPictures | None:
    views = [prepared.plan.views.letters.get(letter, "") for letter in "RF"]
    kinds = {prepared.plan.views.kinds.get(view, "features") for view in views}
    if not prepared.plan.experiment.roi_regression or "features" in kinds:
        return None
    job = Job(next(iter(prepared.lab.datasets), WHOLE), "roi_pictures", (*views, ROI_SIZES, ROI_RIDGES))
    pictures: RoiPictures = do_all(prepared.lab, workers, [job], "Regressing pictures")[0]
    return pictures
