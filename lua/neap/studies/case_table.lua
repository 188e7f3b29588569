-- The table of `neap validate --page`. Checks of one quantity share a row, which shows the one nearest its limit.

---What a check measures: its name after the last colon, whatever the numbers in it.
---@param row neap.Check
---@return string
local function kind_of(row) return (row.quantity:match "[^:]*$":gsub("[%d.]+%f[^%w.]", ""):gsub("^ ", "")) end

---How much of its limit a check uses. One that allows nothing uses none, if it holds.
---@param row neap.Check
---@param limit neap.CheckLimit
---@return number
local function share_of(row, limit)
  local allowed = limit.below or limit.within
  return allowed > 0 and (limit.below and row.value or math.abs(row.value - limit.near)) / allowed or 0
end

---@param row neap.Check
---@param limit neap.CheckLimit? None if the case stopped with an error.
---@return string figure
---@return string limit
local function shown(row, limit)
  if not limit then return "", "" end
  if limit.below then return ("%.3g"):format(row.value), ("under %g"):format(limit.below) end
  -- Enough digits to see a hundredth of the limit.
  local digits = limit.within > 0 and math.log(math.max(math.abs(limit.near) / limit.within, 1), 10) or 0
  local form = "%." .. math.min(math.ceil(digits - 1e-9) + 3, 16) .. "g"
  return form:format(row.value), (form .. " ± %.2g"):format(limit.near, limit.within)
end

---@param case neap.Case
---@return { worst: neap.Check, count: integer }[] In order. A check that fails stands alone.
local function grouped(case)
  local groups, by_kind = {}, {}
  local function share(row) return share_of(row, case.limits[row]) end
  for _, row in ipairs(case.checks) do
    local kind = row.passed and kind_of(row) or row
    if not by_kind[kind] then
      by_kind[kind] = { worst = row, count = 0 }
      table.insert(groups, by_kind[kind])
    end
    local group = by_kind[kind]
    if group.count > 0 and share(row) > share(group.worst) then group.worst = row end
    group.count = group.count + 1
  end
  return groups
end

---@param cases neap.Case[]
---@return string[][]
return function(cases)
  local rows = { { "Case and source", "Check", "Figure", "Limit" } }
  for _, case in ipairs(cases) do
    local source = case.name .. (case.about.citation and ": " .. case.about.citation or "")
    for n, group in ipairs(grouped(case)) do
      local row = group.worst
      local check = (row.passed and "" or "FAILS: ") .. row.quantity
      local among = group.count > 1 and (" (worst of %d)"):format(group.count) or ""
      table.insert(rows, { n == 1 and source or "", check .. among, shown(row, case.limits[row]) })
    end
  end
  return rows
end
