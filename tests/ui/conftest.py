import shutil

import pytest
from driving import Server


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("sessions")) as server:
        yield server


@pytest.fixture
def address(shared_server):
    shutil.rmtree(shared_server.sessions, ignore_errors=True)
    return shared_server.address


@pytest.fixture(scope="session")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=40_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """It opens an address in a new tab. No page may throw, or ask anything of another host."""
    context, faults = browser.new_context(viewport={"width": 1100, "height": 640}), []
    context.on("weberror", lambda fault: faults.append(fault.error))
    ours = ("http://127.0.0.1:", "data:", "blob:")
    context.on("request", lambda request: request.url.startswith(ours) or faults.append(request))

    def opened(address):
        (page := context.new_page()).goto(address)
        page.locator("[data-tab]:visible").wait_for()
        return page

    yield opened
    context.close()
    assert not faults


@pytest.fixture
def page(visit, address):
    return visit(address)
