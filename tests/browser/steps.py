"""What a person does on the page."""

from playwright.sync_api import expect


def message_field(page):
    return page.get_by_role("textbox", name="Message", exact=True)


def say(page, text):
    """Types a message, and returns its turn once that has a response."""
    message_field(page).fill(text)
    page.keyboard.press("Enter")
    expect(page.locator(".turn").last.locator(".outcome, .answer, .failure")).to_be_visible()
    return page.locator(".turn").nth(page.locator(".turn").count() - 1)


def slot(page, relation):
    return page.locator(".slot").filter(has=page.locator(".relation").get_by_text(relation, exact=True))


def open_tab(page, title):
    page.get_by_role("tab", name=title).click()
    return page.get_by_role("tabpanel", name=title)


def press(where, label):
    where.get_by_role("button", name=label, exact=True).click()


def use_key(page, key):
    page.get_by_role("dialog").get_by_label("API key").fill(key)
    page.keyboard.press("Enter")
