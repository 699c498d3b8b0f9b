// A form for a value of a workflow's type, built from its JSON Schema. The worker has the last word on what fits.

import { fill, h } from "../../widget/chat/dom.js";
import { capitalised, isRecord, words } from "../../widget/chat/values.js";
import { parse } from "../../widget/chat/wire.js";
import { button } from "./controls.js";
import { inline } from "./format.js";

/** @typedef {{element: HTMLElement, value: () => Json}} Field Its value is null while nothing is given. */
/** @typedef {{label: string, isOptional: boolean, initial: Json | undefined}} Entry */

const [WHOLE, DECIMAL] = [String.raw`\s*-?(0|[1-9]\d*)\s*`, String.raw`\s*-?\d+(\.\d+)?\s*`];
const [TIME, DURATION] = ["^[0-9]{2}:[0-9]{2}(:[0-9]{2})?$", "^-?([0-9]+[dhms] ?)+$"];

/** @param {...(string | false | undefined)} parts */
function hint(...parts) {
  const text = parts.filter(Boolean).join(", ");
  return text !== "" && h("span", "quiet", ` (${text})`);
}

/** @param {Entry} entry @param {HTMLElement} control @param {string | false} [about] */
const labelled = ({ label, isOptional }, control, about) =>
  h("label", "field", h("span", "", label, hint(isOptional && "optional", about)), control);

/** @param {Entry} entry @param {[string, Json][]} options each a text and its value @returns {Field} */
function choice(entry, options) {
  const select = h(
    "select",
    { required: !entry.isOptional },
    h("option", { value: "" }, entry.isOptional ? "None" : "Choose…"),
    options.map(([text, value]) => h("option", { selected: value === entry.initial }, text)),
  );
  return { element: labelled(entry, select), value: () => options[select.selectedIndex - 1]?.[1] ?? null };
}

/**
 * @param {Entry} entry @param {import("../../widget/chat/dom.js").Attributes} attributes @param {string | false} [about]
 * @param {(text: string) => Json} read
 * @returns {Field}
 */
function line(entry, attributes, about, read = (text) => text) {
  const input = h("input", { required: !entry.isOptional, autocomplete: "off", spellcheck: "false", ...attributes });
  input.value = inline(entry.initial ?? "");
  return {
    element: labelled(entry, input, about),
    value: () => (input.value.trim() ? read(input.value.trim()) : null),
  };
}

/** A blank is more often forgotten than meant, so an empty text has to be chosen. @param {Schema} schema @param {Entry} entry @returns {Field} */
function text({ maxLength }, entry) {
  const input = h("textarea", { rows: 1, dir: "auto", spellcheck: "false" }, inline(entry.initial ?? ""));
  const isEmpty = h("input", { type: "checkbox", checked: entry.initial === "" });
  const offer = h("label", { class: "check", hidden: !isEmpty.checked }, isEmpty, "It is empty");
  const require = () => (input.required = !entry.isOptional && !isEmpty.checked);
  isEmpty.addEventListener("input", require);
  input.addEventListener("invalid", () => (offer.hidden = false));
  require();
  return {
    element: h("div", "", labelled(entry, input, maxLength !== undefined && `up to ${maxLength} characters`), offer),
    value: () => input.value.trim() || (isEmpty.checked ? "" : null),
  };
}

/** Its digits are never put through a float. @param {Schema} schema @param {Entry} entry */
function amount({ type, currency, unit, minimum, maximum }, entry) {
  const about = [
    currency ?? unit,
    minimum !== undefined && `at least ${inline(minimum)}`,
    maximum !== undefined && `at most ${inline(maximum)}`,
  ]
    .filter(Boolean)
    .join(", ");
  if (type !== "integer") return line(entry, { pattern: DECIMAL, title: "A number, such as 1049.90" }, about);
  /** @param {string} digits */
  const read = (digits) => (new RegExp(`^${WHOLE}$`).test(digits) ? parse(`[${digits}]`)[0] : digits);
  return line(entry, { pattern: WHOLE, title: "A whole number, such as 1200" }, about, read);
}

/** On the operator's clock, which need not be the workflow's. @param {Entry} entry */
function instant(entry) {
  const date = new Date(inline(entry.initial));
  const local = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return line(
    { ...entry, initial: local.toJSON()?.slice(0, 19) },
    { type: "datetime-local", step: "any", max: "9999-12-31T23:59" },
    `${Intl.DateTimeFormat().resolvedOptions().timeZone} time`,
    (text) => new Date(text).toJSON(),
  );
}

/** @param {Entry} entry @param {Child} content @param {() => Json} value @returns {Field} */
function group({ label, isOptional, initial }, content, value) {
  const body = h("div", "parts", content);
  const isGiven = h("input", { type: "checkbox", checked: !isOptional || (initial ?? null) !== null });
  const legend = isOptional ? h("label", "check", isGiven, h("span", "", label, hint("optional"))) : label;
  const element = h("fieldset", "", h("legend", "", legend), body);
  // The fields of a disabled set are not required.
  const show = () => (element.disabled = body.hidden = !isGiven.checked);
  isGiven.addEventListener("input", show);
  show();
  return { element, value: () => (isGiven.checked ? value() : null) };
}

