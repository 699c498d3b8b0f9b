-- Edits a copy of desk.ron in a Neovim that has only the lines of docs/guides/editor.md. `.ci/editors` runs it.

local function eventually(what, probe)
  -- The limit is only so that a hang fails.
  assert(vim.wait(60000, probe, 10), "it never happened: " .. what)
end

local function same(found, wanted)
  assert(vim.deep_equal(found, wanted), ("expected %s, found %s"):format(vim.inspect(wanted), vim.inspect(found)))
end

local function text(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer or 0, 0, -1, true), "\n")
end

local function go_to(pattern)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search("\\V" .. pattern) > 0, "there is no " .. pattern)
end

-- An included file, opened alone.
vim.cmd.edit("desk/flows.ron")
local flows = vim.api.nvim_get_current_buf()
eventually("the server attaches", function() return #vim.lsp.get_clients({ bufnr = 0, name = "wf" }) == 1 end)

-- An error after an escape and an emoji is underlined in its place, and goes when it is undone.
vim.cmd([[%s/😀 of/😀 {{ order.totl }} of/]])
eventually("an error", function() return #vim.diagnostic.get(0) == 1 end)
local found = vim.diagnostic.get(0)[1]
same(vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {}), { "totl" })

go_to("totl")
local client = vim.lsp.get_clients({ name = "wf" })[1]
local items = client:request_sync("textDocument/completion", vim.lsp.util.make_position_params(0, "utf-16"), 60000).result
same(vim.tbl_map(function(item) return item.label end, items), { "id", "status", "lines", "note" })

vim.cmd([[%s/ {{ order.totl }}//]])
eventually("no error", function() return #vim.diagnostic.get(0) == 0 end)

go_to("{{ \\zsnumber")
vim.lsp.buf.hover()
eventually("a hover", function() return vim.b.lsp_floating_preview ~= nil end)
local hover = text(vim.api.nvim_win_get_buf(vim.b.lsp_floating_preview))
assert(hover:find("slot number: Text", 1, true) and hover:find("**said**", 1, true), hover)

vim.lsp.buf.document_symbol({ on_list = function(list) vim.g.outline = #list.items end })
eventually("an outline", function() return vim.g.outline == 19 end)

-- A rename reaches files that are not open.
vim.lsp.buf.rename("code")
eventually("a rename", function() return text(flows):find("{{ code }}", 1, true) ~= nil end)
vim.cmd("silent wall")
assert(table.concat(vim.fn.readfile("desk/es.ron")):find("¿Cuál de {{ code }}?", 1, true))
local checked = vim.system({ "wf", "check", "desk.ron" }):wait()
assert(checked.code == 0, checked.stdout)

go_to('tool: "\\zsfind_order')
vim.lsp.buf.definition()
eventually("a jump", function() return vim.fn.expand("%:t") == "desk.ron" end)
same(vim.fn.expand("<cword>"), "find_order")

local function verdicts_are(wanted)
  return function()
    local hints = vim.lsp.inlay_hint.get({ bufnr = 0 })
    return vim.deep_equal(vim.tbl_map(function(hint) return hint.inlay_hint.label end, hints), wanted)
  end
end
eventually("verdicts", verdicts_are({ "proved", "proved", "proved" }))
vim.cmd([[%s/amount <= limit/amount > limit/ | silent write]])
eventually("a refuted rule", verdicts_are({ "refuted", "proved", "proved" }))
assert(vim.diagnostic.get(0)[1].message:find("rule refuted"))

vim.cmd([[%s/format: 1/format  :1/]])
vim.lsp.buf.format({ timeout_ms = 60000 })
assert(text():find("\n    format: 1,\n", 1, true), text())

print("Neovim " .. tostring(vim.version()) .. " works with wf lsp.\n")
