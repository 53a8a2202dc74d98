import { button, h } from "./dom.js";

const STEPS = { ArrowLeft: -1, ArrowRight: 1 };

/** `views` maps each title to an `element`, and maybe a `show` that is called whenever its tab is chosen. */
export function tabsView(views) {
  const titles = Object.keys(views);
  const tabs = titles.map((title, at) =>
    button("", title, () => choose(title), { role: "tab", id: `tab-${at}`, "aria-controls": `panel-${at}` }),
  );
  const panels = titles.map((title, at) => {
    const attributes = { role: "tabpanel", id: `panel-${at}`, "aria-labelledby": `tab-${at}`, tabindex: 0 };
    return h("div.panel", attributes, views[title].element);
  });

  function mark(title) {
    titles.forEach((other, at) => {
      tabs[at].ariaSelected = String(other === title);
      tabs[at].tabIndex = other === title ? 0 : -1;
      panels[at].hidden = other !== title;
    });
  }

  function choose(title) {
    mark(title);
    tabs[titles.indexOf(title)].focus();
    views[title].show?.();
  }

  function onkeydown({ key, target }) {
    if (key in STEPS) choose(titles.at((tabs.indexOf(target) + STEPS[key]) % titles.length));
    else if (key === "Home" || key === "End") choose(titles.at(key === "Home" ? 0 : -1));
  }

  mark(titles[0]);
  const bar = h("div.card-head.tabs", { role: "tablist", onkeydown }, tabs);
  return { element: h("section.card", { "aria-label": "Memory" }, bar, panels), choose };
}
