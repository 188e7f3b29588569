-- Units as files name them, such as mm/h, cfs or "US survey foot", and their sizes in SI.
local units = {}

---@class neap.Unit
---@field size number In SI.
---@field si string Such as "m/s" or "m3/s", and "1" for a plain number.

local FOOT, GALLON, DAY = 0.3048, 3.785411784e-3, 86400
local BASES = { "kg", "m", "s", "K" }
local LENGTH, VOLUME, TIME, MASS = { m = 1 }, { m = 3 }, { s = 1 }, { kg = 1 }
local SPEED, DISCHARGE, PRESSURE = { m = 1, s = -1 }, { m = 3, s = -1 }, { kg = 1, m = -1, s = -2 }

-- Names are in lower case, but for those that would then be others. Each may also end in s.
local KNOWN = {}
for names, unit in pairs {
  ["1 - psu ppt ppm deg degree degc c celsius rad"] = { 1, {} },
  ["% percent"] = { 0.01, {} },
  ["m metre meter"] = { 1, LENGTH },
  ["km kilometre kilometer"] = { 1000, LENGTH },
  ["dm decimetre decimeter"] = { 0.1, LENGTH },
  ["cm centimetre centimeter"] = { 0.01, LENGTH },
  ["mm millimetre millimeter"] = { 0.001, LENGTH },
  ["ft foot feet"] = { FOOT, LENGTH },
  ["ftus usft"] = { 1200 / 3937, LENGTH },
  ["in inch inche"] = { FOOT / 12, LENGTH },
  ["fathom"] = { 6 * FOOT, LENGTH },
  ["l litre liter"] = { 1e-3, VOLUME },
  ["ML Ml megalitre"] = { 1e3, VOLUME },
  ["mL ml millilitre"] = { 1e-6, VOLUME },
  ["ms millisecond"] = { 1e-3, TIME },
  ["s sec second"] = { 1, TIME },
  ["min minute"] = { 60, TIME },
  ["h hr hour"] = { 3600, TIME },
  ["d day"] = { DAY, TIME },
  ["kg"] = { 1, MASS },
  ["g"] = { 1e-3, MASS },
  ["mg"] = { 1e-6, MASS },
  ["k kelvin"] = { 1, { K = 1 } },
  ["kn kt knot"] = { 1852 / 3600, SPEED },
  ["mph"] = { 5280 * FOOT / 3600, SPEED },
  ["kph kmh"] = { 1 / 3.6, SPEED },
  ["mmh mmhr mmph"] = { 1e-3 / 3600, SPEED },
  ["cumec cms m3s"] = { 1, DISCHARGE },
  ["cfs cusec"] = { FOOT ^ 3, DISCHARGE },
  ["lps"] = { 1e-3, DISCHARGE },
  ["gpm"] = { GALLON / 60, DISCHARGE },
  ["mgd"] = { 1e6 * GALLON / DAY, DISCHARGE },
  ["n"] = { 1, { kg = 1, m = 1, s = -2 } },
  ["kN"] = { 1e3, { kg = 1, m = 1, s = -2 } },
  ["w"] = { 1, { kg = 1, m = 2, s = -3 } },
  ["pa"] = { 1, PRESSURE },
  ["hpa mbar"] = { 100, PRESSURE },
  ["kpa"] = { 1e3, PRESSURE },
  ["bar"] = { 1e5, PRESSURE },
} do
  for name in names:gmatch "%S+" do
    KNOWN[name] = { size = unit[1], powers = unit[2] }
  end
end

local SIGNS = { ["²"] = "2", ["³"] = "3", ["¹"] = "1", ["⁻"] = "-", ["−"] = "-", ["·"] = " ", ["°"] = "deg" }
local DATUMS = { "above .*", "a?od[nm]?", "a?m?sl", "ahd", "nap", "nh?n", "n[ag]vd ?%d*", "a?cd", "mllw" }

---Spells a unit with only names, powers, blanks and strokes.
---@param text string
---@return string
local function simplified(text)
  text = text:gsub(utf8.charpattern, SIGNS):gsub("%*%*", ""):gsub("[%^{}]", ""):gsub("[_*.]", " ")
  local lower = text:lower()
  if lower:find "^u ?s[ -]+survey[ -]+f[oe]*t$" or lower == "foot us" or lower == "us-ft" then return "ftus" end
  for _, datum in ipairs(DATUMS) do
    local height = lower:match("^(m) ?" .. datum .. "$") or lower:match("^(%a+) " .. datum .. "$")
    if height then return height end
  end
  text = text:gsub("^[Ii]nternational ", ""):gsub("[Cc]ubic (%a+)", "%13"):gsub("[Ss]quare (%a+)", "%12")
  return (text:gsub(" [Pp]er ", "/"):gsub("/%s*(%d+) +", "/%1"))
end

---@param powers table<string, integer>
---@return string
local function si_name(powers)
  local above, below = {}, { "" }
  for _, base in ipairs(BASES) do
    local power = powers[base] or 0
    if power ~= 0 then table.insert(power > 0 and above or below, base .. (power ^ 2 > 1 and math.abs(power) or "")) end
  end
  return (above[1] and table.concat(above, " ") or "1") .. table.concat(below, "/")
end

---Reads a product such as "m3/s", "kg m-2 s-1" or "mm/15min".
---@param text string
---@return neap.Unit? Nil if it is not known.
function units.read(text)
  local size, powers, sign = 1, {}, nil
  for strokes, word in simplified(text):gmatch "([%s/]*)([^%s/]+)" do
    local count, name, power = word:match "^(%d*)(%a+)(%-?%d?)$"
    if not name then
      count, name, power = "", word, ""
    end
    local unit = KNOWN[name] or KNOWN[name:lower()] or #name > 2 and KNOWN[name:lower():match "^(.*)s$"]
    local may_be_per_second = not sign and power == "-1" and name:find ".s$" -- As "ms-1" and "cms-1" are.
    if not unit or power == "-" or may_be_per_second then return nil end
    sign = strokes:find "/" and -1 or sign or 1
    power = sign * (math.tointeger(power) or 1)
    size = size * ((tonumber(count) or 1) * unit.size) ^ power
    for base, own in pairs(unit.powers) do
      powers[base] = (powers[base] or 0) + own * power
    end
  end
  return sign and { size = size, si = si_name(powers) }
end

return units
