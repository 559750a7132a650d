"""The manual's Python runs, and its links lead somewhere."""

import re
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PYTHON_BLOCK = re.compile(r"^ *```python\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
LOCAL_LINK = re.compile(r"\]\((?!\w+:)([^)#\s]+)")


def name(page):
    return page.name


@pytest.mark.parametrize(
    "page", [page for page in PAGES if PYTHON_BLOCK.search(page.read_text("utf-8"))], ids=name
)
def test_python_blocks_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    text, namespace = page.read_text("utf-8"), {"__name__": "__main__"}
    for block in PYTHON_BLOCK.finditer(text):
        # Padded, so that a traceback gives the line of the page.
        padding = "\n" * text.count("\n", 0, block.start(1))
        exec(compile(padding + textwrap.dedent(block[1]), page, "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_files(page):
    targets = LOCAL_LINK.findall(CODE.sub("", page.read_text("utf-8")))
    assert [target for target in targets if not (page.parent / target).exists()] == []
