import pytest
from playwright.sync_api import expect

from tests.browser.steps import message_field, open_tab, press, say, slot
from tests.doubles import said


@pytest.fixture
def moved(visit, memory):
    memory.add([said("m1", "I live in Lisbon."), said("m2", "I moved to Porto.", "2026-04-01")], user_id="ada")
    memory.add("I live in Oslo.", user_id="bob")
    page = visit()
    expect(slot(page, "location")).to_be_visible()
    return page


def homes(memory, user="ada"):
    return [fact.value for fact in memory.facts(user_id=user, history=True)]


def test_a_corrected_memory_changes_its_slot(moved, memory):
    items = open_tab(moved, "Memories").get_by_role("listitem")
    press(items.first, "Correct")
    field = moved.get_by_label("Corrected text")
    field.fill(" ")
    press(moved, "Save")
    expect(moved.get_by_role("dialog").get_by_role("alert")).to_contain_text("it is empty")
    field.fill("user: I moved to Braga.")
    press(moved, "Save")
    expect(items.first).to_contain_text("user: I moved to Braga.")
    expect(items.first.get_by_role("button", name="Correct")).to_be_focused()
    open_tab(moved, "Scene")
    expect(slot(moved, "location").locator(".value")).to_have_text("Braga")
    assert homes(memory) == ["Lisbon", "Braga"]


def test_a_value_is_corrected_and_erased_in_its_timeline(moved, memory):
    home = slot(moved, "location")
    home.get_by_role("button").click()
    press(home.get_by_role("listitem").first, "Correct")
    moved.get_by_label("Corrected text").fill("Faro")
    press(moved, "Save")
    expect(home.locator(".timeline b")).to_have_text(["Faro", "Lisbon"])
    press(home.get_by_role("listitem").first, "Erase")
    expect(moved.get_by_role("dialog")).to_contain_text("The message that stated it stays")
    press(moved.get_by_role("dialog"), "Erase")
    expect(home.locator(".value")).to_have_text("Lisbon")
    assert homes(memory) == ["Lisbon"]


def test_erasing_everything_asks_first_and_leaves_other_users(moved, memory):
    say(moved, "I keep bees.")
    panel = open_tab(moved, "Memories")
    press(panel, "Erase everything")
    moved.keyboard.press("Enter")  # The focus starts on Cancel.
    expect(moved.get_by_role("dialog")).to_have_count(0)
    assert "Porto" in homes(memory)
    press(panel, "Erase everything")
    press(moved.get_by_role("dialog"), "Erase everything")
    expect(panel).to_contain_text("No memories yet")
    expect(moved.locator("body")).not_to_contain_text("bees")
    assert (homes(memory), homes(memory, "bob")) == ([], ["Oslo"])


def test_a_long_list_grows_on_demand_and_filters_without_regard_to_accents(visit, memory):
    lockers = [said(f"m{number}", f"Parcel {number} went to locker {number * 7}.") for number in range(60)]
    memory.add([said("first", "My sister Inês lives in Braga.", "2025-01-01"), *lockers], user_id="ada")
    panel = open_tab(visit(), "Memories")
    panel.get_by_label("Kind").select_option("episode")
    expect(panel.get_by_role("listitem")).to_have_count(50)
    press(panel, "Show more")
    expect(panel.get_by_role("listitem")).to_have_count(61)
    expect(panel.get_by_role("listitem").last).to_contain_text("Inês")
    panel.get_by_label("Filter").fill("braga INES")
    expect(panel.get_by_role("listitem")).to_have_count(1)
    panel.get_by_label("Filter").fill("zebra")
    expect(panel).to_contain_text("Nothing matches")


def test_another_user_starts_afresh_and_back_returns(moved):
    say(moved, "I keep bees.")
    moved.get_by_label("User", exact=True).fill("bob")
    moved.keyboard.press("Enter")
    expect(moved.locator(".value")).to_have_text(["Oslo"])
    expect(moved.locator("body")).not_to_contain_text("bees")
    moved.go_back()
    expect(slot(moved, "location").locator(".value")).to_have_text("Porto")


def test_the_keyboard_alone_opens_a_timeline_and_erases(moved, memory):
    def type_keys(*keys):
        for key in keys:
            moved.keyboard.press(key)

    expect(message_field(moved)).to_be_focused()
    type_keys("Tab", "Tab", "Tab", "Tab", "ArrowRight")
    expect(moved.get_by_role("tab", name="Memories", selected=True)).to_be_focused()
    type_keys("Home", "Tab", "Tab", "Enter")
    expect(moved.get_by_role("button", name="location", expanded=True)).to_be_focused()
    type_keys("Tab", "Tab", "Tab", "Enter", "Escape")
    expect(moved.get_by_role("button", name="Erase", exact=True).first).to_be_focused()
    type_keys("Enter", "Tab", "Enter")
    expect(moved.get_by_role("tabpanel", name="Scene")).to_be_focused()
    assert homes(memory) == ["Lisbon"]
