import pytest

from tests.support.browser import Tab, chromium


# Playwright keeps an event loop running in this thread, which other modules must not inherit.
@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def visit(browser):
    """Opens tabs, and fails the test if any of their consoles showed an error."""
    tabs = []

    def visit(address, *viewport, **options):
        tabs.append(Tab(browser, address, *viewport, **options))
        return tabs[-1]

    yield visit
    for tab in tabs:
        tab.page.close()
    assert [error for tab in tabs for error in tab.errors] == []
