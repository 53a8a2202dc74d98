// The small pieces that several views show.

import { button, h } from "./dom.js";
import { shortId } from "./format.js";

const MAX_SOURCES = 4;

export function badge(kind) {
  return h("span.badge", { "data-kind": kind }, kind);
}

/** Each opens the memories of its message. */
export function sourceLinks(memory, sources) {
  const link = (id) =>
    button(".source", shortId(id), () => memory.tell("source", id), {
      title: `Show the memories of message ${id}`,
      "aria-label": `Source ${id}`,
    });
  const more = sources.length - MAX_SOURCES;
  return h("span.sources", sources.slice(0, MAX_SOURCES).map(link), more > 0 && `+${more}`);
}
