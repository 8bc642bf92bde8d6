import { call, session } from "./api.js";
import { badge, button, empty, fill, h, heading, painter, table, toast } from "./dom.js";
import { sandboxLink, when } from "./records.js";

/**
 * @typedef {object} Rule
 * @property {string} id
 * @property {string} kind
 * @property {string} rule
 * @property {string} profile
 * @property {string | null} sandbox
 * @property {string | null} sandbox_name
 * @property {string | null} expires
 * @property {string | null} request
 * @property {string} actor
 */

/** @param {Rule[]} all */
function list(all) {
  if (all.length === 0)
    return empty("No added rules", "Allow a denied request, and its rule shows here.");
  const remove = (/** @type {Rule} */ rule) => async () => {
    await call("DELETE", `rules/${rule.id}`);
    toast(`Removed ${rule.rule}`);
  };
  return table(
    {
      Kind: "short",
      Rule: "mono",
      For: "name",
      "Added by": "name optional",
      Expires: "short optional",
      "": "action",
    },
    all.map((rule) => [
      rule.kind === "allow" ? badge("allow") : badge("approved"),
      rule.rule,
      rule.sandbox ? sandboxLink(rule) : `profile ${rule.profile}`,
      rule.actor,
      rule.expires ? when(rule.expires) : "never",
      session.mayAllow && button("Remove", "small", remove(rule)),
    ]),
  );
}

/** @param {HTMLElement} root @returns {import("./api.js").View} */
export function rules(root) {
  const card = h("section", { class: "card" });
  const about = "Rules that are not in the config, and approvals that hold for a sandbox.";
  fill(root, heading("Added rules", about), card);
  const paint = painter(card, list);
  return { refresh: async () => paint(await call("GET", "rules")) };
}
