-- Reads the sources, and holds the layers of docs/architecture.md.
local native = require "neap.native"
local t = require "harness"

local ROOT = (debug.getinfo(1, "S").source:match "^@(.*/)" or "./") .. "../../"

-- A part may use itself, and those on earlier lines.
local LUA_LAYERS = {
  { "native" },
  { "errors" },
  { "check" },
  { "language" },
  { "running" },
  { "numerics" },
  { "physics" },
  { "studies" },
  { "commands", "hosted" },
  { "init", "main" },
}
local C_LAYERS = {
  { "gen" },
  { "base" },
  { "cache", "fields" },
  { "cpu", "vulkan", "twin", "ranks", "geometry", "schedule" },
  { "files" },
  { "binding" },
  { "main", "library" },
}
local WITH_FIELDS = { backend = "fields", fourier = "fields" }
local PUBLIC = { "language", "running", "numerics", "physics", "studies" }

local function read_all(folder, suffix, sources)
  for _, name in ipairs(native.list_folder(ROOT .. folder)) do
    local path = folder .. "/" .. name
    if name:find(suffix) then
      local file <close> = assert(io.open(ROOT .. path))
      sources[path] = file:read "a"
    elseif not name:find "%." then
      read_all(path, suffix, sources)
    end
  end
  return sources
end

local function may_use(layers, user, used)
  local level = {}
  for n, parts in ipairs(layers) do
    for _, part in ipairs(parts) do
      level[part] = n
    end
  end
  return level[user] and level[used] and (user == used or level[used] < level[user])
end

