// The tenant's knowledge graph. Pointing at a node, or focusing it, spells out its edges.

import { button, emptyState, failure, fill, h, svg } from "./dom.js";
import { count } from "./format.js";
import { placed } from "./layout.js";

const NODE = { height: 28, padding: 12, fontSize: 12.5, maxCharacters: 26 };
const MARGIN = 6;
const SMALLEST_SCALE = 0.65;
const HINT = "Point at a node to read what is known of it.";
const EMPTY = "The graph holds no one's words. It shows only what several users of this tenant have said alike.";

export function graphView(memory) {
  const element = h("div.graph");
  const caption = h("p.caption.said", { role: "status" }, HINT);
  const ruler = document.createElement("canvas").getContext("2d");

  async function read() {
    if (!element.firstChild) fill(element, h("p.note.working", "Reading"));
    try {
      draw(await memory.api.get("ui/graph"));
    } catch (error) {
      fill(element, failure(error, read));
    }
  }

  function draw({ nodes, edges, truncated }) {
    if (!nodes.length) return fill(element, emptyState("No shared knowledge yet", EMPTY));
    ruler.font = `600 ${NODE.fontSize}px ${getComputedStyle(element).fontFamily}`;
    const key = (kind) => h("li", { "data-kind": kind }, kind.toLowerCase());
    const size = h(
      "span.note",
      `${count(nodes.length, "node")}, ${count(edges.length, "edge")}`,
      truncated && ", of a larger graph",
    );
    const reload = button(".small", "Reload", read, { "data-focus": "reload" });
    const drawing = h("div.drawing", placed(nodes.map(measured), edges).map(partView));
    fill(element, h("div.toolbar", size, h("ul.legend", key("Entity"), key("Concept")), reload), drawing, caption);
    const largest = drawing.firstChild.getBoundingClientRect();
    drawing.scrollTo((largest.width - drawing.clientWidth) / 2, (largest.height - drawing.clientHeight) / 2);
  }

  function measured(node) {
    const letters = [...node.label];
    const shown =
      letters.length > NODE.maxCharacters ? `${letters.slice(0, NODE.maxCharacters).join("")}…` : node.label;
    return { ...node, shown, height: NODE.height, width: ruler.measureText(shown).width + 2 * NODE.padding };
  }

  function partView({ nodes, edges }) {
    const byId = new Map(nodes.map((node) => [node.id, node]));
    const pairs = Map.groupBy(edges, (edge) => [edge.source, edge.target].sort().join());
    const lines = new Map(
      [...pairs.values()].flatMap((shared) =>
        shared.map((edge, at) => [
          edge,
          edgeView(edge.wording, byId.get(edge.source), byId.get(edge.target), at - (shared.length - 1) / 2),
        ]),
      ),
    );
    const pills = new Map(nodes.map((node) => [node.id, nodeView(node, point)]));

    function point(node) {
      const near = edges.filter((edge) => [edge.source, edge.target].includes(node?.id));
      const ends = [node?.id, ...near.flatMap((edge) => [edge.source, edge.target])];
      lines.forEach((line, edge) => line.classList.toggle("near", near.includes(edge)));
      pills.forEach((pill, id) => pill.classList.toggle("near", ends.includes(id)));
      fill(caption, node ? near.map((edge) => edge.text).join(" ") || node.label : HINT);
    }

    const [left, width] = extent(nodes, "x", "width");
    const [top, height] = extent(nodes, "y", "height");
    const style = { width: `${width}px`, "min-width": `${width * SMALLEST_SCALE}px` };
    return svg(
      "svg",
      { viewBox: `${left} ${top} ${width} ${height}`, style },
      [...lines.values()],
      [...pills.values()],
    );
  }

  return { element, show: read };
}

function nodeView(node, point) {
  const { x, y, width, height } = node;
  const [enter, leave] = [() => point(node), () => point(null)];
  const pointing = { onmouseenter: enter, onfocus: enter, onmouseleave: leave, onblur: leave };
  return svg(
    "g.node",
    { "data-kind": node.kind, tabindex: 0, role: "img", "aria-label": `${node.label}, ${node.kind}`, ...pointing },
    svg("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: node.kind === "Entity" ? height / 2 : 6 }),
    svg("text", { x, y, "font-size": NODE.fontSize }, node.shown),
  );
}

/** `row` keeps apart the labels of edges that join the same two nodes. */
function edgeView(wording, source, target, row) {
  const [from, to] = [rim(source, target), rim(target, source)];
  const degrees = (Math.atan2(to.y - from.y, to.x - from.x) * 180) / Math.PI;
  const arrow = { d: "M0 0 -7 -3.5 -7 3.5z", transform: `translate(${to.x} ${to.y}) rotate(${degrees})` };
  return svg(
    "g.edge",
    svg("line", { x1: from.x, y1: from.y, x2: to.x, y2: to.y }),
    svg("path", arrow),
    svg("text", { x: (from.x + to.x) / 2, y: (from.y + to.y) / 2, dy: `${1.3 * row}em` }, wording),
  );
}

/** Where the line towards `other` leaves the node's box. */
function rim(node, other) {
  const [dx, dy] = [other.x - node.x, other.y - node.y];
  const share = Math.min(1, (node.width / 2 + 2) / Math.abs(dx), (node.height / 2 + 2) / Math.abs(dy));
  return { x: node.x + dx * share, y: node.y + dy * share };
}

function extent(nodes, axis, size) {
  const start = Math.min(...nodes.map((node) => node[axis] - node[size] / 2)) - MARGIN;
  return [start, Math.max(...nodes.map((node) => node[axis] + node[size] / 2)) + MARGIN - start];
}
