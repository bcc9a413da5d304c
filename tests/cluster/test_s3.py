"""The store and extraction against a real S3 server."""

import pytest
import s3fs
from botocore.exceptions import EndpointConnectionError

from avsr.errors import AvsrError
from avsr.files import exists
from avsr.recording import Source
from avsr_platform.extraction import extract_corpus
from avsr_platform.store import Store
from tests.support.processes import free_ports
from tests.support.sounds import corpus_at, noises


@pytest.fixture(autouse=True)
def credentials(s3, monkeypatch):
    for name, value in s3.env.items():
        monkeypatch.setenv(name, value)
    s3fs.S3FileSystem.clear_instance_cache()


def test_a_store_sees_what_another_client_has_just_written(s3):
    store = Store("s3://lab/shared/")
    assert (store.sizes("a"), store.exists("a/b"), store.read("a/b")) == ({}, False, None)
    s3.files.pipe_file("lab/shared/a/b", b"abc")
    assert (store.sizes("a"), store.exists("a/b"), store.read("a/b")) == ({"a/b": 3}, True, b"abc")
    store.remove("a/b")
    assert not store.exists("a/b")


def test_media_on_s3_have_the_keys_that_they_have_on_disk(s3, tmp_path):
    def extract(corpus):
        return extract_corpus(Store("s3://lab/keys"), corpus, {"audio": Source("audio")}, cluster=None)

    local = noises(tmp_path, 6)
    (tmp_path / "5.wav").write_bytes(b"not a sound")
    s3.files.put(f"{tmp_path}/", "lab/noises/", recursive=True)
    remote = extract(corpus_at("s3://lab/noises", 6))
    assert "s3://lab/noises/5.wav" in remote.failures["5", "audio"]
    assert (remote.extracted, extract(local).extracted) == (6, 0)
    s3.files.pipe_file("lab/noises/0.wav", (tmp_path / "1.wav").read_bytes())
    assert extract(corpus_at("s3://lab/noises", 6)).clips["0", "audio"].key == remote.clips["1", "audio"].key


def test_a_wrong_key_is_explained(monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(AvsrError, match="AWS_SECRET_ACCESS_KEY"):
        Store("s3://lab/x").read("a")


def test_a_server_that_stays_away_is_explained(monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_ports(1)[0]}")
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    monkeypatch.setenv("AVSR_PATIENCE", "0")
    with pytest.raises(AvsrError, match=r"S3 \(s3://lab/x\) has not answered"):
        Store("s3://lab/x").read("a")
    with pytest.raises(EndpointConnectionError):  # or a sweep would go on without the corpus's grammar
        exists("s3://lab/corpus.grammar")
