// What the page knows of one user's memory. The views share it, and hear of each other through its events.

import { changesBetween, slotsOf } from "./slots.js";

const PAGE = 10000;

/**
 * Events: `slots`, with the changes; `changed`, when the list of memories may be out of date; `cleared`;
 * `used`, with the ids of the facts behind an answer; `source`, with the id of a message to show.
 */
export class Memory {
  slots = null;
  #events = new EventTarget();
  #seen = "";
  #reading = Promise.resolve();
  #items = null;

  constructor(api) {
    this.api = api;
  }

  on(name, listener) {
    this.#events.addEventListener(name, (event) => listener(event.detail));
  }

  tell(name, detail) {
    this.#events.dispatchEvent(new CustomEvent(name, { detail }));
  }

  /** Readings take turns, so that a slow one cannot undo a later one. */
  readSlots() {
    const read = async () => {
      const { facts } = await this.api.post("v1/facts", { history: true });
      const seen = JSON.stringify(facts);
      if (seen === this.#seen) return;
      const before = this.slots;
      [this.#seen, this.slots] = [seen, slotsOf(facts)];
      if (before) this.expire();
      this.tell("slots", changesBetween(before ?? this.slots, this.slots));
    };
    return (this.#reading = this.#reading.then(read, read));
  }

  /** Every episode and insight, newest first. */
  items() {
    this.#items ??= this.#readItems().catch((error) => {
      this.#items = null;
      throw error;
    });
    return this.#items;
  }

  expire() {
    this.#items = null;
    this.tell("changed");
  }

  async change(path, body) {
    const outcome = await this.api.change(path, body);
    const seen = this.#seen;
    // The change stands whatever becomes of this reading, and the page's next one reports a fault.
    await this.readSlots().catch(() => {});
    if (seen === this.#seen) this.expire();
    return outcome;
  }

  async #readItems() {
    let [items, cursor] = [[], null];
    do {
      const page = await this.api.post("v1/memories", { cursor, limit: PAGE });
      [items, cursor] = [items.concat(page.items), page.next_cursor];
    } while (cursor);
    return items.reverse();
  }
}
