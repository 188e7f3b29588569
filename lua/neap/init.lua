-- What a script gets from `require "neap"`. Each layer adds its names, and may use those of the layers before it.
local check = require "neap.check"

local neap = check.all_public({}, "neap.")
package.loaded.neap = neap

for _, layer in ipairs { "language", "running", "numerics", "physics", "studies" } do
  check.merge(neap, (require("neap." .. layer)))
end

-- The library's own use of these is too frequent to pass through the wrappers, so scripts get a copy.
neap.check = check.merge(check.all_public({}, "neap.check."), check)
for _, group in ipairs { "shapes", "limiters", "reconstructions" } do
  check.all_public(neap[group], "neap." .. group .. ".")
end

return setmetatable(neap, { __index = check.strict_index("name in neap:", {}), __neap = true })
