// The dialog that turns a denial into a rule.

import { call } from "./api.js";
import { button, dialog, fill, h, messageOf, select, toast } from "./dom.js";

/** @typedef {{rule: string, notes: string[]}} Proposal */

/** @param {import("./api.js").LogRecord} record */
export async function offerRule(record) {
  /** @type {Proposal} */
  const proposal = await call("POST", "rules", { from: record.id, dry_run: true });
  const rule = h("input", { class: "mono", spellcheck: "false" });
  rule.value = proposal.rule;
  const scope = select("For", {
    profile: `Every sandbox of the profile ${record.profile}`,
    sandbox: `Only ${record.sandbox_name}`,
  });
  const time = select("Lasts", {
    "7d": "7 days",
    "1d": "1 day",
    "1h": "1 hour",
    "": "Until it is removed",
  });
  const credential = h("input", { placeholder: "None" });
  const fault = h("p", { class: "fault", role: "alert" });

  const add = async () => {
    try {
      await call("POST", "rules", {
        from: record.id,
        rule: rule.value,
        sandbox: scope.value === "sandbox" ? record.sandbox : undefined,
        ttl: time.value || undefined,
        credential: credential.value.trim() || undefined,
      });
    } catch (error) {
      return fill(fault, messageOf(error));
    }
    shown.close();
    toast(`Allowed ${rule.value}`);
  };
  const shown = dialog(
    "Allow this request",
    h("p", { class: "soft" }, "The rule is live at once. Your config file stays as it is."),
    h("label", {}, "Rule", rule),
    h("div", { class: "pair" }, h("label", {}, "For", scope), h("label", {}, "Lasts", time)),
    h("label", {}, "Credential to send", credential),
    ...proposal.notes.map((note) => h("p", { class: "notice" }, note)),
    fault,
    h(
      "footer",
      {},
      h("button", { type: "button", click: () => shown.close() }, "Cancel"),
      button("Add rule", "primary", add),
    ),
  );
}
