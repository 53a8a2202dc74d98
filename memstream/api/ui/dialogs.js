import { button, failure, fill, h } from "./dom.js";

/** A modal form. It stays open, with what was typed, if `submit` fails. */
function open({ title, body, action, isDangerous = false, submit }) {
  const problem = h("div");
  const confirm = h(isDangerous ? "button.danger" : "button.primary", action);
  const cancel = button("", "Cancel", () => dialog.close(), { autofocus: isDangerous });
  const onsubmit = async (event) => {
    event.preventDefault();
    if (confirm.ariaDisabled) return;
    confirm.ariaDisabled = "true";
    try {
      await submit(() => dialog.close());
    } catch (error) {
      fill(problem, failure(error));
    }
    confirm.ariaDisabled = null;
  };
  const form = h("form", { onsubmit }, h("h2", title), body, problem, h("div.actions", cancel, confirm));
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, form);
  document.body.append(dialog);
  dialog.showModal();
}

/** A modal dialog returns the focus to its opener, but a change may have removed that. */
function changing(memory, path, body, done = () => {}) {
  const [opener, panel] = [document.activeElement, document.activeElement.closest("[role=tabpanel]")];
  return async (close) => {
    const { status, reason } = await memory.change(path, body());
    if (status === "pending") throw new Error("The change is accepted and safe, but the writer has not reached it.");
    if (reason) throw new Error(`The change was not made: ${reason}.`);
    close();
    if (!opener.isConnected) panel?.focus({ preventScroll: true });
    done();
  };
}

/** The buttons that correct and erase one memory. */
export function reviseButtons(memory, { id, text, kind }) {
  const reach =
    kind === "fact"
      ? "The message that stated it stays under Memories, until you erase that too."
      : "All that was derived from it goes too.";
  const correct = () => {
    const field = h("textarea", { rows: 4, required: true, dir: "auto", "aria-label": "Corrected text" }, text);
    open({
      title: `Correct this ${kind}`,
      body: [field, h("p.note", "The old text is erased, with all that was derived from it.")],
      action: "Save",
      submit: changing(memory, "v1/update", () => ({ id, text: field.value })),
    });
  };
  const erase = () =>
    open({
      title: `Erase this ${kind}?`,
      body: [h("blockquote.said", text), h("p.note", `${reach} There is no undo.`)],
      action: "Erase",
      isDangerous: true,
      submit: changing(memory, "v1/delete", () => ({ id })),
    });
  return h(
    "span.revise",
    button(".quiet", "Correct", correct, { "data-focus": `correct ${id}` }),
    button(".quiet", "Erase", erase, { "data-focus": `erase ${id}` }),
  );
}

export function askToEraseAll(memory) {
  open({
    title: "Erase everything?",
    body: h("p", "Every memory of the user ", h("b.said", memory.api.user), " is erased. There is no undo."),
    action: "Erase everything",
    isDangerous: true,
    submit: changing(
      memory,
      "v1/forget",
      () => ({ everything: true }),
      () => memory.tell("cleared"),
    ),
  });
}

/** `use` rejects if the server does not take the key. */
export function askForKey(use) {
  const field = h("input", { type: "password", autocomplete: "off", "aria-label": "API key" });
  const command = h("code", "memstream keys create");
  open({
    title: "API key",
    body: [field, h("p.note", command, " makes one. It decides the tenant, and stays in this tab. Empty sends none.")],
    action: "Use key",
    submit: async (close) => {
      const key = field.value.trim();
      if (/[^!-~]/.test(key)) throw new Error("A key has no spaces, and only ASCII characters.");
      await use(key);
      close();
    },
  });
}
