-- Turns what spreadsheets, Tecplot and OpenFOAM write into one line of names above lines of numbers.
local errors = require "neap.errors"

---Joins the lines of a quoted cell, which a spreadsheet writes for one that wraps.
---@param lines neap.TableLine[]
---@return neap.TableLine[]
local function wrapped_cells(lines)
  local kept, open = {}, nil
  for _, line in ipairs(lines) do
    table.insert(kept, line)
    if open and (line.text:gsub('""', "") .. ","):find '^[^"]*"[,;\t]' then
      local texts = {}
      for n = open, #kept do
        texts[#texts + 1], kept[n] = kept[n].text, n == open and kept[n] or nil
      end
      kept[open].text = table.concat(texts, " ")
      line = kept[open]
    end
    if not line.is_comment and line.text:find '"' then
      open = ("," .. line.text):gsub('%b""', ""):find '[,;\t]"' and #kept or nil
    end
  end
  return kept
end

---Joins the lines of VARIABLES, and drops the ZONE record, which must describe one point to a line.
---@param path string
---@param lines neap.TableLine[]
---@return neap.TableLine[]
local function tecplot(path, lines)
  local kept, variables, zones, is_above = {}, nil, 0, true
  for _, line in ipairs(lines) do
    local words = line.is_comment and "" or line.text:gsub('%b""', '""'):upper()
    if words:find "^%s*VARIABLES%s*=" and not variables then
      variables, kept = line, { line }
    elseif not variables or line.is_comment or words:find "^%s*[-+.%d]" then
      is_above = is_above and (not variables or line.is_comment)
      table.insert(kept, line)
    elseif words:find "^%s*ZONE%f[%W]" or words:find "=" then
      zones = zones + (words:find "^%s*ZONE%f[%W]" and 1 or 0)
      local problem = zones > 1 and "a second zone; save each in a file of its own"
        or words:find "=%s*FE" and "a finite-element zone; save its points as an ordered one"
        or words:find "=%s*BLOCK" and "a zone packed in blocks; save it with DATAPACKING=POINT"
      if problem then errors.refuse("%s:%d: this is %s", path, line.number, problem) end
    elseif is_above and zones == 0 then
      variables.text = variables.text .. " " .. line.text
    else
      table.insert(kept, line)
    end
  end
  return kept
end

---Joins comments that name a column each, as in "Column 1: time", into "1: time 2: ...".
---@param lines neap.TableLine[]
---@return neap.TableLine[]
local function numbered_lines(lines)
  local kept, next_number = {}, nil
  for _, line in ipairs(lines) do
    local comment = line.is_comment and line.text:gsub("^%s*[Cc][Oo][Ll]%a*%.?", "") or ""
    local number, name = comment:match "^%s*(%d+)%s*[:=](.*)"
    number = tonumber(number)
    if number and number == next_number then
      kept[#kept].text = ("%s %d: %s"):format(kept[#kept].text, number, name)
    else
      if number == 1 then line.text = "1: " .. name end
      table.insert(kept, line)
    end
    next_number = number and (number == 1 or number == next_number) and number + 1
  end
  return kept
end

---@param path string
---@param lines neap.TableLine[]
---@return neap.TableLine[]
return function(path, lines)
  for _, line in ipairs(lines) do
    -- OpenFOAM's vectors, "0.1 (1 2 3)", become a column for each component.
    if not line.is_comment and line.text:find "%([^%s)]+%s+[-%d]" and not line.text:find "[^-+.%deE%s()]" then
      line.text = line.text:gsub("[()\t]", " ")
    end
  end
  return numbered_lines(tecplot(path, wrapped_cells(lines)))
end
