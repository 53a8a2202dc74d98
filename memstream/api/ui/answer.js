// An answer, with how it was found: stage timings, the plan, the hits and their sources.

import { failure, fill, h } from "./dom.js";
import { count, day, milliseconds } from "./format.js";
import { badge, sourceLinks } from "./parts.js";

const FIRST_HITS = 3;
const STAGE_COLOURS = 8;

/** `query` is what was asked, as the arguments of `context`. */
export function answerView(memory, answer, query) {
  const { total, ...stages } = answer.timings;
  const summary = [count(answer.hits.length, "hit"), total !== undefined && milliseconds(total)].filter(Boolean);
  return h(
    answer.abstained ? "div.answer.abstained" : "div.answer",
    h("p.reply.said", answer.text),
    answer.degraded && h("p.warning", "A part of the service was down, so a simpler one answered."),
    h(
      "details.trace",
      { open: true },
      h("summary", "How it was found", h("span.note", summary.join(" · "))),
      total !== undefined && part("Timings", timings(stages)),
      part("Plan", plan(answer.plan)),
      answer.hits.length > 0 && part(answer.abstained ? "Nearest" : "Hits", hits(memory, answer.hits)),
      promptContext(memory, query),
    ),
  );
}

function part(title, content) {
  return h("div.part", { role: "group", "aria-label": title }, h("h3", title), h("div", content));
}

function timings(stages) {
  const entries = Object.entries(stages);
  const sum = entries.reduce((total, [, ms]) => total + ms, 0) || 1;
  const colour = (at) => ({ "--colour": `var(--series-${at % STAGE_COLOURS})` });
  const slice = ([, ms], at) => h("i", { style: { ...colour(at), "flex-grow": (100 * ms) / sum } });
  const label = ([stage, ms], at) => h("li", { style: colour(at) }, `${stage} `, h("b", milliseconds(ms)));
  return [h("div.stages", entries.map(slice)), h("ul.legend", entries.map(label))];
}

function plan({ queries, top_k, persons, entities, since, until }) {
  const favoured = [...persons, ...entities, since && `from ${day(since)}`, until && `before ${day(until)}`];
  const names = favoured.filter(Boolean).join(", ");
  const row = ({ route, text, quota }) => h("li", badge(route), h("span.said", text), h("span.note", `≤ ${quota}`));
  return [
    h("ul.queries", queries.map(row)),
    h("p.note", `At most ${count(top_k, "hit")}`, names && `, favouring ${names}`),
  ];
}

function hits(memory, all) {
  const row = (hit) =>
    h(
      "li",
      h("p.said", hit.text),
      h("p.meta", badge(hit.kind), h("span", `score ${hit.score.toFixed(2)}`), sourceLinks(memory, hit.sources)),
    );
  const rest = all.slice(FIRST_HITS);
  return [
    h("ol.hits", all.slice(0, FIRST_HITS).map(row)),
    rest.length > 0 && h("details.more", h("summary", `${rest.length} more`), h("ol.hits", rest.map(row))),
  ];
}

/** Read only when it is opened, since every query counts as use of its hits. */
function promptContext(memory, query) {
  const body = h("div");
  const read = async () => {
    try {
      const { text, tokens } = await memory.api.post("v1/context", query);
      fill(body, h("pre.said", text || "(empty)"), h("p.note", count(tokens, "token")));
    } catch (error) {
      fill(body, failure(error, read));
    }
  };
  const ontoggle = (event) => event.target.open && read();
  return h("details.more.context", { ontoggle }, h("summary", "The context that a prompt would get"), body);
}
