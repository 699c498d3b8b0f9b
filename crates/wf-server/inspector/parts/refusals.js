// Changes to a workflow's files that the worker has refused.

import { h } from "../../widget/chat/dom.js";
import { address } from "../address.js";
import { button, dialog, listing } from "./controls.js";
import { short } from "./format.js";
import { notice } from "./states.js";

/** @param {Deployed} deployed */
export function refusal({ workflow, version, refused, refuted }) {
  if (!refused) return null;
  const [gist, ...rest] = refused.trim().split("\n");
  return notice(
    "bad",
    h("strong", "", `A change to ${workflow} was not deployed`),
    `, and version ${short(version)} runs on. `,
    rest.length > 0 && button("Show the error", () => dialog("Not deployed", listing(refused)), { look: "link" }),
    " ",
    refuted &&
      h("a", { href: address("workflow", { workflow, version: refuted, tab: "rules" }) }, "See the counterexample"),
    h("code", "gist", gist),
  );
}
