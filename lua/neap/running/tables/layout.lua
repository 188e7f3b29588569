-- Puts each cell of a table's rows in its column. Between blanks a missing cell leaves no trace but the others' places.
local errors = require "neap.errors"
local table_text = require "neap.running.tables.text"

---@class neap.TableLayout
---@field path string
---@field data neap.TableRow[]
---@field separator string
---@field widest neap.TableRow The first with the most cells.
---@field most_cells integer In a row, with its empty ones at the end.
---@field filled? integer|false How many cells are not empty, if tabs separate them and every row has as many.
local Layout = {}
Layout.__index = Layout

---@alias neap.TableSpan { from: integer, to: integer } In characters.

---@param path string
---@param data neap.TableRow[]
---@param separator string
---@return neap.TableLayout
function Layout.new(path, data, separator)
  local self = { path = path, data = data, separator = separator, widest = data[1], most_cells = 0 }
  self.filled = separator == "\t" and #table_text.without_empty(data[1])
  for _, row in ipairs(data) do
    self.widest, self.most_cells = #row > #self.widest and row or self.widest, math.max(self.most_cells, row.count)
    self.filled = self.filled and #table_text.without_empty(row) == self.filled and self.filled
  end
  return setmetatable(self, Layout)
end

---Where each of a line's cells lies. Nowhere if tabs, whose width is not known, come between.
---@param text string
---@param cells string[]
---@return neap.TableSpan[]?
local function spans_of(text, cells)
  if text:find "\t%s*%S" then return nil end
  local spans, at = {}, 0
  for n, cell in ipairs(cells) do
    local from, to = text:find(cell, at + 1, true)
    if not (from and to) then return nil end
    spans[n], at = { from = utf8.len(text, 1, from), to = utf8.len(text, 1, to) }, to
  end
  return spans
end

---The spans of the columns, if the full rows keep them apart. Where no row is full, those of the header's names.
---@param names string[]
---@param header neap.TableRow
---@return neap.TableSpan[]?
function Layout:column_spans(names, header)
  local columns, is_padded = #self.widest < #names and spans_of(header.text, names) or {}, false
  for _, row in ipairs(self.data) do
    is_padded = is_padded or row.text:find "  %S" ~= nil
    for n, span in ipairs(#row == #names and spans_of(row.text, row) or {}) do
      local column = columns[n] or span
      columns[n] = { from = math.min(column.from, span.from), to = math.max(column.to, span.to) }
    end
  end
  for n = 2, #columns do
    if columns[n].from <= columns[n - 1].to then return nil end
  end
  return is_padded and columns or nil
end

---A short row with its gaps, if each cell lies in one column and no other.
---@param row neap.TableRow
---@param columns? neap.TableSpan[]
---@return string[]?
local function with_gaps(row, columns)
  local spans, cells, n = spans_of(row.text, row), {}, 1
  if not (spans and columns) then return nil end
  for place, column in ipairs(columns) do
    local span, before = spans[n], spans[n - 1]
    if before and before.to >= column.from then return nil end
    local is_here = span and span.from <= column.to and span.to >= column.from
    cells[place], n = is_here and row[n] or "", n + (is_here and 1 or 0)
  end
  return n > #row and cells or nil
end

---Whether these can be the names of all the columns.
---@param names string[]
---@param header neap.TableRow
---@return boolean
function Layout:fits(names, header)
  if #names == #self.widest or #names == self.filled and #table_text.without_empty(names) == #names then return true end
  if #names < #self.widest then return false end
  if self.separator ~= " " then return #names <= self.most_cells end
  -- Every row may have a gap, so long as every column has a value.
  local columns, used = self:column_spans(names, header), {}
  for _, row in ipairs(self.data) do
    local cells = with_gaps(row, columns)
    if not cells then return false end
    for n, cell in ipairs(cells) do
      used[n] = cell ~= "" and cell or used[n] or ""
    end
  end
  return #table_text.without_empty(used) == #names
end

---Refuses a header that does not fit.
---@param header neap.TableRow
---@param count integer Of its names.
---@param row? neap.TableRow
function Layout:refuse(header, count, row)
  row = row or self.widest
  local remedy = #row < count and "put a name with blanks or commas in quotes, and write NaN for a missing value"
    or self.separator == "," and "decimal commas need another separator"
    or "name each column"
  local message = "%s:%d: the row has %d cells, but the header on line %d has %d; %s"
  errors.refuse(message, self.path, row.number, #row, header.number, count, remedy)
end

---Moves the cells of each row into the columns of a header that fits.
---@param names string[]
---@param header neap.TableRow
function Layout:arrange(names, header)
  local columns
  for _, row in ipairs(self.data) do
    local cells
    if #row > #names then
      cells = self.filled == #names and table_text.without_empty(row) or self:refuse(header, #names, row)
    elseif #row < #names and self.separator == " " and table_text.count_numbers(row) > 0 then
      columns = columns or self:column_spans(names, header)
      cells = with_gaps(row, columns)
        or errors.refuse(
          "%s:%d: the row has %d of %d cells, and does not show which are missing; write NaN for those",
          self.path,
          row.number,
          #row,
          #names
        )
    end
    if cells then table.move(cells, 1, math.max(#row, #cells), 1, row) end
  end
end

return Layout
