import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from avsr.errors import AvsrError
from avsr_platform.store import Store, digest


def test_plain_files_are_written_as_they_are(tmp_path):
    store = Store(tmp_path / "new [1] folder*")
    assert store.read("a/report.html") is None
    assert store.sizes("a") == {}
    store.write("a/report.html", b"<p>")
    assert (tmp_path / "new [1] folder*/a/report.html").read_bytes() == b"<p>"
    assert store.read("a/report.html") == b"<p>"
    assert store.sizes("a") == {"a/report.html": 3}


def test_a_relative_folder_means_the_same_on_a_worker(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sent = pickle.dumps(Store("out"))
    monkeypatch.chdir("/")
    assert pickle.loads(sent).url("x") == str(tmp_path / "out/x")


@given(content=st.binary(max_size=40), data=st.data())
def test_truncation_and_flipped_bits_are_noticed(tmp_path_factory, content, data):
    store = Store(tmp_path_factory.getbasetemp())
    store.save("stage", content)
    assert store.load("stage") == content
    sealed = store.read("stage")
    place = data.draw(st.integers(0, len(sealed) - 1))
    for damaged in (sealed[:place], sealed[:place] + bytes([sealed[place] ^ 4]) + sealed[place + 1 :]):
        store.write("stage", damaged)
        assert store.load("stage") is None


def test_a_reader_never_sees_half_a_write(tmp_path):
    store = Store(tmp_path)
    versions = [bytes([value]) * 500_000 for value in range(4)]

    def write_and_read(content):
        store.write("file", content)
        return store.read("file") in versions

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(write_and_read, versions * 20))
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_digest_depends_on_values_and_not_on_the_order_of_keys():
    assert digest({"P": 30, "J": 2}) == digest({"J": 2, "P": 30}) != digest({"P": 2, "J": 30})
    assert digest("ab", "c") != digest("a", "bc")


@pytest.mark.parametrize("url", ["s3://", "gs://bucket/x", "https://example.org/x"])
def test_other_addresses_are_refused(url):
    with pytest.raises(AvsrError, match="s3://bucket/folder"):
        Store(url)


def test_a_file_in_the_way_is_explained(tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(AvsrError, match=r"cannot write .*out/a/b"):
        Store(tmp_path / "out").write("a/b", b"")
