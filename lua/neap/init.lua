-- What a script gets from `require "neap"`. Each layer adds its names, and may use those of the layers before it.
local check = require "neap.check"
local native = require "neap.native"

local neap = {}
package.loaded.neap = neap

for _, layer in ipairs { "language", "running", "numerics", "physics", "studies" } do
  for name, value in pairs(require("neap." .. layer)) do
    neap[name] = type(value) == "function" and native.framed(value) or value
  end
end

return setmetatable(neap, { __index = check.strict_index("name in neap:", {}), __neap = true })
