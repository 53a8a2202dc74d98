// Calls the REST routes for one user. Paths are relative, so that a proxy may put the service under a prefix.

const WAIT_SECONDS = 5;
const STATUS_TRIES = 30;

class ApiError extends Error {
  constructor(message, status) {
    super(message.charAt(0).toUpperCase() + message.slice(1));
    this.status = status;
  }
}

export class Api {
  #key;

  /** Once `signal` aborts, no call of this object ever settles, so nothing of one user shows under another. */
  constructor(user, key, signal) {
    this.user = user;
    this.signal = signal;
    this.#key = key;
  }

  get(path) {
    return this.#send(path, { method: "GET" });
  }

  post(path, body = {}) {
    return this.#send(path, { method: "POST", body: JSON.stringify({ user_id: this.user, ...body }) });
  }

  /** The reply's body, and under `timings` the milliseconds of each stage. */
  async #send(path, request) {
    let reply, result;
    try {
      reply = await fetch(path, {
        ...request,
        headers: { "Content-Type": "application/json", ...(this.#key && { Authorization: `Bearer ${this.#key}` }) },
        signal: this.signal,
      });
      result = await reply.json();
    } catch {
      if (this.signal.aborted) return new Promise(() => {});
      if (!reply) throw new ApiError("The server cannot be reached.", 0);
      throw new ApiError(`The reply, with status ${reply.status}, is not memstream's.`, reply.status);
    }
    if (!reply.ok) throw new ApiError(String(result?.detail ?? `The server answered ${reply.status}.`), reply.status);
    return { ...result, timings: timingsOf(reply.headers.get("Server-Timing") ?? "") };
  }

  /** The outcome of a change of one item. It is still `pending` only if the writer is held up. */
  async change(path, body) {
    let { user_id, messages } = await this.post(path, { ...body, timeout: WAIT_SECONDS });
    for (let tries = 0; messages[0].status === "pending" && tries < STATUS_TRIES; tries++) {
      await pause(1);
      ({ messages } = await this.post("v1/status", { receipt: { user_id, messages } }));
    }
    return messages[0];
  }
}

export function pause(seconds) {
  return new Promise((resolve) => setTimeout(resolve, seconds * 1000));
}

function timingsOf(header) {
  return Object.fromEntries([...header.matchAll(/([\w-]+);dur=([\d.]+)/g)].map(([, stage, ms]) => [stage, +ms]));
}
