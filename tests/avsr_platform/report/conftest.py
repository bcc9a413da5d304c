import pytest

from tests.support.processes import require_isolation

QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"


@pytest.fixture(scope="module")
def browser(program):
    require_isolation()
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=[*QUIET.split(), "--disable-sync"])


@pytest.fixture
def tab(browser):
    with browser.new_context(viewport={"width": 1400, "height": 900}) as context:
        context.set_default_timeout(120_000)
        yield context.new_page()


@pytest.fixture
def open_report(tab):
    """Open a report and scroll to each plot. The test fails if the page asks for anything, or complains."""
    trouble = []
    tab.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))
    tab.on("console", lambda message: trouble.append(message.text))
    tab.on("pageerror", trouble.append)
    tab.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))

    def visit(path):
        tab.goto(path.as_uri())
        for plot in tab.locator(".panels > .plot").all():
            plot.scroll_into_view_if_needed()
            plot.locator(".main-svg").first.wait_for()
        return tab

    yield visit
    assert trouble == []
