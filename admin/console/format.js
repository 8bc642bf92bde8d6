const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

/** @param {number} number */
export const count = (number) =>
  number < 10000 ? number.toLocaleString("en") : compact.format(number);

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), 3);
  const amount = bytes / 1024 ** power;
  return `${power && amount < 10 ? amount.toFixed(1) : Math.round(amount)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

/** @param {number} ms */
export function span(ms) {
  if (ms < 1000) return `${ms || "<1"} ms`;
  const seconds = Math.round(ms / 1000);
  return seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

/** In the viewer's zone, with the day unless that is today. @param {string} time */
export function clock(time) {
  const date = new Date(time);
  const ofDay = date.toLocaleTimeString("en-GB");
  if (date.toDateString() === new Date().toDateString()) return ofDay;
  return `${date.toLocaleDateString("en-GB", { day: "numeric", month: "short" })} ${ofDay.slice(0, 5)}`;
}
