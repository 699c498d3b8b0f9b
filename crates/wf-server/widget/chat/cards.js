// What a state chose to show. A list of records becomes cards that have each field in the same place.

import { fill, h } from "./dom.js";
import { Printer, capitalised, fieldName, isBlank, isNested, isRecord, isRecords, words } from "./values.js";

const TITLES = ["name", "title", "label"];
const PRICES = ["price", "amount", "total"];
const FIRST_CARDS = 10;

/** A card's columns are narrow. Text can wrap in one, but an id should not be broken. @param {Json | undefined} value */
function widthOf(value) {
  if (isNested(value) || String(value).length > 26) return 3;
  return /\S{12}|[\d#A-Z]{9}/.test(String(value)) || String(value).length > 18 ? 2 : 1;
}
const WIDTHS = ["", "", "double", "wide"];

/** The lists of records in it, each with its field's name. @param {Json} data @returns {[string, Fills[]][]} */
export function listsIn(data) {
  if (isRecords(data)) return [["", data]];
  return Object.entries(isRecord(data) ? data : {}).flatMap(([name, it]) => (isRecords(it) ? [[name, it]] : []));
}

/** The field that names each of them. @param {Fills[]} records */
export const titleField = (records) =>
  TITLES.find((name) => records.every((it) => typeof it[name] === "string" && it[name]));

/** With the fields of an inner record, such as a product's options, among its own. @param {Fills} record */
function flattened(record) {
  const flat = new Map(Object.entries(record));
  for (const [name, inner] of Object.entries(record)) {
    if (!isRecord(inner) || Object.entries(inner).some(([key, it]) => flat.has(key) || isNested(it))) continue;
    flat.delete(name);
    for (const [key, it] of Object.entries(inner)) flat.set(key, it);
  }
  return Object.fromEntries(flat);
}

export class Cards {
  #wording;
  #printer;
  #isWhole;

  /**
   * @param {string[]} said the texts of the same reply @param {Wording} wording
   * @param {boolean} isWhole nothing is left out or put behind a button, because the user is to agree to it
   */
  constructor(said, wording, isWhole) {
    this.#wording = wording;
    this.#printer = new Printer(said, wording);
    this.#isWhole = isWhole;
  }

  /** @param {Json} data @param {string[]} [marks] what the text calls each card, such as "1." */
  show(data, marks = []) {
    const lists = listsIn(data);
    const rest = isRecord(data) ? Object.fromEntries(Object.entries(data).filter(([, it]) => !isRecords(it))) : data;
    const shown = [
      ...lists.flatMap(([name, records]) => [
        lists.length > 1 && h("p", "list-name", fieldName(name, this.#wording)),
        this.#list(records, marks),
      ]),
      !isRecords(rest) && this.#summary(rest, lists.length > 0 && !this.#isWhole),
    ];
    return shown.some(Boolean) && h("div", "shown", shown);
  }

  /** @param {Json} value @param {boolean} isAside it only goes with a list, as a count does */
  #summary(value, isAside) {
    if (isRecord(value) ? Object.values(value).every(isBlank) : isBlank(value)) return false;
    if (!isRecord(value)) return h("div", "result", this.#value(value));
    const { action, ...others } = value;
    const look = isAside ? "result-aside" : "result";
    if (typeof action !== "string") return h("div", look, this.#rows(value));
    return h("div", look, h("p", "result-head", h("strong", "", capitalised(words(action)))), this.#rows(others));
  }

  /** @param {Fills[]} given @param {string[]} marks */
  #list(given, marks) {
    const records = this.#isWhole || given.length === 1 ? given : given.map(flattened);
    const title = titleField(records);
    const price = PRICES.find((name) => records.every((it) => !isBlank(it[name]) && !isNested(it[name])));
    const inHead = [title, price, title && !this.#isWhole && "id"];
    const filled = records.flatMap((it) => Object.keys(it).filter((name) => !isBlank(it[name])));
    const names = [...new Set(filled)].filter((it) => !inHead.includes(it));
    const columns = names
      .map((name) => ({ name, width: records.reduce((most, it) => Math.max(most, widthOf(it[name])), 1) }))
      .sort((one, other) => one.width - other.width);

    /** @param {Fills} record @param {number} index */
    const card = (record, index) =>
      h(
        "li",
        { class: "result", "data-title": title && String(record[title]) },
        Boolean(title || price || marks[index]) &&
          h(
            "p",
            "result-head",
            Boolean(title || marks[index]) &&
              h("strong", { dir: "auto" }, [marks[index], title && record[title]].filter(Boolean).join(" ")),
            price && h("span", "price", this.#name("span", price, "unseen"), " ", this.#printer.print(record[price])),
          ),
        columns.length > 0 &&
          h(
            "dl",
            "specs",
            columns.map(({ name, width }) => this.#field(name, record[name], WIDTHS[width])),
          ),
      );
    const first = this.#isWhole ? records : records.slice(0, FIRST_CARDS);
    const list = h("ul", "result-list", first.map(card));
    if (first.length === records.length) return list;
    const showAll = () => {
      const others = records.slice(first.length).map((it, index) => card(it, first.length + index));
      for (const it of others) list.append(it);
      others[0].tabIndex = -1;
      others[0].focus();
      more.remove();
    };
    const label = `${this.#wording.labels.showAll} (${records.length})`;
    const more = h("button", { type: "button", class: "plain", onclick: showAll }, label);
    return [list, more];
  }

  /** @param {Fills} record */
  #rows(record) {
    const filled = Object.entries(record).filter(([, it]) => !isBlank(it));
    filled.sort(([, one], [, other]) => Number(isNested(one)) - Number(isNested(other)));
    return h(
      "dl",
      "rows",
      filled.map(([name, it]) => this.#field(name, it, isRecord(it) || isRecords(it) ? "wide" : "")),
    );
  }

  /** @param {string} name @param {Json | undefined} value @param {string} look */
  #field(name, value, look) {
    if (this.#isWhole || isBlank(value) || !(isRecord(value) || isRecords(value)))
      return h("div", look, this.#name("dt", name), h("dd", "", this.#value(value)));
    const folded = h("details", "", this.#name("summary", name));
    const unfold = () =>
      fill(folded.appendChild(h("div")), isRecords(value) ? this.#list(value, []) : this.#value(value));
    folded.addEventListener("toggle", unfold, { once: true });
    return h("div", "wide folded", this.#name("dt", name, "unseen"), h("dd", "", folded));
  }

  /** @param {"dt" | "span" | "summary"} tag @param {string} name */
  #name(tag, name, look = "") {
    return h(tag, look, fieldName(name, this.#wording));
  }

  /** @param {Json | undefined} value @returns {Child} */
  #value(value) {
    if (!isNested(value) || isBlank(value)) return h("bdi", "", this.#printer.print(value));
    if (isRecord(value)) return this.#rows(value);
    return h(
      "ul",
      "",
      value.map((it) => h("li", "", this.#value(it))),
    );
  }
}
