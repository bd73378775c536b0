"""The manual's examples run, and its links lead somewhere."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

from koshima.cli import app, run
from koshima.learning.demo import DEMO_STUDY

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python") or blocks(page, "sh")], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path, monkeypatch, capsys):
    """A TOML block that starts with a file's name is written to it. Text after commands is part of their output."""
    shutil.copytree(DEMO_STUDY.parent, tmp_path, dirs_exist_ok=True)
    shutil.copytree(ROOT / "docs/tutorial", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for language, block in blocks(page, "(python|sh|toml|text)"):
        if language == "python":
            if "import numpyro" in block:
                pytest.importorskip("numpyro")
            names = {}
            exec(block, names)
            assert "ks" in names
        elif language == "sh":
            assert [run(shlex.split(line, comments=True)[1:]) for line in block.splitlines()] == [0] * block.count("\n")
        elif language == "text":
            printed = " ".join(capsys.readouterr().out.split())
            assert [line for line in block.splitlines() if " ".join(line.split()) not in printed] == []
        elif named := re.match(r"# (\S+\.toml)\n", block):
            Path(named[1]).write_text(block, encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_other_commands_parse(page):
    for line in re.findall(r"^    koshima ([^\[\n]*)$", page.read_text(encoding="utf-8"), re.MULTILINE):
        assert app.parse_args(shlex.split(line, comments=True), exit_on_error=False)


def test_the_reference_is_up_to_date():
    tool = runpy.run_path(str(ROOT / "tools/make_reference.py"))
    assert tool["page"]() == tool["PAGE"].read_text(encoding="utf-8"), "Run tools/make_reference.py."


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
