"""Pictures of mouths: what the tracker found, what it was least sure of, and one view regressed to another."""

from collections.abc import Sequence

import cv2
import numpy as np

from avsr.arrays import Pixels
from avsr.tracking.sheet import draw_strip
from avsr_platform.extraction import Place
from avsr_platform.findings import Findings
from avsr_platform.report.export import data_address
from avsr_platform.report.parts import Gallery, Section, Strip, joint_origin
from avsr_platform.shards import load_recordings

SHOWN = 6
JPEG_QUALITY = 80
"""A strip is then 20 kB, a fifth of its PNG."""


def draw_strips(findings: Findings, places: Sequence[Place]) -> dict[Place, str]:
    """A picture for each of the clips that has pictures."""
    places = [place for place in places if place in findings.extraction.clips and _is_filmed(findings, place)]
    clips = [findings.extraction.clips[place] for place in places]
    recordings = load_recordings(findings.store, clips, extras=("rois", "contours"))
    return {
        place: _jpeg(draw_strip(recording.rois, recording.confidence, recording.contours))
        for place, recording in zip(places, recordings, strict=True)
        if recording.rois is not None
    }


def tracking(findings: Findings) -> Section:
    clips, speakers = findings.extraction.clips, {row.id: row.speaker for row in findings.corpus.utterances}
    filmed = sorted(place for place in clips if _is_filmed(findings, place))
    names = sorted({name for name, _ in filmed}, key=lambda name: (speakers[name], name))
    names = [names[index * len(names) // SHOWN] for index in range(SHOWN) if names]
    sample = [place for place in filmed if place[0] in names]
    doubtful = sorted(filmed, key=lambda place: clips[place].confidence)[:SHOWN]
    drawn = draw_strips(findings, [*sample, *doubtful])

    def gallery(title: str, places: Sequence[Place], caption: str) -> Gallery:
        strips = [
            Strip(
                place[0],
                [drawn[place]],
                f"{place[1]}, speaker {speakers[place[0]]}, confidence {clips[place].confidence:.2f}",
            )
            for place in places
        ]
        return Gallery(title, strips, caption, joint_origin(clips[place].origin for place in places))

    bars = "The bar under a frame is green as far as the tracker's confidence in it."
    parts = [
        gallery("The clips that the tracker was least sure of", doubtful, f"By mean confidence, of all splits. {bars}"),
        gallery("A sheet of tracked mouths", sample, "Evenly spaced frames, as the features see them."),
    ]
    return Section("Tracked mouths", parts if filmed else [])


def regression(findings: Findings) -> Section:
    pictures, title = findings.roi_pictures, "Figure 12: profile mouths regressed to frontal ones"
    if pictures is None:
        return Section(title)
    strips = [
        Strip(f"{size:,} pairs", [_png(one) for one in (pictures.sources, *estimates, pictures.targets)])
        for size, estimates in zip(pictures.sizes, pictures.estimates, strict=True)
    ]
    header = ["Trained on", "Profile (R)", *(f"λ = {ridge:g}" for ridge in pictures.ridges), "Frontal (F)"]
    caption = (
        "Mouths that the regression was not trained on: the profile picture, its estimates of the frontal one, and "
        "the true frontal picture. The paper trained on 1,000, 10,000 and 75,000 pairs, from a different corpus."
    )
    streams = {findings.views.letters[letter] for letter in "FR"}
    origin = joint_origin(clip.origin for (_, stream), clip in findings.extraction.clips.items() if stream in streams)
    return Section(title, [Gallery("Over λ and training size", strips, caption, origin, header)])


def _is_filmed(findings: Findings, place: Place) -> bool:
    return findings.views.kinds[place[1]] not in ("audio", "features")


def _jpeg(picture: Pixels) -> str:
    encoded = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1]
    return data_address("image/jpeg", encoded.tobytes())


def _png(examples: Pixels) -> str:
    return data_address("image/png", cv2.imencode(".png", np.hstack(list(examples)))[1].tobytes())
