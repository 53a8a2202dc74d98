"""Calls that move every metric of the dashboards."""

from contextlib import suppress

from memstream import Client, MemstreamError

LIMITS = {"tenant_metrics": "true", "tenant_limits": '{"trial": {"messages_per_day": 0}}', "planner_timeout": "60"}
PLAN = {"queries": [], "names": ["Nobody"], "time": None, "k": 10}


def chat(url, keys, number):
    """One round of what a platform does, with a call that is refused and one that is past a quota."""
    with Client(url, api_key=keys["acme"], retries=0) as memory:
        user = f"user-{number}"
        memory.add(["I moved from Lisbon to Porto.", "I keep bees, and a bee is an insect."], user_id=user)
        memory.context("Where do I live?", user_id=user)
        memory.ask("What do I keep?", user_id=user)
        memory.flush(user_id=user)
        memory.forget(user_id=user, everything=True)
        with suppress(MemstreamError):
            memory.get("none", user_id=user)
    with Client(url, api_key=keys["trial"], retries=0) as memory, suppress(MemstreamError):
        memory.add("I keep goats.", user_id="bob")
