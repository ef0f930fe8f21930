"""The manual's links lead somewhere."""

import pytest

from tests.manual.pages import PAGES, ROOT, read_anchors, read_links


def arrives(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    if not target.exists():
        return False
    return not anchor or anchor in read_anchors(target)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_to_files_and_headings_arrive(page):
    local_links = [link for link in read_links(page) if "://" not in link]
    assert [link for link in local_links if not arrives(link, page)] == []


def test_the_readme_links_to_every_page():
    readme, *pages = PAGES
    linked = {ROOT / link for link in read_links(readme)}
    assert [page.name for page in pages if page not in linked] == []
