// The chat: a statement is remembered, and a question is answered. The transcript lives only in this page.

import { answerView } from "./answer.js";
import { button, emptyState, failure, fill, h } from "./dom.js";
import { changesBetween } from "./slots.js";

const TOUR = [
  "I live in Lisbon.",
  "I work at Tejo Freight, and I'm allergic to peanuts.",
  "I moved to Porto last week.",
  "Where do I live?",
  "Where did I live before?",
];
const RECENT_TURNS = 4;
const HELPING_VERB = "(do|does|did|am|is|are|was|were|have|has)";
const QUESTION_WORD = "(who|what|where|when|why|which|how)";
const UNMARKED_QUESTION = new RegExp(`^(${QUESTION_WORD}('s| ${HELPING_VERB})|${HELPING_VERB} (i|my|we)) [^.!]*$`, "i");
const OUTCOMES = { stored: "Remembered", pending: "Accepted, and waiting for the writer", skipped: "Not kept" };

export function chatView(memory) {
  const session_id = newId();
  const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  let recent = [];
  let tour = [];
  let sending = Promise.resolve();

  const log = h("div.log", { role: "log", "aria-label": "Conversation", tabindex: 0 });
  const suggestion = h("div.suggestion");
  const field = h("textarea", {
    rows: 1,
    dir: "auto",
    placeholder: "Tell it something, or ask a question",
    "aria-label": "Message",
    oninput: chooseAction,
    onkeydown: (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      send(isQuestion(field.value) ? ask : remember);
    },
  });
  const speaker = h("input", { placeholder: "user", maxlength: 512, autocomplete: "off" });
  const rememberButton = button("", "Remember", () => send(remember));
  const askButton = button("", "Ask", () => send(ask));

  /** Enter does what the filled button does. */
  function chooseAction() {
    askButton.classList.toggle("primary", isQuestion(field.value));
    rememberButton.classList.toggle("primary", !isQuestion(field.value));
  }

  function send(action) {
    const content = field.value.trim();
    field.focus();
    if (!content) return;
    field.value = "";
    chooseAction();
    const message = { id: newId(), role: "user", content, name: speaker.value.trim() };
    const response = h("div.response");
    const turn = h("div.turn", h("p.bubble.said", content), response);
    const attempt = () => {
      fill(response, h("p.note.working", action === ask ? "Searching" : "Writing"));
      // One at a time, so that a question sees the statements that were typed before it.
      sending = sending
        .then(() => action(message))
        .catch((error) => failure(error, attempt))
        .then((view) => {
          fill(response, view);
          log.scrollTo({ top: turn.offsetTop - 16 });
        });
    };
    log.querySelector(".empty")?.remove();
    log.querySelectorAll(".trace").forEach((trace) => (trace.open = false));
    log.append(turn);
    attempt();
    log.scrollTo({ top: log.scrollHeight });
    suggest(tour[0] === content ? tour.slice(1) : []);
  }

  /** A second try carries the same id, so it cannot be stored twice. */
  async function remember(message) {
    const before = memory.slots;
    const { status, reason } = await memory.change("v1/messages", { messages: [message], session_id, timezone });
    recent = [...recent, message].slice(-RECENT_TURNS);
    const changes = before ? [...changesBetween(before, memory.slots).values()] : [];
    const outcome = [OUTCOMES[status] ?? status, reason].filter(Boolean).join(": ");
    return h("p.outcome", { "data-status": status }, h("span.note", outcome), changes.map(changeChip));
  }

  async function ask({ content }) {
    const answer = await memory.api.post("v1/ask", { question: content, recent, timezone });
    memory.tell("used", answer.abstained ? [] : answer.hits.map((hit) => hit.id));
    return answerView(memory, answer, { query: content, recent, timezone });
  }

  /** A suggestion only fills the field, because what is sent goes into a real user's memory. */
  function suggest(steps) {
    tour = steps;
    const take = () => {
      field.value = tour[0];
      chooseAction();
      field.focus();
    };
    fill(suggestion, tour.length > 0 && [h("span.note", "Try"), button(".small", tour[0], take)]);
  }

  function reset(steps) {
    recent = [];
    fill(log, emptyState("See what it remembers", "Say something about yourself, change it, and then ask about it."));
    suggest(steps);
  }

  let isFirstReading = true;
  memory.on("slots", () => {
    if (!isFirstReading) return;
    isFirstReading = false;
    // An imported history names its speaker, and "I" must mean the same subject to supersede its values.
    const subjects = [...memory.slots.values()].map((slot) => slot.subject);
    speaker.value ||= subjects.find((name) => name.toLowerCase() === memory.api.user.toLowerCase()) ?? "";
    if (!subjects.length && log.querySelector(".empty")) suggest(TOUR);
  });
  memory.on("cleared", () => reset(TOUR));
  reset([]);
  chooseAction();

  const controls = h("div.controls", h("label", "Speaking as", speaker), rememberButton, askButton);
  return h(
    "section.card.chat",
    { "aria-label": "Chat" },
    h("h2.card-head", "Chat"),
    log,
    suggestion,
    h("div.composer", field, controls),
  );
}

function changeChip({ slot, born, ended }) {
  return h(
    ended.length ? "span.change.superseded" : "span.change.born",
    h("span.said", `${slot.relation}:`),
    ended.length > 0 && h("del.said", ended.join(", ")),
    ended.length > 0 && born.length > 0 && "→",
    born.length > 0 && h("b.said", born.join(", ")),
  );
}

function isQuestion(text) {
  return /[?？؟]$/.test(text.trim()) || UNMARKED_QUESTION.test(text.trim());
}

/** `crypto.randomUUID` exists only on HTTPS and loopback. */
function newId() {
  const bytes = [...crypto.getRandomValues(new Uint8Array(5))];
  return `ui-${bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("")}`;
}
