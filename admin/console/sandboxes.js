import { call, Feed, Refusal, session } from "./api.js";
import {
  badge,
  button,
  dialog,
  empty,
  facts,
  fill,
  h,
  heading,
  painter,
  select,
  table,
} from "./dom.js";
import { count, size } from "./format.js";
import { outcome, paired, sandboxLink, subject, verdict, when } from "./records.js";

/**
 * @typedef {object} Sandbox
 * @property {string} id
 * @property {string} name
 * @property {string} kind
 * @property {string} state
 * @property {string} profile
 * @property {string | null} user
 * @property {string[]} marks
 * @property {string} created
 * @property {string | null} expires
 * @property {Record<string, string>} labels
 * @property {{limit: string, of: string, amount: number, used: number}[]} [limits]
 */

/** @param {Sandbox} sandbox */
const stateOf = ({ state }) => badge(state === "active" ? "allow" : "plain", state);

/** @param {Sandbox} sandbox */
const marksOf = ({ marks }) => marks.map((mark) => badge(mark));

/** @param {Sandbox[]} all */
function list(all) {
  if (all.length === 0) return empty("No sandboxes", "Start one with exeat run, or register one.");
  return table(
    {
      Name: "",
      State: "short",
      Marks: "",
      Profile: "name",
      User: "name optional",
      Kind: "short optional",
      Since: "short optional",
    },
    all.map((sandbox) => [
      sandboxLink({ sandbox: sandbox.id, sandbox_name: sandbox.name }),
      stateOf(sandbox),
      h("div", {}, marksOf(sandbox)),
      sandbox.profile,
      sandbox.user,
      sandbox.kind,
      when(sandbox.created),
    ]),
  );
}

/** One that exeat has booted is known only to the log once it has ended. @param {import("./api.js").LogRecord[]} exits */
function ended(exits) {
  const rows = exits.map((record) => [
    sandboxLink(record),
    record.profile,
    record.reason,
    when(record.time),
  ]);
  return [
    h("header", {}, h("h2", {}, "Ended lately")),
    table({ Name: "", Profile: "name", Why: "name", Ended: "short" }, rows.reverse()),
  ];
}

/** @param {Sandbox} sandbox */
function confirmRevoking(sandbox) {
  const revoke = async () => {
    await call("POST", `sandboxes/${sandbox.id}/revoke`);
    shown.close();
  };
  const cancel = h("button", { type: "button", click: () => shown.close() }, "Cancel");
  const shown = dialog(
    `Revoke ${sandbox.name}?`,
    h("p", {}, "It loses its network for good, open streams included."),
    h("footer", {}, cancel, button("Revoke", "danger", revoke)),
  );
}

/** @param {Sandbox} sandbox */
function summary(sandbox) {
  const revoke =
    session.mayAllow &&
    sandbox.state === "active" &&
    h("button", { class: "danger", click: () => confirmRevoking(sandbox) }, "Revoke");
  const meters = (sandbox.limits ?? []).map(({ limit, of, amount, used }) => [
    limit,
    [
      h("meter", { max: amount, value: used, title: of }),
      ` ${(limit.startsWith("bytes") ? size : count)(used)} used`,
    ],
  ]);
  const known = facts({
    State: stateOf(sandbox),
    Marks: sandbox.marks.length > 0 ? marksOf(sandbox) : "none",
    Profile: sandbox.profile,
    User: sandbox.user,
    Since: when(sandbox.created),
    Expires: sandbox.expires && when(sandbox.expires),
    Labels: Object.entries(sandbox.labels).map(([name, value]) =>
      h("code", {}, `${name}=${value}`),
    ),
    ...Object.fromEntries(meters),
  });
  return [heading(sandbox.name, sandbox.id, revoke), h("section", { class: "card" }, known)];
}

/** @param {import("./api.js").LogRecord[]} records */
function timeline(records) {
  const items = paired(records).map(({ record, result }) =>
    h(
      "li",
      { class: record.mark ?? "" },
      when(record.time),
      h("div", {}, verdict(record, result)),
      subject(record),
      h("span", { class: "soft optional" }, outcome(result)),
    ),
  );
  if (items.length === 0) return empty("Nothing here", "The log has no record of this sandbox.");
  return h("ol", { class: "timeline" }, items);
}

/** @param {HTMLElement} root @param {string} id @returns {import("./api.js").View} */
function oneSandbox(root, id) {
  const [top, marks, events] = [
    h("div", { class: "stack" }),
    h("div", { class: "card" }),
    h("div"),
  ];
  const shown = select("Show", { all: "Everything", few: "All but requests" });
  fill(
    root,
    top,
    marks,
    h("section", { class: "card" }, h("header", {}, h("h2", {}, "Timeline"), shown), events),
  );
  // Apart, so that no number of requests pushes a mark out of sight.
  const feeds = [
    new Feed({ sandbox: id, type: "sandbox,approval,rule,grant,files,command" }, 300),
    new Feed({ sandbox: id, type: "request,result,denials" }, 300),
  ];
  const paintTop = painter(top, (/** @type {Sandbox | string} */ known) =>
    typeof known === "string"
      ? heading(known, "It has ended. The log still has what it did.")
      : summary(known),
  );
  const [paintMarks, paintEvents] = [painter(marks, timeline), painter(events, timeline)];
  marks.hidden = true;
  const refresh = async () => {
    /** @type {Sandbox | null} */
    const sandbox = await call("GET", `sandboxes/${encodeURIComponent(id)}`).catch((error) => {
      if (error instanceof Refusal && error.status === 404) return null;
      throw error;
    });
    for (const feed of sandbox ? feeds : []) feed.query.since = sandbox?.created ?? "";
    const [few = [], many = []] = await Promise.all(feeds.map((feed) => feed.update()));
    const marked = few.filter((record) => record.mark);
    paintTop(sandbox ?? few[0]?.sandbox_name ?? id);
    paintMarks(marked);
    marks.hidden = marked.length === 0;
    paintEvents([...few, ...(shown.value === "all" ? many : [])].sort((a, b) => a.seq - b.seq));
  };
  return { refresh };
}

/** @param {HTMLElement} root @param {string} id @returns {import("./api.js").View} */
export function sandboxes(root, id) {
  if (id) return oneSandbox(root, id);
  const [card, past] = [
    h("section", { class: "card" }),
    h("section", { class: "card", hidden: true }),
  ];
  fill(
    root,
    heading("Sandboxes", "The newest 500. With both marks, one reaches only safe outlets."),
    card,
    past,
  );
  const exits = new Feed({ type: "sandbox", text: "exited", since: "7d" }, 50);
  const [paint, paintPast] = [painter(card, list), painter(past, ended)];
  const refresh = async () => {
    /** @type {Sandbox[]} */
    const all = await call("GET", "sandboxes");
    paint(all.slice(-500).reverse());
    const gone = (await exits.update()).filter((record) => record.action === "exited");
    paintPast(gone);
    past.hidden = gone.length === 0;
  };
  return { refresh };
}
