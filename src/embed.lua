-- Writes files as a C table of EmbeddedFile. Usage: lua embed.lua OUTPUT.c SYMBOL ROOT PATH_FROM_ROOT...
-- Each module under lua/ is also there compiled, under bytecode/, so that no run has to parse it.
local output, symbol, root = ...
local entries = {}

local ESCAPES = { ["\n"] = '\\n"\n"' }
for byte = 0, 255 do
  ESCAPES[string.char(byte)] = ESCAPES[string.char(byte)] or ("\\%03o"):format(byte)
end

local function embed(path, bytes)
  local literal = bytes:gsub('[%c"\\?\128-\255]', ESCAPES)
  entries[#entries + 1] = ('{"%s", (const unsigned char *)"%s", %d},\n'):format(path, literal, #bytes)
end

for _, path in ipairs { select(4, ...) } do
  local file <close> = assert(io.open(root .. "/" .. path, "rb"))
  local text = file:read "a"
  embed(path, text)
  if path:find "^lua/.*%.lua$" then embed("bytecode/" .. path, string.dump(assert(load(text, "@" .. path, "t")))) end
end

local file <close> = assert(io.open(output, "w"))
assert(file:write('#include "gen/embedded.h"\n#pragma GCC diagnostic ignored "-Woverlength-strings"\n'))
assert(file:write("const EmbeddedFile ", symbol, "[] = {\n", table.concat(entries), "{0}};\n"))
