"""The manual leaves out no public name, and names no heading or option that does not exist."""

import re
from importlib import import_module
from pathlib import Path

import pytest

import sagrs
from sagrs.cli.main import COMMANDS, main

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


@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES], ids=lambda page: page.name)
def test_commands_are_given_only_options_that_they_have(page):
    lines = re.findall(
        rf"\bsagrs ({'|'.join(COMMANDS)}) ([^`#\n]*)", read(page).replace("\\\n", "")
    )
    for name, arguments in lines:
        command = main.get_command(None, name)
        known = {flag for option in command.params for flag in option.opts + option.secondary_opts}
        given = set(re.findall(r"(?<!\S)--[\w-]+", arguments.split(" -- ")[0]))
        assert given <= known | {"--help"}, f"sagrs {name} {arguments}"
