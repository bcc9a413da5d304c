"""The system that a sweep or a training hands over for use."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from statistics import mean

from avsr.recognizer import Recognizer, UsedDetector
from avsr.tracking.detectors.choice import load_detector
from avsr.training.settings import Degradation
from avsr_platform.experiments.protocols import WHOLE
from avsr_platform.lab import Job, Workers, do_all
from avsr_platform.preparation import Prepared
from avsr_platform.search import Search


def pick_winner(prepared: Prepared, heldout_wer: Callable[[Search], float]) -> list[Search]:
    """The cells of the system with the lowest held-out WER, averaged over the SNRs that it was tried at.

    It is the best of the experiment's `winner` study, or else the best lipreader, or else the best of all.
    """
    plan = prepared.plan
    systems = defaultdict(list)
    for search in prepared.searches:
        settings = search.cell.settings
        train = settings["train"]
        usable = train == settings["test"] and (train.fused or (len(train.terms) == 1 and not train.terms[0].mapped))
        special = any(map(settings.get, ("delay_ms", "cover", "mute", "camera", "snr_swing", "adapt")))
        if usable and search.fold == WHOLE and not special:
            system = {key: value for key, value in settings.items() if key not in ("snr_db", "noise")}
            systems[search.cell.study, repr(system)].append(search)

    def rank(cells: list[Search]) -> tuple[bool, bool, float]:
        hears = any(map(plan.views.is_sound, cells[0].cell.settings["train"].streams))
        return (
            cells[0].cell.study != plan.experiment.winner,
            hears and not plan.experiment.winner,
            mean(map(heldout_wer, cells)),
        )

    return min(systems.values(), key=rank, default=[])


def build_recognizer(prepared: Prepared, workers: Callable[[], Workers], cells: Sequence[Search]) -> Recognizer:
    """The system as it was chosen for the cleanest sound, with the weights that were chosen at each SNR."""
    chosen = [search.resolve(search.best()) for search in cells]
    snrs = [
        float("inf") if condition.degradation.snr_db is None else condition.degradation.snr_db
        for _, condition in chosen
    ]
    system, cleanest = chosen[snrs.index(max(snrs))]
    job = Job(WHOLE, "recognizer", (system, replace(cleanest, degradation=Degradation())))
    recognizer: Recognizer = do_all(prepared.lab, workers, [job], "Training")[0]
    weights = {
        snr: condition.decoding.weights
        for snr, (own, condition) in zip(snrs, chosen, strict=True)
        if own == system and condition.decoding.weights and condition.degradation.snr_db is not None
    }
    detectors = tuple(_detectors(prepared, recognizer))
    return replace(recognizer, snr_weights=tuple(sorted(weights.items())), origin=prepared.origin, detectors=detectors)


def _detectors(prepared: Prepared, recognizer: Recognizer) -> Iterator[UsedDetector]:
    """For each stream whose training clips all had the same one."""
    entries = prepared.lab.datasets[WHOLE].splits["train"]
    for stream, source in recognizer.sources.items():
        name, *others = {entry.clips[stream].detector for entry in entries if stream in entry.clips}
        if name and not others and (source.detector or source.kind != "auto"):
            yield UsedDetector(stream, name, load_detector(source.detector or name, source.kind).key)
