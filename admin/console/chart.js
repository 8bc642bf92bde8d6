// Requests over time, stacked by decision.

import { h, svg } from "./dom.js";
import { clock, count } from "./format.js";

export const DECISIONS = /** @type {const} */ (["allowed", "approved", "observed", "denied"]);

/** @typedef {{start: string} & Record<(typeof DECISIONS)[number], number>} Step */

const HEIGHT = 100;

/** The next of 2, 4, 6, 8, 10, 20 and so on, so that its half is whole. @param {number} most */
function roundUp(most) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(most, 1)));
  return 2 * unit * Math.ceil(Math.max(most, 1) / (2 * unit));
}

/** @param {Step} step @param {number} index @param {number} top */
function bar(step, index, top) {
  let y = HEIGHT;
  const pieces = DECISIONS.filter((kind) => step[kind] > 0).map((kind) => {
    // One denial among thousands must still show.
    const height = Math.max((HEIGHT * step[kind]) / top, 1.5);
    y -= height;
    return svg("rect", { class: kind, x: index + 0.14, width: 0.72, y, height });
  });
  const counts = DECISIONS.map((kind) => `${count(step[kind])} ${kind}`).join(", ");
  return svg(
    "g",
    {},
    svg("title", {}, `${clock(step.start)}: ${counts}`),
    svg("rect", { class: "column", x: index, width: 1, y: 0, height: HEIGHT }),
    pieces,
  );
}

/** @param {Step[]} steps */
export function chart(steps) {
  const sums = steps.map((step) => DECISIONS.reduce((sum, kind) => sum + step[kind], 0));
  const top = roundUp(Math.max(...sums));
  const bars = svg(
    "svg",
    {
      viewBox: `0 0 ${steps.length} ${HEIGHT}`,
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": "Requests by decision",
    },
    steps.map((step, index) => bar(step, index, top)),
  );
  const labels = (/** @type {string[]} */ texts) => texts.map((text) => h("span", {}, text));
  const times = steps.filter((_, i) => i % 15 === 0).map((step) => clock(step.start));
  return h(
    "div",
    { class: "chart" },
    h("div", { class: "scale" }, labels([top, top / 2, 0].map(count))),
    h("div", { class: "plot" }, bars),
    h("div", { class: "times" }, labels([...times, "now"])),
  );
}
