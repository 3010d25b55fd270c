import pytest

from tests import reference, screenshots


@pytest.mark.parametrize("page", reference.TABLES)
def test_reference_tables_are_current(page):
    current = (reference.DOCS / page).read_text()
    assert current == reference.regenerated(page), "Run: python -m tests.reference"


@pytest.mark.parametrize("name", screenshots.SCREENSHOTS)
def test_screenshots_are_current(name):
    current = (screenshots.ROOT / "screenshots" / f"{name}.svg").read_text()
    assert current == screenshots.screenshot(name), "Run: python -m tests.screenshots"
