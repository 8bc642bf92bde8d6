// Every node of the page is made here, and text only ever becomes a text node.

/** @typedef {Node | string | number | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | ((event: Event) => void)>} Attributes */

// Controls and direction overrides could hide a sandbox's text, or reorder what is around it.
const UNSEEN = /[^\P{C}\n\t]|[\u2028\u2029]/gu;

/** @param {string} text */
function visible(text) {
  return text.replace(UNSEEN, (c) => `\\u{${(c.codePointAt(0) ?? 0).toString(16)}}`);
}

/** @param {Element} element @param {(Child | Child[])[]} children */
export function fill(element, ...children) {
  const shown = children.flat().filter((child) => child != null && child !== false);
  element.replaceChildren(
    ...shown.map((child) => (child instanceof Node ? child : visible(String(child)))),
  );
}

/**
 * @template {Element} E
 * @param {E} element @param {Attributes} attributes @param {(Child | Child[])[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false) element.setAttribute(name, value === true ? "" : visible(`${value}`));
  }
  fill(element, ...children);
  return element;
}

/**
 * An attribute whose value is a function is a listener.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {(Child | Child[])[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {(Child | Child[])[]} children */
export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} kind @param {string} text */
export const badge = (kind, text = kind) => h("span", { class: `badge ${kind}` }, text);

/** @param {string} title @param {string} hint */
export const empty = (title, hint) =>
  h("div", { class: "empty" }, h("strong", {}, title), h("p", {}, hint));

/** @param {string} title @param {string} about @param {Child[]} tools */
export const heading = (title, about, ...tools) =>
  h(
    "header",
    { class: "heading" },
    h("div", {}, h("h1", {}, title), h("p", {}, about)),
    h("div", { class: "tools" }, tools),
  );

/**
 * @param {Record<string, string>} columns From each heading to its class.
 * @param {Child[][]} rows
 */
export function table(columns, rows) {
  const classes = Object.values(columns);
  const head = Object.entries(columns).map(([name, kind]) => h("th", { class: kind }, name));
  const body = rows.map((cells) =>
    h(
      "tr",
      {},
      cells.map((cell, i) => h("td", { class: classes[i] ?? "" }, cell)),
    ),
  );
  return h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body));
}

/** @param {Record<string, Child | Child[]>} pairs Those with no value are left out. */
export const facts = (pairs) =>
  h(
    "dl",
    { class: "facts" },
    Object.entries(pairs)
      .filter(([, value]) => (Array.isArray(value) ? value.length > 0 : value))
      .map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );

/** @param {string} label @param {Record<string, string>} choices From each value to its words. */
export const select = (label, choices) =>
  h(
    "select",
    { "aria-label": label },
    Object.entries(choices).map(([value, words]) => h("option", { value }, words)),
  );

/** @param {string} text @param {string} kind */
export function toast(text, kind = "allow") {
  const note = h("div", { class: `toast ${kind}`, role: "status" }, text);
  document.querySelector(".toast")?.remove();
  document.body.append(note);
  setTimeout(() => note.remove(), 6000);
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * It is off while its work runs, and shows a failure.
 * @param {string} label @param {string} kind @param {() => Promise<unknown>} work
 */
export function button(label, kind, work) {
  const made = h("button", { type: "button", class: kind }, label);
  made.addEventListener("click", () => {
    made.disabled = true;
    work()
      .catch((error) => toast(messageOf(error), "deny"))
      .finally(() => (made.disabled = false));
  });
  return made;
}

/** @param {string} title @param {Child[]} children */
export function dialog(title, ...children) {
  const made = h("dialog", { close: () => made.remove() }, h("h2", {}, title), children);
  document.body.append(made);
  made.showModal();
  return made;
}

/**
 * Gives a function that draws only when its data has changed, so that a selection stays.
 * @template T
 * @param {Element} element @param {(data: T) => Child | Child[]} draw
 */
export function painter(element, draw) {
  let last = "";
  return (/** @type {T} */ data) => {
    const now = JSON.stringify(data);
    if (now !== last) fill(element, draw(data));
    last = now;
  };
}
