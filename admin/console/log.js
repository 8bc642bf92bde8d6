import { searchLog } from "./api.js";
import { button, empty, fill, h, heading, messageOf, select, table } from "./dom.js";
import { sandboxLink, subject, verdict, when } from "./records.js";

const TYPES = [
  "request",
  "result",
  "approval",
  "rule",
  "sandbox",
  "command",
  "files",
  "grant",
  "secret",
  "config",
  "body",
  "hold",
  "log",
];

/** @param {import("./api.js").LogRecord[]} records */
function list(records) {
  if (records.length === 0) return empty("No record matches", "Try fewer conditions.");
  return table(
    { Time: "time", Sandbox: "name", What: "verdict", Details: "" },
    records.map((record) => [
      when(record.time),
      sandboxLink(record),
      verdict(record),
      subject(record),
    ]),
  );
}

/** @param {HTMLElement} root @returns {import("./api.js").View} */
export function log(root) {
  const input = (/** @type {string} */ label, hint = label) =>
    h("input", { "aria-label": label, placeholder: hint, spellcheck: "false" });
  const fields = {
    text: input("Text", "Any text"),
    sandbox: input("Sandbox"),
    host: input("Host"),
    since: input("Since", "Since, such as 2h"),
    decision: select("Decision", {
      "": "Any decision",
      allow: "Allowed",
      deny: "Denied",
      observed: "Observed",
    }),
    type: select("Type", {
      "": "Any type",
      ...Object.fromEntries(TYPES.map((type) => [type, type])),
    }),
  };
  const card = h("section", { class: "card" });
  let latestSearch = 0;

  /** @param {Record<string, string>} query @param {import("./api.js").LogRecord[]} newer */
  const show = async (query, newer = []) => {
    const search = ++latestSearch;
    try {
      const page = await searchLog({ ...query, limit: 200, before: newer.at(-1)?.seq ?? "" });
      const records = [...newer, ...page.records.reverse()];
      const older =
        page.has_more &&
        h(
          "footer",
          {},
          button("Older", "", () => show(query, records)),
        );
      if (search === latestSearch) fill(card, list(records), older);
    } catch (error) {
      if (search === latestSearch) fill(card, empty("The search failed", messageOf(error)));
    }
  };
  const submit = (/** @type {Event} */ event) => {
    event.preventDefault();
    const entries = Object.entries(fields).map(([name, field]) => [name, field.value.trim()]);
    void show(Object.fromEntries(entries));
  };
  const go = h("button", { class: "primary" }, "Search");
  const form = h("form", { class: "search", submit }, Object.values(fields), go);
  fill(root, heading("Audit log", "Newest first. Choose a line for its whole record."), form, card);
  void show({});
  return { refresh: () => Promise.resolve() };
}
