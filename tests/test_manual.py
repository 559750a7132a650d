"""The manual leaves nothing out, and its example scripts do what they say."""

import re
import runpy
from importlib import import_module
from pathlib import Path

import pytest

import sagrs
from sagrs.cli.main import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = sorted(ROOT.glob("docs/*.md"))
PUBLIC = [
    "",
    ".algorithms",
    ".experiments",
    ".recommend",
    ".recommend.preferences",
    ".recommend.replay",
    ".report",
    ".tables",
    ".testing",
]


def read(path):
    return (ROOT / path).read_text("utf-8")


def listed(page, heading):
    """The names in the first column of the tables under a heading."""
    section = read(page).split(f"\n## {heading}\n")[1].split("\n## ")[0]
    cells = re.findall(r"^\|([^|]*)\|", section, re.MULTILINE)
    return set(re.findall(r"`([^`]+)`", " ".join(cells)))


@pytest.mark.parametrize("package", [f"sagrs{part}" for part in PUBLIC])
def test_the_reference_has_exactly_the_public_names(package):
    assert listed("docs/reference.md", f"`{package}`") == set(import_module(package).__all__)


def test_the_reference_has_exactly_the_commands():
    assert listed("docs/reference.md", "Commands") == {f"sagrs {name}" for name in COMMANDS}


def test_the_folder_map_has_every_part_of_the_package():
    parts = {path.stem for path in Path(sagrs.__file__).parent.glob("[a-z]*")} - {"py"}
    assert parts <= listed("docs/architecture.md", "Folders and layers")


def test_the_readme_links_to_every_page():
    assert [page.name for page in PAGES if f"(docs/{page.name})" not in read("README.md")] == []


@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES], ids=lambda page: page.name)
def test_links_lead_to_headings(page):
    for target, anchor in re.findall(r"\]\(([\w/.-]*)#([^)]+)\)", read(page)):
        headings = re.findall(r"^#+ (.*)", read(page.parent / (target or page.name)), re.MULTILINE)
        assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_a_toolbox_of_stock_operators_changes_the_search_and_finds_a_minimum():
    example = runpy.run_path(str(ROOT / "examples/compose_toolbox.py"))
    usual, composed = (example["with_a_surrogate"](box) for box in (None, example["toolbox"]))
    assert usual.x.tolist() != composed.x.tolist()
    assert composed.fun < min(trial.value for trial in composed.history[:20]) / 10
    assert example["without_a_surrogate"](example["toolbox"]).best_score < 1e-3


def test_the_readme_picture_is_drawn(tmp_path):
    example = runpy.run_path(str(ROOT / "examples/draw_search.py"))
    picture = tmp_path / "search.png"
    example["draw"](picture, budget=12, seeds=2, peers={"random": ("random", "grey")})
    assert picture.read_bytes().startswith(b"\x89PNG")
