// Opens one user's memory, and starts afresh when the user or the key changes.

import { Api, pause } from "./api.js";
import { chatView } from "./chat.js";
import { askForKey } from "./dialogs.js";
import { fill } from "./dom.js";
import { graphView } from "./graph.js";
import { memoriesView } from "./memories.js";
import { Memory } from "./memory.js";
import { sceneView } from "./scene.js";
import { tabsView } from "./tabs.js";

const DEFAULT_USER = "demo";
const KEY_ITEM = "memstream-key";
const WATCH_SECONDS = 3;

const [main, fault, whose, userField, keyButton] = ["main", "fault", "whose", "user", "key"].map((id) =>
  document.getElementById(id),
);
let key = withStorage((storage) => storage.getItem(KEY_ITEM));
let opening = new AbortController();

function open() {
  opening.abort();
  opening = new AbortController();
  document.querySelector("dialog")?.close();
  // The fragment never reaches a server's or a proxy's log.
  userField.value = new URLSearchParams(location.hash.slice(1)).get("user") || DEFAULT_USER;
  const memory = new Memory(new Api(userField.value, key, opening.signal));
  const tabs = tabsView({ Scene: sceneView(memory), Memories: memoriesView(memory), Knowledge: graphView(memory) });
  memory.on("source", () => tabs.choose("Memories"));
  fill(main, chatView(memory), tabs.element);
  if (matchMedia("(pointer: fine)").matches) main.querySelector("textarea").focus();
  watch(memory);
}

/** Keeps reading the slots, so that what other clients write lights up too. */
async function watch(memory) {
  do {
    try {
      await memory.readSlots();
      fault.hidden = true;
    } catch (error) {
      const needsKey = error.status === 401;
      const text = needsKey && !key ? "This server needs an API key." : error.message;
      if (fault.hidden || fault.textContent !== text) fill(fault, text);
      fault.hidden = false;
      if (needsKey) return document.querySelector("dialog") ?? askForKey(useKey);
    }
    do await pause(WATCH_SECONDS);
    while (document.hidden && !memory.api.signal.aborted);
  } while (!memory.api.signal.aborted);
}

async function useKey(candidate) {
  await new Api(DEFAULT_USER, candidate, opening.signal).post("v1/facts");
  key = candidate;
  withStorage((storage) => storage.setItem(KEY_ITEM, key));
  open();
}

/** A browser that blocks site data throws here. The key then lasts until the page is left. */
function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

whose.addEventListener("submit", (event) => {
  event.preventDefault();
  location.hash = new URLSearchParams({ user: userField.value });
});
keyButton.addEventListener("click", () => askForKey(useKey));
addEventListener("hashchange", open);
open();
