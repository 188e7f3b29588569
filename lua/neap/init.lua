-- What a script gets from `require "neap"`. Each layer adds its names, and may use those of the layers before it.
local check = require "neap.check"

local neap = check.all_public({}, "neap.")
package.loaded.neap = neap

for _, layer in ipairs { "language", "running", "numerics", "physics", "studies" } do
  for name, value in pairs(require("neap." .. layer)) do
    neap[name] = value
  end
end

-- The library's own use of these is too frequent to pass through the wrappers, so scripts get a copy.
neap.check = check.all_public({}, "neap.check.")
for name, fn in pairs(check) do
  neap.check[name] = fn
end
for _, group in ipairs { "shapes", "limiters", "reconstructions" } do
  check.all_public(neap[group], "neap." .. group .. ".")
end

return setmetatable(neap, { __index = check.strict_index("name in neap:", {}), __neap = true })
