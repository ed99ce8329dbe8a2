"""What the tests do in a browser."""

from contextlib import contextmanager

from playwright.sync_api import expect

from icd_service.accounts.credentials import issue
from icd_service.accounts.users import find_account
from infra.database import transaction
from infra.settings import settings
from infra.tables.accounts import CredentialKind

WAIT = 120_000

expect.set_options(timeout=30_000)


@contextmanager
def watched_page(browser, url):
    """A script's error, a breach of the security policy or a fault of the server fails the test."""
    faults = []
    with browser.new_context(base_url=url) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda message: "Security Policy" in message.text and faults.append(message.text))
        page.on("response", lambda response: response.status == 500 and faults.append(response.url))
        yield page
    assert faults == []


def become(page, name):
    """Signs in without the form, which spares the password's hashing."""
    url = settings().console_url
    with transaction() as session:
        secret = issue(session, find_account(session, name), CredentialKind.LOGIN, None)
    page.context.add_cookies([{"name": f"icdflow{url.rpartition(':')[2]}", "value": secret, "url": url}])


def click(page, name):
    page.get_by_role("button", name=name).click()


def fill(page, **fields):
    for name, value in fields.items():
        page.locator(f"main [name={name}]:visible").fill(value)


def attach(page, field, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content.encode()}
    page.locator(f"[name={field}]").set_input_files(file)


def mistake_at(page, field):
    return page.locator(f".field:has([name={field}]) .mistake")


def row_of(page, code):
    return page.locator(f'.code[data-code="{code}"]')


def states(page):
    rows = page.locator(".code:not([data-state=suggested])")
    return dict(rows.evaluate_all("rows => rows.map(row => [row.dataset.code, row.dataset.state])"))


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def move_to(page, code):
    """With the arrow keys."""
    codes = page.locator(".code").evaluate_all("rows => rows.map(row => row.dataset.code)")
    distance = codes.index(code) - codes.index(page.locator(".code.current").get_attribute("data-code"))
    press(page, *["ArrowDown" if distance > 0 else "ArrowUp"] * abs(distance))


def pick(page, key, words):
    press(page, key)
    page.keyboard.type(words)
    press(page, "Enter")
    expect(page.locator("#search")).to_be_hidden()


def tick_only(page, coder):
    for box in page.locator("[name=coders]:checked").all()[::-1]:
        box.uncheck()
    page.get_by_label(coder.name).check()


def highlighted(page):
    return "".join(page.locator("mark.current").all_text_contents())


def finish(page):
    press(page, "Control+Enter")
    page.wait_for_url("**/review?*")
