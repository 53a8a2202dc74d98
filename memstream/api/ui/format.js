const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium" });
const MINUTE = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
const WALL_DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });

/** A bare date is a midnight at the speaker's offset, which is another day in zones west of it. */
export function day(time) {
  return time.includes("T00:00:00") ? WALL_DAY.format(new Date(time.slice(0, 10))) : DAY.format(new Date(time));
}

export function minute(time) {
  return MINUTE.format(new Date(time));
}

export function count(number, one, many = `${one}s`) {
  return `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
}

export function milliseconds(number) {
  return `${number.toFixed(number < 100 ? 1 : 0)} ms`;
}

export function shortId(id) {
  return id.length > 14 ? `${id.slice(0, 10)}…` : id;
}