-- Lua's text without its comments, and the same without its strings.
local function code_of(text)
  local with, without, at = {}, {}, 1
  while at <= #text do
    local plain, next_at = text:match("^([^-\"'[]*)()", at)
    local is_comment = text:find("^%-%-", next_at)
    local level, quote = text:match("^%[(=*)%[", next_at + (is_comment and 2 or 0)), text:match("^[\"']", next_at)
    local last = next_at
    if level then
      last = select(2, text:find("]" .. level .. "]", next_at, true))
    elseif is_comment then
      last = text:find("\n", next_at, true) or #text
    elseif quote then
      repeat
        last = last + (text:sub(last, last) == "\\" and 2 or 1)
      until text:sub(last, last) == quote
    end
    local piece = is_comment and "\n" or text:sub(next_at, last)
    with[#with + 1], without[#without + 1] = plain .. piece, plain .. ((level or quote) and '""' or piece)
    at = last + 1
  end
  return table.concat(with), table.concat(without)
end

local owners = {}
for _, layer in ipairs(PUBLIC) do
  for name in pairs(require("neap." .. layer)) do
    owners[name] = layer
  end
end

local documented = {}
for _, text in pairs(read_all("docs", "%.md$", {})) do
  for name in text:gmatch "neap%.([%w_]+)" do
    documented["neap." .. name] = true
  end
  -- The tables of these two sections give their names bare.
  for library, heading in pairs { neap = "### Functions", check = "## Checks" } do
    for span in ((text .. "\n#"):match("\n" .. heading .. "\n(.-)\n#") or ""):gmatch "%b``" do
      for name in span:gmatch "[%w_]+" do
        documented[library .. "." .. name] = true
      end
    end
  end
end

-- What is written as a user's script would be.
local function check_public(code, bare, complain)
  for _, library in ipairs { "neap", "check" } do
    for name in bare:gmatch("%f[%w_]" .. library .. "%.[%w_]+") do
      if not documented[name] then complain("uses %s, which no page shows", name) end
    end
  end
  for _, pattern in ipairs { "__neap", "%.handles", "[%w_)%]][.:]_%w[%w_]*", "%.run%.", "%.scope", "%.vocabulary" } do
    if code:find(pattern) then complain("uses the private %s", code:match(pattern)) end
  end
end

local function lua_problems(sources)
  local problems = {}
  for path, text in pairs(sources) do
    local function complain(format, ...) table.insert(problems, path .. " " .. format:format(...)) end
    local layer, code, bare = path:match "^lua/neap/([%w_]+)" or "physics", code_of(text)
    local is_public = layer == "physics"
    for module in code:gmatch "%f[%w_]require[%s(]*[\"']([%w_.]+)" do
      local used = module:match "^neap%.([%w_]+)"
      local is_allowed = module == "neap" or may_use(LUA_LAYERS, layer, used) or layer == "init" and module == "neap."
      if not is_allowed or is_public and used and used ~= layer then complain("requires %s", module) end
    end
    for name in bare:gmatch "%f[%w_.]neap%.([%w_]+)" do
      if not may_use(LUA_LAYERS, layer, owners[name]) then complain("uses neap.%s", name) end
    end
    if is_public then check_public(code, bare, complain) end
  end
  return problems
end

local function c_problems(sources)
  local function part_of(path)
    local part = path:match "^gen%f[/]" or path:match "^src/([%w_]+)"
    return WITH_FIELDS[part] or part
  end
  local problems = {}
  for path, text in pairs(sources) do
    for included in text:gmatch '#%s*include%s*["<]([%w_./]+)' do
      local is_ours = included:find "^gen/" or included:find "^src/" or included:find "^%.%."
      if is_ours and not may_use(C_LAYERS, part_of(path), part_of(included)) then
        table.insert(problems, ("%s includes %s"):format(path, included))
      end
    end
    if path:find "^src/schedule/" or path:find "^src/cpu/til" then
      local word = text:match "%f[%a][Rr]anks?%f[%A]" or text:match "[.>](split)%f[%W]" or text:match "layout_own%a*"
      if word then table.insert(problems, ("%s knows of ranks, by '%s'"):format(path, word)) end
    end
  end
  return problems
end

local function expect(problems, expected)
  t.equal(table.concat(problems, "\n"), expected or "", "the list of faults")
end

t.test("each layer of the Lua uses only itself and earlier ones", function()
  local sources = read_all("models", "%.lua$", read_all("lua/neap", "%.lua$", {}))
  assert(sources["lua/neap/physics/water/scheme.lua"] and sources["models/heat.lua"])
  expect(lua_problems(sources))
end)

t.test("the C includes only earlier layers, and the scheduler and the tiler know no ranks", function()
  local sources = read_all("src", "%.[ch]p?p?$", read_all("gen", "%.[ch]$", {}))
  assert(sources["src/cpu/tiling.c"] and sources["gen/prelude/cpu.h"])
  expect(c_problems(sources))
end)

t.test("every way to break the layers is found, and comments and strings are not", function()
  local function found(path, text, fault) expect(lua_problems { ["lua/neap/" .. path] = text }, fault) end
  found("language/a.lua", 'require "neap.running.loop"', "lua/neap/language/a.lua requires neap.running.loop")
  found("running/a.lua", "require('neap.studies.' .. x)", "lua/neap/running/a.lua requires neap.studies.")
  found("extra/a.lua", 'require "neap.check"', "lua/neap/extra/a.lua requires neap.check")
  found("numerics/a.lua", 'f("\\"", neap.flow)', "lua/neap/numerics/a.lua uses neap.flow")
  found("physics/a.lua", 'require "neap.native"', "lua/neap/physics/a.lua requires neap.native")
  found("physics/a.lua", "check.distance()", "lua/neap/physics/a.lua uses check.distance, which no page shows")
  found("physics/a.lua", "x = s._scope", "lua/neap/physics/a.lua uses the private s._scope")
  found("physics/a.lua", "x = #u.handles", "lua/neap/physics/a.lua uses the private .handles")
  found("numerics/a.lua", '-- neap.flow\nf("neap.run", [[neap.case]]) --[[\nrequire "neap.physics" ]]')
  expect(c_problems { ["gen/a.c"] = '#include "src/base/error.h"' }, "gen/a.c includes src/base/error.h")
  expect(c_problems { ["src/cpu/a.c"] = '#include "src/ranks/world.h"' }, "src/cpu/a.c includes src/ranks/world.h")
  expect(c_problems { ["src/schedule/a"] = '#include "src/twin/twin.h"' }, "src/schedule/a includes src/twin/twin.h")
  expect(c_problems { ["src/cpu/tiles.c"] = "layout->split.rows" }, "src/cpu/tiles.c knows of ranks, by 'split'")
  expect(c_problems { ["src/schedule/a.c"] = "world_rank()" }, "src/schedule/a.c knows of ranks, by 'rank'")
end)
