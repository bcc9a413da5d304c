"""Run the front end on one clip, telling a bad clip from a fault of the machine."""

import faulthandler
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from avsr import front_end as default_front_end
from avsr.errors import AvsrError, ClipError
from avsr.formats.features import file_of
from avsr.recording import Recording, Source
from avsr.tracking.detectors.choice import load_detector
from avsr_platform.contents import fetch
from avsr_platform.store import digest

FrontEnd = Callable[[str, Source], Recording]

FORMAT = 1
"""Of shards and their index. It is part of every key, so files of another format are left alone."""
DEFAULT_CLIP_SECONDS = 120.0
"""A clip takes well under a second, but a worker's first also compiles kernels. AVSR_CLIP_TIMEOUT overrides it."""
BYTES_PER_ALLOWANCE = 10e6
"""A file gets that time once more for each ten megabytes."""


@dataclass(frozen=True)
class Request:
    """One stream of one utterance to extract."""

    key: str
    """Hash of the content, the source and the front end's version."""
    media: str
    content: str
    source: Source

    @classmethod
    def of(cls, media: str, content: str, source: Source) -> Self:
        position = media.removeprefix(file_of(media))  # in a Kaldi archive
        return cls(digest(content, position, asdict(source), default_front_end.VERSION, FORMAT), media, content, source)


def detector_key(source: Source, used: str, origin: str) -> str:
    """Names the detector, with its weights, that this process would use on footage that was tracked with `used`."""
    if not used:
        return ""
    name = source.detector or (used if source.kind == "auto" else None)  # there, the choice followed from the picture
    return load_detector(name, source.kind, origin).key


class Extractor:
    """Extracts one clip after another. With `watched`, a clip that hangs ends the process."""

    def __init__(self, front_end: FrontEnd | None = None, *, watched: bool = False) -> None:
        self._front_end = front_end or default_front_end.extract
        self._watched = watched
        self._copy = ExitStack()
        self._file = self._local = ""  # the last one fetched is kept, since neighbouring clips can share an archive

    def close(self) -> None:
        """Delete the last copy."""
        self._copy.close()
        self._file = ""

    def extract(self, request: Request) -> Recording:
        """Raises ClipError only where the clip is at fault. Its message holds the manifest's path, not a copy's."""
        file = file_of(request.media)
        if file != self._file:
            self.close()
            self._local, self._file = self._copy.enter_context(fetch(file, request.content)), file
        local = self._local
        if self._watched:
            seconds = float(os.environ.get("AVSR_CLIP_TIMEOUT", DEFAULT_CLIP_SECONDS))
            seconds *= 1 + Path(local).stat().st_size / BYTES_PER_ALLOWANCE
            # This watchdog needs no interpreter lock, so it also ends a hang inside a decoder.
            faulthandler.dump_traceback_later(seconds, exit=True, file=sys.__stderr__ or sys.stderr)
        try:
            return self._front_end(local + request.media.removeprefix(file), request.source)
        except ClipError as error:
            raise ClipError(str(error).replace(local, file)) from error
        except (AvsrError, OSError, MemoryError):
            raise
        except Exception as error:
            raise ClipError(f"{request.media}: the front end failed ({type(error).__name__}: {error})") from error
        finally:
            if self._watched:
                faulthandler.cancel_dump_traceback_later()
