-- Keeps the old rows of a long series in a file that only grows, so that a checkpoint holds just the latest.
local errors = require "neap.errors"
local native = require "neap.native"
local ranks = require "neap.running.ranks"
local serial = require "neap.running.serial"

local journal = {}

---How much of the file a checkpoint counts on. A killed attempt may have left more after that.
---@alias neap.JournalMark { rows: integer, bytes: integer, digest: integer }

local MOST_ROWS_IN_A_CHECKPOINT = 500
local write_at = ranks.on_first(native.write_at)

---@param digest integer
---@param block string
---@return integer
local function chain(digest, block) return native.hash(digest .. block) end

---@param series neap.Series
---@param mark? neap.JournalMark
---@param path string
---@return { names: string[], columns: table, journal?: neap.JournalMark }
function journal.save(series, mark, path)
  mark = mark or { rows = 0, bytes = 0, digest = 0 }
  local rows, latest, none = #series.columns.step, {}, {}
  for name, column in pairs(series.columns) do
    latest[name], none[name] = table.move(column, mark.rows + 1, rows, 1, {}), {}
  end
  if rows - mark.rows > MOST_ROWS_IN_A_CHECKPOINT then
    local block = ("<s8"):pack(serial.encode(latest))
    write_at(path, mark.bytes, block)
    mark, latest = { rows = rows, bytes = mark.bytes + #block, digest = chain(mark.digest, block) }, none
  end
  return { names = series.names, columns = latest, journal = mark.rows > 0 and mark or nil }
end

local read = ranks.on_first(function(path, size)
  local file <close> = io.open(path, "rb")
  return file and file:read(size) or ""
end)

---@param series neap.Series
---@param saved table From journal.save.
---@param path string
function journal.restore(series, saved, path)
  local mark, blocks = saved.journal, {}
  if mark then
    local bytes, at, digest = read(path, mark.bytes), 1, 0
    while at <= #bytes do
      local is_whole, block, after = pcall(string.unpack, "<s8", bytes, at)
      if not is_whole then break end
      blocks[#blocks + 1], digest, at = serial.decode(block), chain(digest, bytes:sub(at, after - 1)), after
    end
    if digest ~= mark.digest then errors.refuse("%s, a part of the checkpoint, is missing or damaged", path) end
  end
  blocks[#blocks + 1] = saved.columns
  series.names, series.columns, series.is_restored = saved.names, {}, true
  for _, name in ipairs(saved.names) do
    local column = {}
    for _, block in ipairs(blocks) do
      table.move(block[name] or series.gaps(#block.step), 1, #block.step, #column + 1, column)
    end
    series.columns[name] = column
  end
end

return journal
