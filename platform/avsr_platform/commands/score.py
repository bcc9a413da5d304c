"""avsr score: count word errors as sclite does."""

import argparse
import json

from avsr.errors import AvsrError
from avsr.scoring.errors import Alignment, align, confusions, count_errors
from avsr.scoring.pairing import pair_files
from avsr.scoring.statistics import interval

GAP = "***"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    formats = "trn, Kaldi text, MLF, CTM, a manifest, or what `avsr transcribe` prints"
    parser.add_argument("reference", metavar="REF", help=f"what was said: {formats}")
    parser.add_argument(
        "hypothesis", metavar="HYP", help="what was recognised, in any of the same formats; - reads a pipe"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--alignments", action="store_true", help="also show each utterance word by word")
    parser.add_argument("--confusions", action="store_true", help="also list the errors, commonest first")
    parser.add_argument("--present", action="store_true", help="skip utterances that HYP lacks (default: deletions)")


def run(options: argparse.Namespace) -> None:
    hypothesis = "/dev/stdin" if options.hypothesis == "-" else options.hypothesis
    paired = pair_files(options.reference, hypothesis, only_present=options.present)
    errors = count_errors(paired.references, paired.hypotheses)
    if not errors.words:
        raise AvsrError(f"{options.reference} has no words for the utterances of {options.hypothesis}")
    low, high = interval(errors)
    alignments = align(paired.references, paired.hypotheses) if options.alignments or options.confusions else []
    shown = dict(zip(paired.ids, alignments, strict=True)) if options.alignments else {}
    mistakes = confusions(alignments).most_common() if options.confusions else []
    if options.json:
        totals = ("words", "substitutions", "deletions", "insertions", "errors", "wer")
        result = {name: getattr(errors, name) for name in totals}
        result |= {"ci_low": low, "ci_high": high, "utterances": len(paired.ids), "missing": paired.missing}
        if options.alignments:
            result["alignments"] = shown
        if options.confusions:
            result["confusions"] = [[*pair, count] for pair, count in mistakes]
        print(json.dumps(result, ensure_ascii=False))
        return
    for identifier, alignment in shown.items():
        print(f"{identifier}\n{_side_by_side(alignment)}\n")
    for (said, heard), count in mistakes:
        print(f"{count:6d}  {said or GAP} -> {heard or GAP}")
    # Resamples that all agree, as those of one utterance do, say nothing about the uncertainty.
    spread = f" (95% interval {low:.2f} to {high:.2f})" if low < high else ""
    print(
        f"WER {errors.wer:.2f}%{spread}\n"
        f"utterances {len(paired.ids)}, words {errors.words}, substitutions {errors.substitutions}, "
        f"deletions {errors.deletions}, insertions {errors.insertions}"
    )


def _side_by_side(alignment: Alignment) -> str:
    columns = [("REF:", "HYP:", "")]
    for said, heard in alignment:
        mark = "" if said == heard else "I" if said is None else "D" if heard is None else "S"
        columns.append((said or GAP, heard or GAP, mark))
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    return "\n".join(" ".join(row).rstrip() for row in zip(*padded, strict=True)).rstrip()
