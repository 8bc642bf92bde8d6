import { call, Feed } from "./api.js";
import { chart, DECISIONS } from "./chart.js";
import { empty, fill, h, heading, painter, select, table } from "./dom.js";
import { count } from "./format.js";
import { outcome, paired, sandboxLink, subject, verdict, when } from "./records.js";

/**
 * @typedef {object} Traffic
 * @property {import("./chart.js").Step[]} steps
 * @property {number} sandboxes
 * @property {number} in_flight
 * @property {number} held
 * @property {string[]} troubles
 */

/** @param {Traffic} traffic */
function tiles(traffic) {
  const sum = (/** @type {(typeof DECISIONS)[number]} */ kind) =>
    traffic.steps.reduce((total, step) => total + step[kind], 0);
  /** @type {[string, number, string][]} */
  const all = [
    ["Sent", sum("allowed") + sum("approved") + sum("observed"), "#/log"],
    ["Denied", sum("denied"), "#/denials"],
    ["Waiting for approval", traffic.held, "#/approvals"],
    ["Active sandboxes", traffic.sandboxes, "#/sandboxes"],
  ];
  return all.map(([name, number, href]) =>
    h("a", { class: "card tile", href }, h("span", {}, name), h("strong", {}, count(number))),
  );
}

/** @param {import("./api.js").LogRecord[]} records */
function requests(records) {
  const rows = paired(records)
    .slice(0, 40)
    .map(({ record, result }) => [
      when(record.time),
      sandboxLink(record),
      verdict(record, result),
      subject(record),
      record.credential,
      outcome(result),
    ]);
  if (rows.length === 0) return empty("No requests yet", "They show here as sandboxes make them.");
  return table(
    {
      Time: "time",
      Sandbox: "name",
      Decision: "verdict",
      Request: "",
      Credential: "short optional",
      Answer: "answer optional",
    },
    rows,
  );
}

/** @param {HTMLElement} root @returns {import("./api.js").View} */
export function overview(root) {
  const period = select("Period", { 1: "Last minute", 15: "Last 15 minutes", 60: "Last hour" });
  const paused = h("input", { type: "checkbox" });
  const [summary, plot, list] = [h("div", { class: "tiles" }), h("div"), h("div")];
  const legend = DECISIONS.map((kind) => h("span", { class: `key ${kind}` }, kind));
  fill(
    root,
    heading("Overview", "What sandboxes are sending, and what was decided.", period),
    summary,
    h(
      "section",
      { class: "card" },
      h("header", {}, h("h2", {}, "Traffic"), h("div", {}, legend)),
      plot,
    ),
    h(
      "section",
      { class: "card" },
      h("header", {}, h("h2", {}, "Live requests"), h("label", {}, paused, " Pause")),
      list,
    ),
  );
  const feed = new Feed({ type: "request,result" }, 100);
  const paint = { tiles: painter(summary, tiles), chart: painter(plot, chart) };
  const paintRequests = painter(list, requests);
  const refresh = async () => {
    /** @type {Traffic} */
    const traffic = await call("GET", `traffic?step=${period.value}`);
    paint.tiles(traffic);
    paint.chart(traffic.steps);
    if (!paused.checked) paintRequests(await feed.update());
  };
  return { refresh };
}
