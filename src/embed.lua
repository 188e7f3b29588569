-- Writes files as a C table of EmbeddedFile. Usage: lua embed.lua OUTPUT.c SYMBOL ROOT PATH_FROM_ROOT...
local output, symbol, root = ...
local arrays, entries = { '#include "gen/embedded.h"\n' }, {}

for n, path in ipairs { select(4, ...) } do
  local file <close> = assert(io.open(root .. "/" .. path, "rb"))
  local text = file:read "a"
  local bytes = text:gsub(".", function(byte) return byte:byte() .. (byte == "\n" and ",\n" or ",") end)
  arrays[#arrays + 1] = ("static const unsigned char file%d[] = {\n%s0};\n"):format(n, bytes)
  entries[n] = ('{"%s", file%d, %d},\n'):format(path, n, #text)
end

local file <close> = assert(io.open(output, "w"))
assert(file:write(table.concat(arrays), "const EmbeddedFile ", symbol, "[] = {\n", table.concat(entries), "{0}};\n"))
