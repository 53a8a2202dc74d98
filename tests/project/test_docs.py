import re
from pathlib import Path
from typing import get_args

import pytest

from memstream import Settings
from memstream.cli.main import COMMANDS
from memstream.models.settings import ModelRole

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def headings(page):
    titles = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, heading = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (heading and heading not in headings(target)):
            broken.append(link)
    assert not broken


def test_the_readme_lists_every_page():
    assert not [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in prose(PAGES[0])]


def test_the_readme_example_prints_what_it_shows(tmp_path, monkeypatch, capsys):
    code, shown = re.search(r"```python\n(.*?)```\s+```text\n(.*?)```", PAGES[0].read_text("utf-8"), re.DOTALL).groups()
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert capsys.readouterr().out == shown


def test_the_settings_page_has_every_setting_and_no_other():
    listed = re.findall(r"^\| `(\w+)` \|", prose(ROOT / "docs" / "settings.md"), re.MULTILINE)
    assert {name.replace("ROLE", role) for name in listed for role in get_args(ModelRole)} == set(Settings.model_fields)


def test_the_command_line_page_has_every_command():
    page = prose(ROOT / "docs" / "cli.md")
    assert not [name for name in COMMANDS if not re.search(rf"^\|.*`{name}[ `]", page, re.MULTILINE)]
