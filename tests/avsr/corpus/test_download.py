import hashlib
import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from avsr_platform.cli import main

CLIP = bytes(range(256)) * 1000


def zipped(speaker):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(f"{speaker}/bbaf2n.mpg", CLIP)
    return buffer.getvalue()


ARCHIVES = {f"{name}.zip": zipped(name) for name in ("s1", "s2", "s3", "audio_25k")}


class Zenodo(BaseHTTPRequestHandler):
    def do_GET(self):
        status, name = 200, self.path.split("/")[-2]
        if self.path == "/api/records/3625687":
            files = [
                {"key": key, "size": len(content), "checksum": f"md5:{hashlib.md5(content).hexdigest()}"}
                for key, content in ARCHIVES.items()
            ]
            body = sent = json.dumps({"files": files}).encode()
        elif name in ARCHIVES:
            start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-")) if self.server.ranges else 0
            self.server.requests.append((name, start))
            status, body = 206 if start else 200, ARCHIVES[name][start:]
            sent = self.server.faults.pop()(body) if self.server.faults else body
        else:
            return self.send_error(404)
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return self.wfile.write(sent)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Zenodo) as running:
        running.ranges, running.requests, running.faults = True, [], []
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield running
        running.shutdown()


@pytest.fixture
def download(server, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    address = f"http://127.0.0.1:{server.server_port}"
    return lambda *options, corpus="grid": main(["download", corpus, str(tmp_path), "--server", address, *options])


def test_the_chosen_speakers_arrive_once_and_can_be_imported(download, server, tmp_path):
    assert download("--speakers", "2,s3") == download("--speakers", "2,3") == 0
    assert server.requests == [("s2.zip", 0), ("s3.zip", 0)]
    assert (tmp_path / "s3/bbaf2n.mpg").read_bytes() == CLIP
    assert main(["import", "grid", str(tmp_path)]) == 0


def test_a_broken_connection_is_resumed(download, server, tmp_path):
    server.faults.append(lambda body: body[:100_000])
    assert download("--speakers", "2") == 0
    assert server.requests == [("s2.zip", 0), ("s2.zip", 100_000)]
    assert (tmp_path / "s2/bbaf2n.mpg").read_bytes() == CLIP


@pytest.mark.parametrize(("ranges", "start"), [(True, 5000), (False, 0)])
def test_an_interrupted_run_goes_on_if_the_server_allows(download, server, tmp_path, ranges, start):
    server.ranges = ranges
    (tmp_path / "s2.zip.part").write_bytes(ARCHIVES["s2.zip"][:5000])
    assert download("--speakers", "2") == 0
    assert server.requests == [("s2.zip", start)]


def test_a_damaged_archive_is_discarded_and_the_next_run_succeeds(download, server, tmp_path, capsys):
    server.faults.append(lambda body: body[::-1])
    assert download("--speakers", "2") == 1
    assert "has the MD5" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
    assert download("--speakers", "2") == 0


def test_a_checksum_known_in_advance_overrules_the_server(download, capsys):
    assert download() == 1
    assert "not cbd6556668f061b5c3681bc722659b39" in capsys.readouterr().err


def test_what_the_server_lacks_is_named(download, capsys):
    assert download("--speakers", "21") == download(corpus="lombard-grid") == 1
    messages = capsys.readouterr().err
    assert "has no s21.zip" in messages
    assert "404" in messages
