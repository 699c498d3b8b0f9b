// The names and values of a result, as a customer reads them. The worker sends them as JSON, without their types.

const UNITS = new Map("GB MB TB kg g lb oz cm mm km in ml".split(" ").map((it) => [it.toLowerCase(), it]));
const CAPITALS = new Set("id ids ram cpu gpu ssd url sku zip vat iban".split(" "));
const AMOUNT = /^(-?)(\d+(?:\.\d+)?)$/;
const DIGITS = String.raw`\d+(?:[.,\u00a0\u202f]\d+)*`;
const PRINTED_MONEY = new RegExp(
  String.raw`[A-Z]{0,2}\p{Sc}\s?${DIGITS}|${DIGITS}\s?[A-Z]{0,2}\p{Sc}(?![ ]?\d)[A-Z]{0,2}`,
  "gu",
);

/** @param {Json | undefined} value @returns {value is Fills} */
export const isRecord = (value) =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !JSON.isRawJSON?.(value);

/** @param {Json | undefined} value @returns {value is Fills[]} */
export const isRecords = (value) => Array.isArray(value) && value.length > 0 && value.every(isRecord);

/** @param {Json | undefined} value @returns {value is Fills | Json[]} */
export const isNested = (value) => Array.isArray(value) || isRecord(value);

/** @param {Json | undefined} value */
export const isBlank = (value) => (isNested(value) ? Object.keys(value).length === 0 : (value ?? "") === "");

/** @param {string} name */
export const words = (name) => name.replaceAll("_", " ");

/** @param {string} text */
export const capitalised = (text) => text.replace(/^./, (first) => first.toUpperCase());

/** `ram_gb` is "RAM (GB)". @param {string} name @param {Wording} wording */
export function fieldName(name, { fields }) {
  const parts = name.split("_").map((it) => (CAPITALS.has(it) ? it.toUpperCase().replace("IDS", "IDs") : it));
  // "Signed in" and "Check in" have no unit.
  const unit = parts.length > 1 && !/(ed|check|opt|expires)_in$/.test(name) && UNITS.get(parts[parts.length - 1]);
  return fields.get(name) ?? capitalised(unit ? `${parts.slice(0, -1).join(" ")} (${unit})` : parts.join(" "));
}

/** Money comes as a string with no currency, so it is shown the way that the reply's text prints that amount. */
export class Printer {
  /** @type {Map<string, string>} By its digits and decimal point. */
  #money = new Map();
  #wording;

  /** @param {string[]} said @param {Wording} wording */
  constructor(said, wording) {
    this.#wording = wording;
    for (const [printed] of said.join("\n\n").matchAll(PRINTED_MONEY)) {
      const digits = printed.replace(/[.,](\d\d)\D*$/, "_$1").replace(/[^\d_]/g, "");
      this.#money.set(digits.replace("_", "."), printed);
    }
  }

  /** @param {Json | undefined} value one that is not nested */
  print(value) {
    const { language, labels } = this.#wording;
    if (isBlank(value)) return "–";
    if (typeof value === "boolean") return value ? labels.yes : labels.no;
    // A whole number may be a year or an id.
    if (typeof value === "number")
      return value.toLocaleString(language, { useGrouping: false, maximumFractionDigits: 20 });
    if (typeof value !== "string") return JSON.stringify(value);
    const [, sign, amount = ""] = AMOUNT.exec(value) ?? [];
    const money = amount.includes(".") && this.#money.get(amount);
    return money ? sign + money : value;
  }
}
