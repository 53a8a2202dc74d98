// Builds elements. A string always becomes a text node, which is what keeps stored text from being read as HTML.

const SVG = "http://www.w3.org/2000/svg";

/** `tag` may carry classes, as in "p.note". An attribute that starts with "on" is a listener. */
export function h(tag, ...rest) {
  return build((name) => document.createElement(name), tag, rest);
}

export function svg(tag, ...rest) {
  return build((name) => document.createElementNS(SVG, name), tag, rest);
}

function build(create, tag, rest) {
  const [name, ...classes] = tag.split(".");
  const element = create(name);
  element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    // The page's policy forbids the attribute `style`, but not the object.
    else if (key === "style") Object.entries(value).forEach((entry) => element.style.setProperty(...entry));
    else if (value === true) element.setAttribute(key, "");
    else if (value !== false && value != null) element.setAttribute(key, value);
  }
  element.append(...present(rest));
  return element;
}

/** Replaces the children. The focus passes to the new element with the same `data-focus`, or else to the parent. */
export function fill(parent, ...children) {
  const focused = parent.contains(document.activeElement) ? document.activeElement : null;
  parent.replaceChildren(...present(children));
  if (focused && focused !== document.activeElement) {
    const heirs = [...parent.querySelectorAll("[data-focus]")];
    const heir = heirs.find((element) => element.dataset.focus === focused.dataset.focus);
    if (!heir) parent.tabIndex = -1;
    (heir ?? parent).focus({ preventScroll: true });
  }
}

export function button(style, label, onclick, attributes = {}) {
  return h(`button${style}`, { type: "button", onclick, ...attributes }, label);
}

export function emptyState(title, text) {
  return h("div.empty", h("div.motif", h("i"), h("i"), h("i")), h("h3", title), h("p", text));
}

export function failure(error, retry) {
  return h("p.failure", { role: "alert" }, h("span", error.message), retry && button(".small", "Try again", retry));
}

function present(children) {
  return children.flat(Infinity).filter((child) => child != null && child !== false);
}
