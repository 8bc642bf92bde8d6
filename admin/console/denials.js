import { offerRule } from "./allow.js";
import { call, Feed, session } from "./api.js";
import { badge, button, empty, fill, h, heading, painter, select, table } from "./dom.js";
import { count } from "./format.js";
import { place, sandboxLink, subject, verdict, when } from "./records.js";

/** @typedef {import("./api.js").LogRecord} LogRecord */
/** @typedef {{record: LogRecord, times: number, isAllowed: boolean}} Group */

/**
 * Alike records as one, the latest first.
 * @param {LogRecord[]} records @param {Set<string | null>} allowed The ids that a rule was made from.
 */
function grouped(records, allowed) {
  /** @type {Map<string, Group>} */
  const groups = new Map();
  for (const record of [...records].reverse()) {
    const key = JSON.stringify([
      record.sandbox,
      record.method,
      place(record),
      record.path,
      record.reason,
    ]);
    const group = groups.get(key) ?? { record, times: 0, isAllowed: false };
    group.times += 1;
    group.isAllowed ||= allowed.has(record.id ?? "");
    groups.set(key, group);
  }
  return [...groups.values()].slice(0, 100);
}

/** @param {Group} group */
function remedy({ record, isAllowed }) {
  if (isAllowed) return badge("allow", "allowed");
  const lacksRule = record.would_deny || (record.reason === "no_rule" && !record.rule);
  return (
    Boolean(lacksRule) && session.mayAllow && button("Allow", "small", () => offerRule(record))
  );
}

/** @param {Group[]} groups */
function list(groups) {
  if (groups.length === 0) return empty("Nothing here", "No such request is in the log.");
  const why = (/** @type {LogRecord} */ record) =>
    record.reason !== "no_rule" && h("p", { class: "why" }, record.message);
  return table(
    {
      Latest: "time",
      Sandbox: "name",
      Reason: "verdict",
      Request: "",
      Times: "number optional",
      "": "action",
    },
    groups.map((group) => [
      when(group.record.time),
      sandboxLink(group.record),
      verdict(group.record),
      h("div", {}, subject(group.record), why(group.record)),
      count(group.times),
      remedy(group),
    ]),
  );
}

/** @param {HTMLElement} root @returns {import("./api.js").View} */
export function denials(root) {
  const kind = select("Show", { deny: "Denied", observed: "Would be denied (observe mode)" });
  const card = h("section", { class: "card" });
  fill(
    root,
    heading(
      "Denials",
      "The latest, with alike ones together. One that only lacked a rule can be given one.",
      kind,
    ),
    card,
  );
  const feeds = new Map(
    ["deny", "observed"].map((decision) => [decision, new Feed({ decision }, 500)]),
  );
  const paint = painter(card, list);
  const refresh = async () => {
    const records = (await feeds.get(kind.value)?.update()) ?? [];
    /** @type {import("./rules.js").Rule[]} */
    const rules = await call("GET", "rules");
    paint(grouped(records, new Set(rules.map((rule) => rule.request))));
  };
  return { refresh };
}
