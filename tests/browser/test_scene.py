import re

from playwright.sync_api import expect

from tests.browser.steps import message_field, open_tab, press, say, slot
from tests.doubles import said

MARKUP = '<img src="x" onerror="document.title=1"><b id="planted">bold</b> &amp; <script>document.title=2</script>'


def test_a_typed_move_supersedes_the_slot_and_shows_in_its_timeline(page):
    message_field(page).press_sequentially("I live in Lisbon.\n")
    home = slot(page, "location")
    expect(home).to_have_attribute("data-state", "new")
    expect(home.locator(".value")).to_have_text("Lisbon")

    turn = say(page, "I moved from Lisbon to Porto.")
    expect(home).to_have_attribute("data-state", "superseded")
    expect(home.locator(".value")).to_have_text("Porto")
    expect(home.locator("del")).to_have_text("Lisbon")
    expect(turn.locator(".change")).to_have_text("location:Lisbon→Porto")

    home.get_by_role("button").click()
    expect(home.locator(".timeline b")).to_have_text(["Porto", "Lisbon"])
    expect(home.locator(".timeline .status")).to_have_text(["current", "superseded"])
    porto, lisbon = (bar.bounding_box() for bar in home.locator(".track i").all())
    assert abs(lisbon["x"] + lisbon["width"] - porto["x"]) < 1


def test_html_stays_text_wherever_it_is_shown(visit, memory):
    memory.add(said(MARKUP, "I live in Lisbon.", name=MARKUP), user_id="ada", session_id=MARKUP)
    page = visit()
    expect(page.locator(".subject h3 .said")).to_have_text(MARKUP)
    expect(say(page, f"My website starts with {MARKUP}").locator(".bubble")).to_contain_text(MARKUP)
    answer = say(page, f"What does my website start with, {MARKUP}?")
    expect(answer.get_by_role("group", name="Plan")).to_contain_text('<b id="planted">')
    expect(answer.locator(".hits").first).to_contain_text(MARKUP)
    answer.get_by_text("The context that a prompt would get").click()
    expect(answer.locator("pre")).to_contain_text("planted")
    slot(page, "location").get_by_role("button").click()
    expect(page.locator(".timeline").get_by_role("button", name=f"Source {MARKUP}")).to_be_visible()

    newest = open_tab(page, "Memories").get_by_role("listitem").first
    expect(newest).to_contain_text(MARKUP)
    press(newest, "Erase")
    expect(page.get_by_role("dialog")).to_contain_text(MARKUP)
    expect(page.locator("#planted, main img, dialog img, body script")).to_have_count(0)
    assert page.title() == "memstream inspector"


def test_an_answer_shows_its_plan_hits_sources_and_timings(page, memory):
    memory.add([said("m1", "I live in Porto."), said("m2", "I play the cello.")], user_id="ada")
    expect(slot(page, "location")).to_have_attribute("data-state", "new")  # Another client's write lights up too.
    say(page, "I'm allergic to peanuts.")
    answer = say(page, "where do I live")
    expect(answer.locator(".reply")).to_have_text("Porto")
    expect(slot(page, "location")).to_have_attribute("data-state", "recalled")
    expect(answer.get_by_role("group", name="Plan")).to_contain_text("user | location")
    for stage in ("plan", "embed", "search", "select"):
        expect(answer.get_by_role("group", name="Timings")).to_contain_text(re.compile(rf"{stage} [\d.]+ ms"))
    best = answer.get_by_role("group", name="Hits").get_by_role("listitem").first
    expect(best).to_contain_text("user's location: Porto")

    press(best, "Source m1")
    expect(page.locator(".items li > .said")).to_have_text(["user: I live in Porto."])
    expect(say(page, "What is my dog's name?").locator(".abstained")).to_be_visible()
    assert [hit for hit in memory.memories(user_id="ada").items if "dog" in hit.text] == []


def test_the_suggestions_lead_to_the_earlier_home(page):
    for step in range(5):
        page.locator(".suggestion button").click()
        page.keyboard.press("Enter")
        expect(page.locator(".outcome, .answer")).to_have_count(step + 1)
    expect(page.locator(".reply")).to_have_text(["Porto", "Lisbon"])
    expect(page.locator(".suggestion button")).to_have_count(0)


def test_the_chat_speaks_under_the_name_that_the_history_uses(visit, memory):
    memory.add(said("m1", "I live in Lisbon.", name="Ada"), user_id="ada")
    page = visit()
    expect(page.get_by_label("Speaking as")).to_have_value("Ada")
    say(page, "I moved to Porto.")
    assert [(fact.subject, fact.value) for fact in memory.facts(user_id="ada")] == [("Ada", "Porto")]


def test_a_date_keeps_its_day_in_every_zone(visit, memory):
    for user, zone in (("east", "Asia/Tokyo"), ("west", "America/Los_Angeles")):
        memory.add("I moved to Porto on 3 March 2021.", user_id=user, timezone=zone)
        for viewer in ("Pacific/Honolulu", "Pacific/Auckland"):
            home = slot(visit(f"/ui#user={user}", timezone_id=viewer), "location")
            home.get_by_role("button").click()
            expect(home).to_contain_text("since 3 Mar 2021")


def test_a_phone_needs_no_sideways_scrolling(visit, memory):
    memory.add(said("m" * 300, f"I live in Llan{'fair' * 14}.", name="N" * 200), user_id="ada")
    page = visit(viewport={"width": 320, "height": 640})
    say(page, f"My page is https://example.com/{'x' * 300}")
    say(page, "What is my page?")
    slot(page, "location").get_by_role("button").click()
    too_wide = "[...document.querySelectorAll('html, .card, .panel, .log')].filter(e => e.scrollWidth > e.clientWidth)"
    assert page.evaluate(f"{too_wide}.map(e => e.className)") == []
    expect(open_tab(page, "Memories").get_by_role("listitem")).to_have_count(2)
    assert page.evaluate(f"{too_wide}.map(e => e.className)") == []
