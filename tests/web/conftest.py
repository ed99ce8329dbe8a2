import shutil

import pytest
from fastapi.routing import iter_route_contexts
from playwright.sync_api import sync_playwright

from icd_app.web.app import create_app
from infra.tables.accounts import Role
from tests.web.browsing import become, watched_page
from tests.web.console import make_account, make_coder, with_token

# Each window would take a second to prepare its address bar's pop-ups, which are the first two.
# Chromium heeds only the last such list, so the rest repeats Playwright's own.
_UNWANTED = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,AimEnabled,AvoidCorsURLLoaderRestartOnRedirect,"
    "AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,HttpsFirstBalancedModeAutoEnable,"
    "HttpsUpgrades,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,"
    "PreconnectToSearch,SuppressFullscreenFromUnfocusedView,ThirdPartyStoragePartitioning"
)


def pytest_collection_modifyitems(items):
    """The test of an empty installation is the first to use the stack, which spares it one of its own."""
    places = [at for at, item in enumerate(items) if "stack" in item.fixturenames]
    for at in (at for at in places if "empty" in items[at].fixturenames):
        items.insert(places[0], items.pop(at))


@pytest.fixture(scope="session")
def coder(stack):
    return make_coder()


@pytest.fixture(scope="session")
def reviewer(stack):
    return make_account()


@pytest.fixture(scope="session")
def client(reviewer):
    with with_token(reviewer) as opened:
        yield opened


@pytest.fixture(scope="session")
def admin_client(stack):
    with with_token(make_account(Role.ADMIN)) as opened:
        yield opened


@pytest.fixture(scope="session")
def routes(stack):
    found = iter_route_contexts(create_app().routes)
    return {f"{method} {route.path}" for route in found for method in route.methods or ["GET"]}


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("Chromium is not on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[f"--disable-features={_UNWANTED}"])


@pytest.fixture
def page(stack, browser):
    """Signed in as the admin."""
    with watched_page(browser, stack.console_url) as page:
        become(page, "admin")
        yield page
