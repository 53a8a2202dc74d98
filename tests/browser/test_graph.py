from itertools import combinations

from playwright.sync_api import expect

from tests.browser.steps import open_tab, press, say

KNOWN = ["Gazpacho is a soup.", "Gazpacho contains tomatoes.", "Borscht is a soup.", "A cello is an instrument."]


def test_the_graph_is_drawn_once_enough_users_say_the_same(page, memory):
    panel = open_tab(page, "Knowledge")
    expect(panel).to_contain_text("No shared knowledge yet")
    for user in range(5):
        memory.add(KNOWN, user_id=f"user-{user}")
    memory.flush()
    open_tab(page, "Knowledge")
    expect(panel.locator(".node")).to_have_count(6)
    assert sorted(panel.locator(".edge").all_text_contents()) == ["contains", "is a", "is a", "is a"]

    panel.get_by_role("img", name="gazpacho").focus()
    expect(panel.get_by_role("status")).to_contain_text("Gazpacho is a soup.")
    expect(panel.locator(".node.near")).to_have_count(3)
    expect(say(page, "What is gazpacho?").get_by_role("group", name="Hits")).to_contain_text("knowledge")

    memory.forget(user_id="user-0", everything=True)
    memory.flush()
    press(panel, "Reload")
    expect(panel).to_contain_text("No shared knowledge yet")


def test_in_a_crowded_graph_no_node_covers_another_and_labels_stay_text(page):
    nodes = [{"id": str(at), "label": f"<b>{'long ' * (at % 7)}{at}</b>", "kind": "Concept"} for at in range(100)]
    pairs = [(at, at % 3) for at in range(1, 100)] + [(5, 2), (2, 5), (7, 7)]
    edges = [{"source": str(one), "target": str(other), "wording": "is", "text": "<i>"} for one, other in pairs]
    page.route("**/ui/graph", lambda route: route.fulfill(json={"nodes": nodes, "edges": edges, "truncated": True}))
    panel = open_tab(page, "Knowledge")
    expect(panel).to_contain_text("100 nodes, 102 edges, of a larger graph")
    expect(panel.get_by_text("<b>0</b>", exact=True)).to_be_attached()
    boxes = panel.locator(".node rect").evaluate_all("all => all.map(rect => rect.getBoundingClientRect().toJSON())")
    assert all(box["width"] > 20 for box in boxes)
    assert not [
        (one, other)
        for one, other in combinations(boxes, 2)
        if max(one["left"], other["left"]) < min(one["right"], other["right"])
        and max(one["top"], other["top"]) < min(one["bottom"], other["bottom"])
    ]
