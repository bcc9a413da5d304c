"""The manual's `sh` and `python` blocks run, and its links lead somewhere."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from avsr_platform.experiments.keys import EXPERIMENT, SETTINGS
from tests.support.findings import experiment_from
from tests.support.monitoring import ROOT
from tests.support.processes import Process

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
RUNNERS = {"sh": ["bash", "-euc"], "python": [sys.executable, "-c"]}


def blocks(page, *languages):
    return re.findall(rf"^```({'|'.join(languages)})\n(.*?)^```", PAGES[page].read_text(), re.S | re.M)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, *RUNNERS)])
def test_the_examples_run(page, small_corpus, tmp_path):
    shutil.copytree(small_corpus.parent, tmp_path / "corpus")
    env = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, code in blocks(page, *RUNNERS):
        with Process([*RUNNERS[language], code], tmp_path / "log", env=env, cwd=tmp_path) as example:
            assert "Traceback" not in example.finish()


@pytest.mark.parametrize("text", [text for page in PAGES for _, text in blocks(page, "toml")])
def test_an_experiment_is_accepted(text, tmp_path):
    assert experiment_from(tmp_path, text).studies


def test_every_key_is_described():
    text = PAGES["experiments.md"].read_text()
    assert [key for key in SETTINGS | EXPERIMENT if not re.search(rf"[`\[]{key}[`\]]", text)] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page].read_text()):
        target = PAGES[page].parent / (file or page)
        assert target.exists(), file
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]
