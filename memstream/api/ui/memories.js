// The list of episodes and insights, to browse, correct and erase.

import { askToEraseAll, reviseButtons } from "./dialogs.js";
import { button, emptyState, failure, fill, h } from "./dom.js";
import { count, minute, shortId } from "./format.js";
import { badge, sourceLinks } from "./parts.js";

const STEP = 50;

export function memoriesView(memory) {
  let items = null;
  let shown = STEP;
  let readings = 0;

  const narrow = () => {
    shown = STEP;
    draw();
  };
  // It filters what is loaded. A search would count as use of its hits, and so change what is evicted.
  const filter = h("input", { type: "search", placeholder: "Filter by words or message id", oninput: narrow });
  const kinds = [h("option", { value: "" }, "All kinds"), h("option", "episode"), h("option", "insight")];
  const kind = h("select", { onchange: narrow }, kinds);
  [filter.ariaLabel, kind.ariaLabel] = ["Filter", "Kind"];
  const tally = h("span.note", { role: "status" });
  const list = h("div");
  const eraseAll = button(".small.warn", "Erase everything", () => askToEraseAll(memory));
  const reload = button(".small", "Reload", () => memory.expire());
  const element = h("div.memories", h("div.toolbar", filter, kind), h("div.toolbar", tally, reload, eraseAll), list);

  async function read() {
    const reading = ++readings;
    if (!items) fill(list, h("p.note.working", "Reading"));
    try {
      const found = await memory.items();
      if (reading !== readings) return;
      items = found;
      draw();
    } catch (error) {
      if (reading === readings) fill(list, failure(error, read));
    }
  }

  function draw() {
    if (!items) return;
    const matching = items.filter(matcher(filter.value.trim(), kind.value));
    const total = count(items.length, "memory", "memories");
    fill(tally, matching.length < items.length && `${matching.length.toLocaleString("en")} of `, total);
    if (!items.length) return fill(list, emptyState("No memories yet", "What this user says is kept here."));
    if (!matching.length) return fill(list, emptyState("Nothing matches", "The filter looks for the very words."));
    const more = () => {
      shown += STEP;
      draw();
    };
    fill(
      list,
      h("ol.items", matching.slice(0, shown).map(itemView)),
      matching.length > shown && button("", "Show more", more, { "data-focus": "more" }),
    );
  }

  function itemView(item) {
    return h(
      "li",
      h("p.said", item.text),
      h(
        "p.meta",
        badge(item.kind),
        item.said_at && h("time", { datetime: item.said_at }, minute(item.said_at)),
        item.session_id && h("span.said", { title: item.session_id }, `session ${shortId(item.session_id)}`),
        sourceLinks(memory, item.sources),
        reviseButtons(memory, item),
      ),
    );
  }

  memory.on("changed", () => (element.checkVisibility() ? read() : (items = null)));
  memory.on("source", (id) => {
    [filter.value, kind.value] = [id, ""];
    narrow();
  });
  return { element, show: () => memory.expire() };
}

function matcher(text, kind) {
  const words = folded(text).split(/\s+/);
  const hasWords = (item) => words.every((word) => folded(item.text).includes(word));
  return (item) => (!kind || item.kind === kind) && (!text || item.sources.includes(text) || hasWords(item));
}

function folded(text) {
  return text
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();
}
