// Places the nodes of a graph. Nothing is random, so a graph looks the same each time.

const ROUNDS = 150;
const EDGE = { x: 155, y: 78 }; // Labels are wide, so an edge across is longer than an edge down.
const GAP = { x: 10, y: 12 };
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

/**
 * The connected parts, largest first, each with its `nodes` and `edges`. A node comes with a `width` and a `height`,
 * and gains the `x` and `y` of its centre.
 */
export function placed(nodes, edges) {
  const neighbours = new Map(nodes.map((node) => [node.id, []]));
  for (const { source, target } of edges) {
    neighbours.get(source).push(target);
    neighbours.get(target).push(source);
  }
  const hops = new Map(nodes.map((node) => [node.id, hopsFrom(node.id, neighbours)]));
  const partOf = (id) => nodes.find((node) => hops.get(id).has(node.id));
  const parts = [...Map.groupBy(nodes, (node) => partOf(node.id))].map(([first, members]) => ({
    nodes: separate(spread(members, hops)),
    edges: edges.filter((edge) => hops.get(first.id).has(edge.source)),
  }));
  return parts.sort((one, other) => other.nodes.length - one.nodes.length);
}

function hopsFrom(start, neighbours) {
  const hops = new Map([[start, 0]]);
  for (const [id, count] of hops) {
    for (const next of neighbours.get(id)) if (!hops.has(next)) hops.set(next, count + 1);
  }
  return hops;
}

/** Stress majorization: each node moves to where its distances best match the numbers of hops. */
function spread(nodes, hops) {
  const points = nodes.map((node, at) => ({
    ...node,
    x: Math.sqrt(at) * Math.cos(at * GOLDEN_ANGLE),
    y: Math.sqrt(at) * Math.sin(at * GOLDEN_ANGLE),
  }));
  for (let round = 0; round < ROUNDS && points.length > 1; round++) {
    for (const point of points) {
      let [x, y, weights] = [0, 0, 0];
      for (const other of points) {
        if (other === point) continue;
        const wanted = hops.get(point.id).get(other.id);
        const stretch = wanted / (Math.hypot(point.x - other.x, point.y - other.y) || 1);
        x += (other.x + stretch * (point.x - other.x)) / wanted ** 2;
        y += (other.y + stretch * (point.y - other.y)) / wanted ** 2;
        weights += 1 / wanted ** 2;
      }
      [point.x, point.y] = [x / weights, y / weights];
    }
  }
  return upright(points).map((point) => ({ ...point, x: point.x * EDGE.x, y: point.y * EDGE.y }));
}

/** Turns the longest extent downwards, since a page scrolls that way. */
function upright(points) {
  const mean = (value) => points.reduce((sum, point) => sum + value(point), 0) / points.length;
  const [cx, cy] = [mean(({ x }) => x), mean(({ y }) => y)];
  const [skew, excess] = [mean(({ x, y }) => (x - cx) * (y - cy)), mean(({ x, y }) => (x - cx) ** 2 - (y - cy) ** 2)];
  const turn = Math.PI / 2 - Math.atan2(2 * skew, excess) / 2;
  const [cos, sin] = [Math.cos(turn), Math.sin(turn)];
  return points.map((point) => ({ ...point, x: point.x * cos - point.y * sin, y: point.x * sin + point.y * cos }));
}

/** From the top, moves each node down until it covers no other. */
function separate(points) {
  const done = [];
  for (const point of points.toSorted((one, other) => one.y - other.y)) {
    for (const other of done.toSorted((one, other) => one.y - other.y)) {
      const clear = { x: (point.width + other.width) / 2 + GAP.x, y: (point.height + other.height) / 2 + GAP.y };
      if (Math.abs(point.x - other.x) < clear.x && Math.abs(point.y - other.y) < clear.y) point.y = other.y + clear.y;
    }
    done.push(point);
  }
  return done;
}
