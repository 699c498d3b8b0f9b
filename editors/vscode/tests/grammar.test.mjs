import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { test } from "node:test";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";

const read = (path) => readFileSync(new URL(path, import.meta.url));
await oniguruma.loadWASM(read("../node_modules/vscode-oniguruma/release/onig.wasm"));
const registry = new textmate.Registry({
  onigLib: Promise.resolve(oniguruma),
  loadGrammar: async () => JSON.parse(read("../syntaxes/wf.tmLanguage.json")),
});
const grammar = await registry.loadGrammar("source.wf");

function tokenize(text) {
  let stack = textmate.INITIAL;
  const tokens = [];
  for (const line of text.split("\n")) {
    const result = grammar.tokenizeLine(line, stack);
    stack = result.ruleStack;
    tokens.push(...result.tokens.map((it) => ({ text: line.slice(it.startIndex, it.endIndex), scopes: it.scopes })));
  }
  return { tokens, depth: stack.depth };
}

/** Each key is a part of one token, and its value the start of that token's innermost scope. */
function expectScopes(text, wanted) {
  const { tokens, depth } = tokenize(text);
  for (const [part, scope] of Object.entries(wanted)) {
    const found = tokens.find((it) => it.text.includes(part))?.scopes.at(-1);
    assert.ok(found?.startsWith(scope), `${part} is ${found}, and not ${scope}`);
  }
  assert.equal(depth, 1);
}

test("an expression is code", () => {
  expectScopes(`Require(that: "order.total > 500 && any(xs,\n y => y != none || y == 'it is')", next: Go("after"))`, {
    Require: "entity.name.type",
    that: "support.type.property-name",
    order: "variable.other.wf",
    total: "variable.other.property",
    500: "constant.numeric",
    "&&": "keyword.operator",
    any: "entity.name.function",
    none: "constant.language",
    "it is": "string.quoted.single",
    after: "string.quoted.double",
  });
});

test("a template is text, but for its tags", () => {
  expectScopes(`say: "Pay if \\"so\\" {{ items | join(', ') }}{%- for x in xs %} it's{# aside #}{% endfor %}"`, {
    "Pay if": "string.quoted.double",
    '\\"': "constant.character.escape",
    "{{": "keyword.control",
    items: "variable.other",
    join: "entity.name.function",
    endfor: "keyword.control",
    "it's": "string.quoted.double",
    aside: "comment.block",
  });
});

test("arguments, guards and requirements are code, and their names are not", () => {
  expectScopes(`args: {"key": "value"}, cases: [(\n"guard", Go("target"))], requires: {"test": "helper"}`, {
    key: "string",
    value: "variable",
    guard: "variable",
    target: "string",
    test: "variable",
    helper: "string",
  });
});

test("a type has its marks", () => {
  expectScopes(`session: {"user": "fixed fact List<Order>?"}`, {
    fixed: "storage.modifier",
    Order: "entity.name.type",
  });
});

test("a raw string has no escapes, and may hold quotes", () => {
  expectScopes(`say: r#"\\d "quoted" {{ value }}"#, times: 2 // remark`, {
    '\\d "quoted"': "string.quoted.double",
    value: "variable",
    times: "support.type",
    remark: "comment.line",
  });
});

test("what is not closed inside a string ends with it", () => {
  expectScopes(`say: "{{ a ", that: "b == 'c", why: "{# d", times: 2`, { why: "support.type", times: "support.type" });
});

test("in every shipped workflow, no string is taken for RON and nothing stays open", () => {
  const files = readdirSync(new URL("../../../workflows", import.meta.url), { recursive: true });
  const workflows = files.filter((name) => name.endsWith(".ron"));
  assert.ok(workflows.length > 20);
  for (const name of workflows) {
    const { tokens, depth } = tokenize(read(`../../../workflows/${name}`).toString());
    const unscoped = tokens.filter((it) => it.scopes.length === 1 && /[\w"]/.test(it.text));
    assert.deepEqual({ unscoped, depth }, { unscoped: [], depth: 1 }, name);
  }
});
