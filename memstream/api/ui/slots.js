// Groups facts into slots, and tells what changed between two readings.

/** By key. Each slot's facts stay in the server's order, which is that of valid time. */
export function slotsOf(facts) {
  const slots = new Map();
  for (const fact of facts) {
    const key = JSON.stringify([fact.subject, fact.relation]);
    if (!slots.has(key)) slots.set(key, { key, subject: fact.subject, relation: fact.relation, facts: [] });
    slots.get(key).facts.push(fact);
  }
  return slots;
}

export function valuesOf(slot, status) {
  return (slot?.facts ?? []).filter((fact) => fact.status === status).map((fact) => fact.value);
}

/** For each slot that gained something, the values that were `born` and those that `ended`. */
export function changesBetween(before, after) {
  const changes = new Map();
  for (const [key, slot] of after) {
    const [born, ended] = ["current", "superseded"].map((status) =>
      without(valuesOf(slot, status), valuesOf(before.get(key), status)),
    );
    if (born.length || ended.length) changes.set(key, { slot, born, ended });
  }
  return changes;
}

/** Counts repeats, since a value can be superseded more than once. */
function without(values, known) {
  const left = [...values];
  for (const value of known) {
    if (left.includes(value)) left.splice(left.indexOf(value), 1);
  }
  return left;
}
