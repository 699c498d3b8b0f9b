// What can be made of a session: a fork, a test, an export.

import { h } from "../../widget/chat/dom.js";
import { go } from "../address.js";
import { get, post, request } from "../api.js";
import { button, dialog, listing } from "../parts/controls.js";
import { copyButton, download } from "../parts/files.js";
import { toast } from "../parts/states.js";

/** @param {string} session @param {number} at */
export async function fork(session, at) {
  go("session", { id: (await post(["sessions", session, "fork"], { at })).session });
  toast(`Forked at turn ${at}`);
}

/** A test is made to be committed, so it is masked whatever the page shows. @param {string} session */
export async function saveAsTest(session) {
  const { script } = await get(["sessions", session, "test"], {});
  dialog(
    "This session as a test",
    h(
      "p",
      "quiet",
      "Add it to the workflow's ",
      h("code", "", ".test.txt"),
      " file, and ",
      h("code", "", "wf test"),
      " plays it with no model and no tools.",
    ),
    listing(script),
    h(
      "div",
      "actions",
      button("Download", () => download(`${session}.test.txt`, new Blob([script])), {
        icon: "download",
        look: "primary",
      }),
      copyButton(() => script),
    ),
  );
}

/** @param {string} session */
export async function exportSession(session) {
  const response = await request(["export"], {}, { method: "POST", body: JSON.stringify({ sessions: [session] }) });
  download(`${session}.jsonl`, await response.blob());
}
