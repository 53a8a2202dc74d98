// The scene: each subject's slots. A slot lights up when it changes, and opens into its timeline.

import { button, emptyState, fill, h } from "./dom.js";
import { count } from "./format.js";
import { valuesOf } from "./slots.js";
import { timelineView } from "./timeline.js";

const EARLIER_SHOWN = 2;

export function sceneView(memory) {
  const view = h("div.scene");
  let opened = null;
  let changes = new Map();
  let used = [];

  function draw() {
    const subjects = [...Map.groupBy(memory.slots.values(), (slot) => slot.subject)];
    const isSelf = (name) => ["user", memory.api.user.toLowerCase()].includes(name.toLowerCase());
    subjects.sort(([one], [other]) => isSelf(other) - isSelf(one));
    const empty = "A slot is what holds for someone now, such as where they live. State one, and it appears here.";
    fill(view, subjects.length ? subjects.map(subjectView) : emptyState("No slots yet", empty));
  }

  function subjectView([name, slots]) {
    const initial = h("span.initial", { "aria-hidden": "true" }, [...name][0].toUpperCase());
    return h(
      "section.subject",
      h("h3", initial, h("span.said", name), h("span.note", count(slots.length, "slot"))),
      h("div.slots", slots.map(slotView)),
    );
  }

  function slotView(slot) {
    const isOpen = slot.key === opened;
    const change = changes.get(slot.key);
    const isUsed = slot.facts.some((fact) => used.includes(fact.id));
    const state = change ? (change.ended.length ? "superseded" : "new") : isUsed && "recalled";
    const [current, earlier] = [valuesOf(slot, "current"), valuesOf(slot, "superseded").reverse()];
    const more = earlier.length - EARLIER_SHOWN;
    // Beside the current value, "superseded" would seem to speak of that.
    const [isSuperseded, mark] = [state === "superseded", state && h("span.state", state)];
    const struck = earlier.slice(0, EARLIER_SHOWN).map((value) => h("del.said", value));
    const face = [
      h("span.relation", h("span.said", slot.relation), !isSuperseded && mark),
      current.length ? h("span.value.said", current.join(", ")) : h("span.value.vacant", "none now"),
      h("span.earlier", struck, more > 0 && `+${more}`, isSuperseded && mark),
    ];
    const toggle = () => {
      opened = isOpen ? null : slot.key;
      draw();
      view.querySelector(".open")?.scrollIntoView({ block: "nearest" });
    };
    return h(
      isOpen ? "div.slot.open" : "div.slot",
      { "data-state": state },
      button(".face", face, toggle, { "aria-expanded": String(isOpen), "data-focus": slot.key }),
      isOpen && timelineView(memory, slot),
    );
  }

  /** Scrolls only the panel: on a narrow screen, the page must stay at the chat. */
  function lightUp() {
    draw();
    const lit = view.querySelectorAll("[data-state]");
    lit.forEach((slot) => slot.classList.add("lit"));
    if (!lit.length) return;
    const [slot, panel] = [lit[0], view.parentElement].map((element) => element.getBoundingClientRect());
    if (slot.top < panel.top || slot.bottom > panel.bottom) view.parentElement.scrollBy(0, slot.top - panel.top - 56);
  }

  memory.on("slots", (latest) => {
    [changes, used] = [latest, []];
    lightUp();
  });
  memory.on("used", (ids) => {
    used = ids;
    if (memory.slots) lightUp();
  });
  return { element: view };
}
