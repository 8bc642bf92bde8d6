import { call } from "./api.js";
import { badge, button, empty, facts, fill, h, heading } from "./dom.js";
import { size, span } from "./format.js";
import { sandboxLink } from "./records.js";

/**
 * @typedef {object} Approval
 * @property {string} id
 * @property {string} sandbox
 * @property {string} sandbox_name
 * @property {string | null} user
 * @property {string | null} credential
 * @property {string | null} marks
 * @property {string} method
 * @property {string} url
 * @property {string[]} rules
 * @property {string[]} acts
 * @property {string} asked
 * @property {string} expires
 * @property {number} body_bytes
 * @property {Preview} preview
 *
 * @typedef {object} Preview
 * @property {{name: string, value: string}[]} headers
 * @property {string} body
 * @property {boolean} is_cut
 * @property {boolean} opens_a_stream
 */

/** @param {Approval} approval */
function previewOf({ preview, body_bytes: bytes }) {
  const headers = preview.headers.map(({ name, value }) => `${name}: ${value}`).join("\n");
  const warn = (/** @type {string} */ text) => h("p", { class: "notice" }, text);
  return [
    headers !== "" && h("pre", { class: "soft" }, headers),
    preview.body !== "" && h("pre", {}, preview.body),
    preview.is_cut && warn(`The body has ${size(bytes)}, and not all of it is shown.`),
    preview.opens_a_stream && warn("This opens a connection. What goes through it is not shown."),
  ];
}

/** A question can be put twice about one request. @param {Approval} approval */
const keyOf = ({ id, asked }) => `${id} ${asked}`;

class Card {
  /** @param {Approval} approval */
  constructor(approval) {
    this.expires = Date.parse(approval.expires);
    this.isOpen = true;
    this.state = h("div");
    /** @param {string} verb @param {object} body @param {string} kind @param {string} words */
    const answer = (verb, body, kind, words) => async () => {
      await call("POST", `approvals/${approval.id}/${verb}`, body);
      this.close(kind, words);
    };
    const forSandbox = answer(
      "approve",
      { scope: "sandbox" },
      "allow",
      "approved for this sandbox",
    );
    this.buttons = h(
      "footer",
      {},
      button("Deny", "danger", answer("deny", {}, "deny", "denied")),
      button("Approve for this sandbox", "", forSandbox),
      button("Approve once", "primary", answer("approve", { scope: "once" }, "allow", "approved")),
    );
    const title = h("h2", { class: "mono" }, h("b", {}, approval.method), " ", approval.url);
    this.element = h(
      "article",
      { class: "card approval" },
      h("header", {}, title, this.state),
      facts({
        Sandbox: sandboxLink(approval),
        User: approval.user,
        "Held by": approval.rules.map((rule) => h("code", {}, rule)),
        Marked: approval.marks,
        "Asks for": approval.acts.join(", "),
        Credential: approval.credential,
        Body: approval.body_bytes > 0 && size(approval.body_bytes),
      }),
      previewOf(approval),
      this.buttons,
    );
  }

  tick() {
    const left = Math.max(this.expires - Date.now(), 1000);
    fill(this.state, badge("approved", `${span(left)} left`));
  }

  // It keeps its place and size, or a sandbox could move another's button under the pointer.
  /** @param {string} kind @param {string} words */
  close(kind, words) {
    this.isOpen = false;
    this.element.classList.add("closed");
    this.buttons.inert = true;
    fill(this.state, badge(kind, words));
  }
}

/** @param {HTMLElement} root @returns {import("./api.js").View} */
export function approvals(root) {
  /** @type {Map<string, Card>} */
  const cards = new Map();
  const list = h("div", { class: "stack" });
  const none = h(
    "section",
    { class: "card" },
    empty(
      "Nothing is waiting",
      "A request that an ask rule holds shows here until it is answered.",
    ),
  );
  const tidy = () => {
    for (const [id, card] of cards) {
      if (card.isOpen) continue;
      card.element.remove();
      cards.delete(id);
    }
    none.hidden = cards.size > 0;
  };
  const clear = h("button", { type: "button", click: tidy }, "Clear finished");
  const about = "Each request is held whole, so what you approve is what is sent. Silence is a no.";
  fill(root, heading("Approvals", about, clear), none, list);

  const refresh = async () => {
    /** @type {Approval[]} */
    const waiting = await call("GET", "approvals");
    for (const listed of waiting.filter((each) => !cards.has(keyOf(each)))) {
      /** @type {Approval} */
      const whole = listed.preview.is_cut
        ? await call("GET", `approvals/${listed.id}`).catch(() => listed)
        : listed;
      const card = new Card(whole);
      cards.set(keyOf(listed), card);
      list.append(card.element);
    }
    const ids = new Set(waiting.map(keyOf));
    for (const [id, card] of cards) {
      if (card.isOpen && ids.has(id)) card.tick();
      else if (card.isOpen) card.close("plain", "no longer waiting");
    }
    none.hidden = cards.size > 0;
  };
  return { refresh };
}
