// How records of the log are shown.

import { badge, dialog, h } from "./dom.js";
import { clock, size, span } from "./format.js";

/** @typedef {import("./api.js").LogRecord} LogRecord */

const UNSHOWN =
  /^(v|gateway|seq|time|type|prev|sandbox|sandbox_name|action|id|rule_id|config)$|sha256/;

/** @param {LogRecord} record */
export function place(record) {
  const scheme = record.scheme && record.scheme !== "https" ? `${record.scheme}://` : "";
  const usual = record.scheme === "http" ? 80 : 443;
  const port = record.port && record.port !== usual ? `:${record.port}` : "";
  return `${scheme}${record.host ?? ""}${port}`;
}

/** @param {LogRecord} record */
function everyMember(record) {
  return Object.entries(record)
    .filter(([key, value]) => !UNSHOWN.test(key) && value !== null && String(value) !== "")
    .map(([key, value]) => `${key}=${typeof value === "string" ? value : JSON.stringify(value)}`)
    .join("  ");
}

/** @param {LogRecord} record */
function words(record) {
  const soft = (/** @type {string} */ text) => h("span", { class: "soft" }, text);
  if (record.method) {
    return [h("b", {}, record.method), " ", place(record), soft(record.path ?? "")];
  }
  if (record.argv) return [soft("$ "), record.argv.join(" ")];
  if (record.action === "marked") return [soft("by "), record.cause];
  if (record.type === "sandbox") return [soft(`under the profile ${record.profile}`)];
  if (record.decision === "deny") return [place(record)];
  if (record.type === "result") return [place(record), soft(`  ${outcome(record)}`)];
  return [soft(everyMember(record))];
}

/** One line, which opens the whole record. @param {LogRecord} record */
export function subject(record) {
  const open = () => {
    const close = h("button", { click: () => shown.close() }, "Close");
    const text = h("pre", {}, JSON.stringify(record, null, 2));
    const shown = dialog(`Record ${record.seq}`, text, h("footer", {}, close));
  };
  return h("button", { class: "subject", type: "button", click: open }, words(record));
}

/** @param {LogRecord} record @param {LogRecord} [result] */
export function verdict(record, result) {
  const last = result?.decision === "deny" ? result : record;
  if (last.decision === "deny") return badge("deny", last.reason ?? "deny");
  if (record.would_deny) return badge("observed");
  if (record.approved_by) return badge("approved");
  if (record.decision === "allow") return badge("allow", "allowed");
  if (record.mark) return badge(record.mark, `marked ${record.mark}`);
  const kind = record.type === "approval" ? "approved" : "plain";
  const named = record.type === "sandbox" || record.type === "approval" ? "" : record.type;
  return badge(kind, `${named} ${record.action ?? ""}`.trim());
}

/** @param {LogRecord | undefined} result */
export function outcome(result) {
  if (!result) return "";
  const parts = [result.status, size(result.bytes_received ?? 0), span(result.duration_ms ?? 0)];
  return parts.filter(Boolean).join(" · ");
}

/** @param {{sandbox?: string | null, sandbox_name?: string | null}} owned */
export function sandboxLink({ sandbox, sandbox_name: name }) {
  if (!sandbox) return "";
  return h("a", { href: `#/sandboxes/${encodeURIComponent(sandbox)}` }, name ?? sandbox);
}

/** @param {string} time */
export const when = (time) => h("time", { datetime: time, title: time }, clock(time));

/** Newest first, with each request's result beside it. @param {LogRecord[]} records */
export function paired(records) {
  const results = new Map(records.filter((r) => r.type === "result").map((r) => [r.id, r]));
  return records
    .filter((record) => record.type !== "result")
    .map((record) => ({
      record,
      result: record.type === "request" ? results.get(record.id) : undefined,
    }))
    .reverse();
}
