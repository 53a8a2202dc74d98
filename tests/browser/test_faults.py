"""Keys, and what the page says when a call fails."""

from playwright.sync_api import expect

from tests.browser.steps import open_tab, press, say, slot, use_key


def test_the_page_asks_for_a_key_and_that_decides_the_tenant(visit, server):
    acme, globex = server.key("acme"), server.key("globex")
    server.post("messages", acme, messages="I live in Porto.")
    page = visit()
    problem = page.get_by_role("dialog").get_by_role("alert")
    use_key(page, "clé")
    expect(problem).to_contain_text("only ASCII")
    use_key(page, "mistyped")
    expect(problem).to_contain_text("unknown or revoked")
    use_key(page, f" {acme} ")
    expect(slot(page, "location")).to_contain_text("Porto")
    expect(page.get_by_role("alert")).to_have_count(0)
    page.reload()
    expect(slot(page, "location")).to_contain_text("Porto")
    assert (acme in page.url, page.evaluate("localStorage.length"), page.context.cookies()) == (False, 0, [])

    press(page, "API key")
    use_key(page, globex)
    expect(page.get_by_text("No slots yet")).to_be_visible()


def test_a_key_that_only_reads_is_told_what_it_lacks(visit, server):
    server.post("messages", server.key(), messages="I live in Porto.")
    page = visit()
    use_key(page, server.key(scopes=["read"]))
    expect(slot(page, "location")).to_be_visible()
    expect(say(page, "I moved to Faro.")).to_contain_text("lacks the scope `write`")
    press(open_tab(page, "Memories"), "Erase")
    press(page.get_by_role("dialog"), "Erase")
    expect(page.get_by_role("dialog")).to_contain_text("lacks the scope `erase`")


def test_a_message_whose_reply_was_lost_is_tried_again_and_stored_once(page, memory):
    def lose_reply(route):
        route.fetch()
        route.abort()

    page.route("**/v1/messages", lose_reply, times=1)
    turn = say(page, "I live in Lisbon.")
    expect(turn).to_contain_text("The server cannot be reached.")
    press(turn, "Try again")
    expect(turn).to_contain_text("Remembered")
    assert [len(fact.sources) for fact in memory.facts(user_id="ada")] == [1]


def test_an_outage_shows_until_it_ends(page):
    page.route("**/v1/*", lambda route: route.fulfill(status=502, body="<h1>Bad gateway</h1>"))
    expect(page.locator("#fault")).to_contain_text("502")
    panel = open_tab(page, "Memories")
    expect(panel.get_by_role("alert")).to_contain_text("502")
    page.unroute("**/v1/*")
    press(panel, "Try again")
    expect(panel).to_contain_text("No memories yet")
    expect(page.locator("#fault")).to_be_hidden()


def test_a_message_that_is_not_written_at_once_is_followed_up(page):
    def without_waiting(route):
        route.continue_(post_data=route.request.post_data_json | {"wait": False})

    page.route("**/v1/messages", without_waiting)
    with page.expect_request("**/v1/status"):
        turn = say(page, "I live in Lisbon.")
    expect(turn).to_contain_text("Remembered")


def test_a_message_that_is_not_kept_says_why(page):
    expect(say(page, "Thanks!").locator(".outcome")).to_contain_text("Not kept: ")


def test_the_address_works_with_a_slash_at_its_end(visit):
    expect(visit("/ui/#user=ada").get_by_label("User", exact=True)).to_have_value("ada")
