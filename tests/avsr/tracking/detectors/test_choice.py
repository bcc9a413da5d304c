import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from avsr.errors import AvsrError
from avsr.tracking.detectors.choice import find_view, load_detector
from avsr.tracking.detectors.yunet import FILE, REPOSITORY
from tests.support.faces import portrait


@pytest.fixture
def weights(data):
    return next((data / "yunet").glob("*.onnx"))


@pytest.fixture
def hub(tmp_path):
    """A stand-in for the hub that serves `hub.content`, or refuses while that is None."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.requests.append((self.path, self.headers))
            self.send_response(403 if server.content is None else 200)
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("ETag", hashlib.sha256(server.content or b"").hexdigest())
            self.send_header("Content-Length", str(len(server.content or b"")))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(server.content or b"")

    def load():
        """In a new process, since the hub's client reads its settings on import."""
        env = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "AVSR_"))}
        env |= {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path), "HF_TOKEN": "mine"}
        code = "from avsr.tracking.detectors.choice import load_detector; print(load_detector(None, 'left').name)"
        return subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.content, server.requests, server.load = None, [], load
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(("view", "origin"), [("frontal", ""), ("right", "synthetic"), ("left", "synthetic")])
def test_frontal_and_synthetic_footage_need_no_weights(view, origin, monkeypatch):
    monkeypatch.setenv("AVSR_YUNET", "absent")
    assert load_detector(None, view, origin).name == "viola-jones"
    assert find_view(portrait(view), None, origin)[0] == view


@pytest.mark.parametrize("view", ["right", "left"])
def test_other_profiles_get_yunet(view, weights, monkeypatch):
    monkeypatch.setenv("AVSR_YUNET", str(weights))
    detector = load_detector(None, view)
    assert hashlib.sha256(weights.read_bytes()).hexdigest()[:16] in detector.key
    assert find_view(portrait(view), None) == (view, detector.detect(portrait(view), view)[0])


@pytest.mark.parametrize(("content", "cause"), [(None, "cannot be read"), (b"a web page", "is not YuNet")])
def test_bad_weights_are_refused_with_the_choices(content, cause, tmp_path, monkeypatch):
    path = tmp_path / "yunet.onnx"
    if content:
        path.write_bytes(content)
    monkeypatch.setenv("AVSR_YUNET", str(path))
    with pytest.raises(AvsrError, match=f"{cause}.*AVSR_YUNET.*viola-jones.*avsr localiser train"):
        load_detector(None, "right")
    with pytest.raises(AvsrError, match=cause):
        find_view(portrait("right"), None)


def test_an_unknown_name_gets_the_choices():
    with pytest.raises(AvsrError, match='no detector "dlib"; choose viola-jones, yunet'):
        load_detector("dlib", "frontal")


def test_weights_are_fetched_once_with_no_token_or_telemetry(hub, weights):
    hub.content = weights.read_bytes()
    assert hub.load().stdout == "yunet\n"
    for path, headers in hub.requests:
        assert path == f"/{REPOSITORY}/resolve/main/{FILE}"
        assert "Authorization" not in headers
    hub.requests.clear()
    assert hub.load().stdout == "yunet\n"
    assert hub.requests == []


@pytest.mark.parametrize(("content", "cause"), [(None, "could not be fetched"), (b"other weights", "is not YuNet")])
def test_a_hub_that_refuses_or_serves_something_else_gets_the_choices(hub, content, cause):
    hub.content = content
    message = hub.load().stderr.splitlines()[-1]
    assert message.startswith("avsr.errors.AvsrError")
    assert cause in message
    assert "AVSR_YUNET" in message
