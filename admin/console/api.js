// Calls to the gateway. The token is kept for this tab alone, and in no cookie.

/**
 * @typedef {object} LogRecord Those members that the console shows by name.
 * @property {number} seq
 * @property {string} time
 * @property {string} type
 * @property {string} [id]
 * @property {string} [action]
 * @property {string | null} [sandbox]
 * @property {string | null} [sandbox_name]
 * @property {string} [profile]
 * @property {string | null} [method]
 * @property {string | null} [scheme]
 * @property {string | null} [host]
 * @property {number | null} [port]
 * @property {string | null} [path]
 * @property {string} [decision]
 * @property {string | null} [reason]
 * @property {string} [message]
 * @property {string | null} [rule]
 * @property {string | null} [credential]
 * @property {string} [would_deny]
 * @property {string} [approved_by]
 * @property {number | null} [status]
 * @property {number} [duration_ms]
 * @property {number} [bytes_received]
 * @property {string} [mark]
 * @property {string} [cause]
 * @property {string[]} [argv]
 */
/** @typedef {{records: LogRecord[], last_seq: number, has_more: boolean}} Page */
/** @typedef {{refresh: () => Promise<void>}} View */

export const session = {
  role: "",
  get token() {
    return sessionStorage.getItem("token") ?? "";
  },
  set token(value) {
    sessionStorage.setItem("token", value);
  },
  get mayAllow() {
    return this.role === "console" || this.role === "admin";
  },
};

export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * @template T
 * @param {string} method @param {string} path @param {object} [body]
 * @returns {Promise<T>}
 */
export async function call(method, path, body, token = session.token) {
  const answer = await fetch(`/v1/${path}`, {
    method,
    headers: { Authorization: `Bearer ${token}` },
    body: body ? JSON.stringify(body) : null,
  });
  const parsed = await answer.json();
  if (!answer.ok) throw new Refusal(answer.status, parsed.error.message);
  return parsed;
}

/** @param {Record<string, string | number>} query @returns {Promise<Page>} */
export function searchLog(query) {
  const given = Object.entries(query).filter(([, value]) => value !== "");
  return call("GET", `log?${new URLSearchParams(given.map(([k, v]) => [k, String(v)]))}`);
}

// The newest records of one search. Each update asks only for what is new.
export class Feed {
  /** @type {LogRecord[]} */
  records = [];
  #after = 0;

  /** @param {Record<string, string>} query @param {number} limit */
  constructor(query, limit) {
    this.query = query;
    this.limit = limit;
  }

  async update() {
    const page = await searchLog({ ...this.query, limit: this.limit, after: this.#after });
    const fresh = page.records.filter((record) => record.seq > this.#after);
    this.records = [...this.records, ...fresh].slice(-this.limit);
    this.#after = Math.max(this.#after, page.last_seq);
    return this.records;
  }
}
