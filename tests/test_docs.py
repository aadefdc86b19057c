"""The manual's examples run, its links lead somewhere, and its reference follows the code."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def text(page):
    return page.read_text("utf-8")


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [p for p in PAGES if EXAMPLE.search(text(p))], ids=lambda p: p.stem
)
def test_examples_run(page, run, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    for language, code in EXAMPLE.findall(text(page)):
        if language == "python":
            exec("import cobuy\n" + code, {})
            continue
        for _, *arguments in map(shlex.split, code.splitlines()):
            done = run(*arguments)
            assert done.returncode == 0, done.stderr
            assert done.stdout or "Wrote" in done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text(page)):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(target).lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


@pytest.mark.parametrize("name", ["commands", "python"])
def test_the_reference_follows_the_code(name):
    made = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))[name]()
    assert made == text(ROOT / "docs" / f"{name}.md"), "run: python dev.py reference"
