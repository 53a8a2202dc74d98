// One slot's values over valid time, newest first.

import { reviseButtons } from "./dialogs.js";
import { h } from "./dom.js";
import { day } from "./format.js";
import { sourceLinks } from "./parts.js";

export function timelineView(memory, slot) {
  // The axis keeps the order of the changes, not their distance: a value of one minute would vanish beside a year.
  const edges = slot.facts.flatMap((fact) => [fact.valid_from, fact.valid_to]).filter(Boolean);
  const times = [...new Set(edges.map(Date.parse))].sort((one, other) => one - other);
  const first = slot.facts.some((fact) => !fact.valid_from) ? 1 : 0;
  const place = (time) => (100 * (first + times.indexOf(Date.parse(time)))) / (first + times.length);

  const row = (fact) => {
    const [from, to] = [fact.valid_from ? place(fact.valid_from) : 0, fact.valid_to ? place(fact.valid_to) : 100];
    const style = { "margin-left": `${from}%`, width: `${to - from}%` };
    return h(
      "li",
      { "data-status": fact.status },
      h("b.said", fact.value),
      h("div.track", h(fact.valid_from ? "i" : "i.undated", { style })),
      h(
        "p.meta",
        h("span.status", fact.status),
        h("span", period(fact)),
        sourceLinks(memory, fact.sources),
        reviseButtons(memory, { id: fact.id, text: fact.value, kind: "fact" }),
      ),
    );
  };
  return h("ol.timeline", { "aria-label": "Timeline" }, slot.facts.toReversed().map(row));
}

function period({ valid_from: from, valid_to: to }) {
  if (from && to) return `${day(from)} to ${day(to)}`;
  return from ? `since ${day(from)}` : to ? `until ${day(to)}` : "undated";
}
