// Signing in, the frame around the pages, and keeping the open one fresh.

import { call, Refusal, session } from "./api.js";
import { approvals } from "./approvals.js";
import { denials } from "./denials.js";
import { fill, h, messageOf } from "./dom.js";
import { log } from "./log.js";
import { overview } from "./overview.js";
import { rules } from "./rules.js";
import { sandboxes } from "./sandboxes.js";

const READERS = ["console", "admin", "auditor"];
const PAGES = [
  { path: "overview", title: "Overview", open: overview, roles: READERS },
  {
    path: "approvals",
    title: "Approvals",
    open: approvals,
    roles: ["console", "admin", "approver"],
  },
  { path: "denials", title: "Denials", open: denials, roles: READERS },
  { path: "sandboxes", title: "Sandboxes", open: sandboxes, roles: READERS },
  { path: "rules", title: "Added rules", open: rules, roles: [...READERS, "approver"] },
  { path: "log", title: "Audit log", open: log, roles: READERS },
];
const PAUSE_MS = 1000;

const brand = () =>
  h("div", { class: "brand" }, h("img", { src: "/console/icon.svg", alt: "" }), "exeat");

function themeButton() {
  const root = document.documentElement;
  const flip = () => {
    root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark";
    localStorage.setItem("theme", root.dataset.theme);
  };
  return h("button", { class: "small", type: "button", click: flip }, "Light / dark");
}

function followTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const apply = () => {
    const usual = system.matches ? "dark" : "light";
    document.documentElement.dataset.theme = localStorage.getItem("theme") ?? usual;
  };
  system.addEventListener("change", apply);
  apply();
}

/** @param {string} fault */
function askForToken(fault) {
  const token = h("input", { type: "password", autocomplete: "off", required: true });
  const submit = (/** @type {Event} */ event) => {
    event.preventDefault();
    session.token = token.value.trim();
    location.reload();
  };
  const form = h(
    "form",
    { class: "card sign-in", submit },
    brand(),
    h("label", {}, "API token", token),
    h("p", { class: "fault", role: "alert" }, fault),
    h("button", { class: "primary" }, "Sign in"),
  );
  fill(document.body, form);
}

// What the frame shows: how many requests wait, and why the gateway is not ready.
async function pulse() {
  if (READERS.includes(session.role)) {
    /** @type {import("./overview.js").Traffic} */
    const traffic = await call("GET", "traffic");
    return traffic;
  }
  /** @type {unknown[]} */
  const waiting = await call("GET", "approvals");
  return { held: waiting.length, troubles: [] };
}

/** @param {typeof PAGES} pages @param {string} actor */
async function run(pages, actor) {
  const held = h("span", { class: "count", hidden: true });
  const links = pages.map(({ path, title }) =>
    h("a", { href: `#/${path}` }, title, path === "approvals" && held),
  );
  const trouble = h("div", { class: "trouble", role: "alert", hidden: true });
  const content = h("div");
  const foot = h("footer", {}, h("span", { title: `Role: ${session.role}` }, actor), themeButton());
  fill(
    document.body,
    h("aside", {}, brand(), h("nav", {}, links), foot),
    h("main", {}, trouble, content),
  );

  /** @type {import("./api.js").View | undefined} */
  let view;
  let wake = () => {};
  const route = () => {
    const [, path, id = ""] = location.hash.split("/");
    const chosen = Math.max(
      pages.findIndex((page) => page.path === path),
      0,
    );
    links.forEach((link, i) => link.setAttribute("aria-current", i === chosen ? "page" : "false"));
    const root = h("div", { class: "stack" });
    fill(content, root);
    view = pages[chosen]?.open(root, id);
    wake();
  };
  addEventListener("hashchange", route);
  for (const name of ["change", "visibilitychange"]) document.addEventListener(name, () => wake());
  route();

  for (;;) {
    const rest = new Promise((resolve) => {
      wake = () => resolve(null);
      setTimeout(wake, PAUSE_MS);
    });
    let faults;
    try {
      const [state] = await Promise.all([pulse(), document.hidden || view?.refresh()]);
      fill(held, state.held);
      held.hidden = state.held === 0;
      document.title = state.held > 0 ? `(${state.held}) exeat` : "exeat";
      faults = state.troubles.map((reason) => `Not ready: ${reason}.`);
    } catch (error) {
      if (error instanceof Refusal && error.status === 401) return askForToken(error.message);
      faults = [
        error instanceof TypeError
          ? "The gateway does not answer, so this page is out of date."
          : messageOf(error),
      ];
    }
    fill(trouble, faults.join(" "));
    trouble.hidden = faults.length === 0;
    await rest;
  }
}

async function start() {
  followTheme();
  const keys = new URLSearchParams(location.hash.slice(1));
  const [token, code] = [keys.get("token"), keys.get("code")];
  if (token ?? code) history.replaceState(null, "", "/");
  try {
    /** @type {{token: string | null}} */
    const given = code ? await call("POST", "console/enter", undefined, code) : { token };
    if (given.token) session.token = given.token;
    if (!session.token) return askForToken("");
    /** @type {{actor: string, role: string}} */
    const caller = await call("GET", "caller");
    session.role = caller.role;
    const pages = PAGES.filter((page) => page.roles.includes(caller.role));
    if (pages.length === 0) return askForToken(`The console has no page for a ${caller.role}.`);
    await run(pages, caller.actor);
  } catch (error) {
    askForToken(messageOf(error));
  }
}

void start();
