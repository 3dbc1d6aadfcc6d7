import re

import pytest

from docs.generate import regenerated
from tests.support.samples import CHECKOUT
from upkeep import components
from upkeep.components.registry import KINDS

PAGES = sorted((CHECKOUT / "docs").glob("*.md"))
MANUAL = "\n".join(page.read_text() for page in PAGES)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_is_listed_and_its_tables_and_links_are_current(page):
    text = page.read_text()

    assert f"(docs/{page.name})" in (CHECKOUT / "README.md").read_text()
    assert regenerated(text) == text, "run `make docs`"
    assert [link for link in re.findall(r"\]\(([\w./-]+)[#)]", text) if not (page.parent / link).exists()] == []


def test_the_manual_covers_every_kind_and_every_export():
    assert [kind for kind in KINDS if f"<!-- fields: {kind} spec -->" not in MANUAL] == []
    assert [name for name in components.__all__ if name not in MANUAL or not getattr(components, name)] == []
