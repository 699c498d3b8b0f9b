import { h } from "../../widget/chat/dom.js";
import { token } from "../api.js";
import { notice } from "../parts/states.js";

/** @param {string | undefined} problem @param {() => unknown} start */
export function signInView(problem, start) {
  // Nothing else could be sent in a header.
  const input = h("input", {
    type: "password",
    required: true,
    autocomplete: "off",
    pattern: "[ -~]+",
    title: "A token is ASCII text",
  });
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    token.keep(input.value.trim(), sessionStorage);
    start();
  };
  document.title = "Sign in · wf";
  return h(
    "main",
    "sign-in",
    h(
      "form",
      { class: "card", onsubmit },
      h("img", { src: "inspector/icon.svg", alt: "" }),
      h("h1", "", "Sign in to the inspector"),
      problem && h("div", { role: "alert" }, notice("bad", problem)),
      h("p", "quiet", "Have ", h("code", "", "wf inspector"), " print a link, which signs in once."),
      h("label", "field", "Or give the admin's or an approver's token", input),
      h("button", "primary", "Sign in"),
    ),
  );
}
