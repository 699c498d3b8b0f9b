import assert from "node:assert/strict";
import { test } from "node:test";

import { labelsIn } from "../../crates/wf-server/widget/chat/labels.js";
import { Printer, fieldName } from "../../crates/wf-server/widget/chat/values.js";

const wording = (tag) => ({ ...labelsIn(tag), fields: new Map() });

test("an amount is printed as the text prints it, and is otherwise left alone", () => {
  for (const [tag, said, value, printed] of [
    ["en", "It costs $1,299.00, or CA$5.10.", "1299.00", "$1,299.00"],
    ["en", "It costs $1,299.00, or CA$5.10.", "5.10", "CA$5.10"],
    ["en", "You get $12.00 back.", "-12.00", "-$12.00"],
    ["en", "You get $12.00 back.", "1200", "1200"],
    ["en", "You get $12.00 back.", "1.20", "1.20"],
    ["de", "Das kostet 1.299,00\u00a0€.", "1299.00", "1.299,00\u00a0€"],
    ["fr", "Ce sera 1\u202f299,00\u00a0$US, 2 fois.", "1299.00", "1\u202f299,00\u00a0$US"],
    ["es", "Son 24,50\u00a0US$.", "24.50", "24,50\u00a0US$"],
    ["de", "", 0.85, "0,85"],
    ["en", "", 2026, "2026"],
    ["es", "", true, "Sí"],
  ])
    assert.equal(new Printer([said], wording(tag)).print(value), printed);
});

test("a field is named in words", () => {
  assert.deepEqual(
    ["ram_gb", "item_ids", "screen_in", "check_in", "constructor"].map((it) => fieldName(it, wording("en"))),
    ["RAM (GB)", "Item IDs", "Screen (in)", "Check in", "Constructor"],
  );
});