/** @param {Schema} schema @param {Entry} entry */
function record({ properties = {}, required = [] }, entry) {
  const given = new Map(isRecord(entry.initial) ? Object.entries(entry.initial) : []);
  const parts = Object.entries(properties).map(([name, schema]) => ({
    name,
    ...field(schema, {
      label: capitalised(words(name)),
      isOptional: !required.includes(name),
      initial: given.get(name),
    }),
  }));
  return group(
    entry,
    parts.map((it) => it.element),
    () => Object.fromEntries(parts.map((it) => [it.name, it.value()])),
  );
}

/**
 * Rows that can be added and removed.
 * @param {Entry} entry @param {Json[]} initial @param {(initial?: Json) => Field} make @param {(values: Json[]) => Json} join
 */
function rows(entry, initial, make, join) {
  const list = h("ol", "entries");
  /** @type {Set<Field>} */
  const parts = new Set();
  /** @param {Element | null} next takes the focus */
  const changed = (next) => {
    list.dispatchEvent(new Event("input", { bubbles: true }));
    if (next instanceof HTMLElement) next.focus();
  };
  /** @param {Json} [value] */
  const append = (value) => {
    const part = make(value);
    const remove = () => {
      parts.delete(part);
      row.remove();
      changed(add);
    };
    const row = h("li", "", part.element, button("Remove", remove, { icon: "cross", look: "bare" }));
    parts.add(part);
    return list.appendChild(row);
  };
  const add = button(
    `Add to ${entry.label.toLowerCase()}`,
    () => changed(append().querySelector("input, select, textarea, button")),
    { icon: "plus" },
  );
  for (const value of initial) append(value);
  return group(entry, [list, add], () => join([...parts].map((it) => it.value())));
}

/** @param {Schema} items @param {Entry} entry */
const sequence = (items, entry) =>
  rows(
    entry,
    Array.isArray(entry.initial) ? entry.initial : [],
    (initial) => field(items, { label: "Item", isOptional: false, initial }),
    (values) => values,
  );

/** @param {Schema} values @param {Entry} entry */
function mapping(values, entry) {
  const pair = { type: "object", properties: { key: { type: "string" }, value: values }, required: ["key", "value"] };
  const made = rows(
    entry,
    Object.entries(isRecord(entry.initial) ? entry.initial : {}).map(([key, value]) => ({ key, value })),
    (initial) => field(pair, { label: "Entry", isOptional: false, initial }),
    (pairs) => Object.fromEntries(pairs.filter(isRecord).map((it) => [it.key ?? "", it.value])),
  );
  made.element.addEventListener("input", () => {
    const keys = made.element.querySelectorAll(
      ":scope > * > .entries > li > fieldset > .parts > :first-child textarea",
    );
    const seen = new Set();
    for (const key of /** @type {NodeListOf<HTMLTextAreaElement>} */ (keys)) {
      key.setCustomValidity(seen.has(key.value.trim()) ? "Another entry has this key." : "");
      seen.add(key.value.trim());
    }
  });
  return made;
}

/** @param {Schema} schema @param {Entry} entry @returns {Field} */
function field(schema, entry) {
  const { type, format, pattern } = schema;
  if (schema.items) return sequence(schema.items, entry);
  if (schema.additionalProperties) return mapping(schema.additionalProperties, entry);
  if (type === "object") return record(schema, entry);
  if (schema.enum)
    return choice(
      entry,
      schema.enum.map((it) => [words(it), it]),
    );
  if (type === "boolean") return choice(entry, Object.entries({ Yes: true, No: false }));
  if (type === "integer" || type === "number" || format === "decimal") return amount(schema, entry);
  if (format === "date") return line(entry, { type: "date", max: "9999-12-31" });
  if (format === "date-time") return instant(entry);
  if (format === "email") return line(entry, { inputmode: "email" }, "an email address");
  if (pattern === TIME) return line(entry, { type: "time", step: "any" });
  if (pattern === DURATION) return line(entry, {}, "such as 3d or 1h30m");
  // The worker's regular expressions are not the browser's, so it alone tests them.
  if (pattern) return line(entry, {}, `matching ${pattern.replace(/^\^\(\?:(.*)\)\$$/s, "$1")}`);
  return text(schema, entry);
}

/** A large value is quicker to paste than to type. @param {(value: Json) => void} take */
function pasting(take) {
  const pasted = h("textarea", { rows: 3, spellcheck: "false", "aria-label": "JSON" });
  const use = () => {
    try {
      take(parse(pasted.value));
    } catch (cause) {
      throw new Error("That is not JSON.", { cause });
    }
    element.open = false;
  };
  const element = h("details", "", h("summary", "", "Fill in from JSON"), pasted, button("Fill in", use));
  return element;
}

/**
 * `checked` gives the value, or else points at a field that is wrong and gives nothing.
 * @param {string} label @param {ValueType} type @param {Json | undefined} initial @param {(value: Json) => unknown} changed
 */
export function typedForm(label, { schema, optional }, initial, changed) {
  if (!schema) return { element: null, checked: () => null };
  let whole = field(schema, { label, isOptional: optional, initial });
  const form = h("form", { onsubmit: (event) => event.preventDefault(), oninput: () => changed(whole.value()) });
  /** @param {Json} value */
  const take = (value) => {
    whole = field(schema, { label, isOptional: optional, initial: value });
    fill(form, whole.element);
    changed(whole.value());
  };
  const isLarge = [schema, ...Object.values(schema.properties ?? {})].some(
    (it) => it.items || it.additionalProperties || (it !== schema && it.properties),
  );
  return {
    element: h("div", "value-form", isLarge && pasting(take), fill(form, whole.element)),
    checked: () => (form.reportValidity() ? whole.value() : undefined),
  };
}
