-- A command's output folder. It never overwrites earlier results unless told to, and then only once the new ones
-- are whole.
local errors = require "neap.errors"
local native = require "neap.native"

---@class neap.Folder
---@field path string Where the results end up.
---@field target string Where they are being written.
---@field manifest string The file that lists the others, written last.
---@field files table<string, boolean>
---@field lock neap.native.Lock
local Folder = {}
Folder.__index = Folder

local WAITING_ROOM = ".neap-unfinished"
local EXTENSIONS = { csv = true, png = true, gif = true, comp = true, spv = true, gp = true }
local NAMES = { ["run.json"] = true, ["final.nc"] = true, frames = true }

---@param name string
---@return string
local function new_path(name)
  native.make_folders "runs"
  local stem, last = name:gsub("[^%w_-]", "_"), 0
  for _, entry in ipairs(native.list_folder "runs") do
    if entry:sub(1, #stem + 1) == stem .. "-" then
      last = math.max(last, tonumber(entry:sub(#stem + 2):match "^%d%d?%d?%d?%d?%d?$") or 0)
    end
  end
  local path
  repeat
    last = last + 1
    path = ("runs/%s-%03d"):format(stem, last)
  until native.make_new_folder(path)
  return path
end

---@param spec { path?: string|true, name: string, force?: boolean, manifest: string, extension?: string }
---@return neap.Folder
function Folder.open(spec)
  local path = type(spec.path) == "string" and tostring(spec.path):gsub("(.)/+$", "%1") or new_path(spec.name)
  native.make_folders(path)
  local lock = native.lock_folder(path)
  if not lock then errors.refuse("another run is writing to %s; choose another --out", path) end
  local self = setmetatable({ path = path, target = path, manifest = spec.manifest, files = {}, lock = lock }, Folder)

  for _, entry in ipairs(native.list_folder(path)) do
    local extension = entry:match "%.(%w+)$" or ""
    if NAMES[entry] or EXTENSIONS[extension] or extension == spec.extension or entry == spec.manifest then
      if not spec.force then
        self.lock:close()
        errors.refuse(
          "%s already holds results (%s); choose another --out, or add --force to replace them",
          path,
          entry
        )
      end
      self.target = path .. "/" .. WAITING_ROOM
    end
  end
  if self.target ~= path then
    native.remove_tree(self.target)
    native.make_folders(self.target)
  end
  return self
end

function Folder:__close() self.lock:close() end

---The path at which to write a file of the results.
---@param name string
---@return string
function Folder:place(name)
  self.files[name] = true
  return self.target .. "/" .. name
end

---@param name string
---@param bytes string
function Folder:write(name, bytes)
  native.write_file(self.target .. "/" .. name, bytes)
  self.files[name] = true
end

---@param number integer
---@return string
function Folder:place_frame(number)
  native.make_folders(self.target .. "/frames")
  return ("%s/frames/%06d.nc"):format(self.target, number)
end

---@param record table
function Folder:write_manifest(record)
  record.files = {}
  for name in pairs(self.files) do
    if native.path_kind(self.target .. "/" .. name) then table.insert(record.files, name) end
  end
  native.write_file(self.target .. "/" .. self.manifest, native.to_json(record))
end

---@param from string
---@param to string
local function move(from, to)
  local moved, problem = os.rename(from, to)
  if not moved then errors.fail("cannot move the new results into place: %s", problem) end
end

---Removes the earlier results, and no file that a user has added.
function Folder:remove_earlier()
  local file <close> = io.open(self.path .. "/" .. self.manifest)
  local earlier = native.from_json(file and file:read "a" or "")
  os.remove(self.path .. "/" .. self.manifest)
  for _, name in ipairs(type(earlier) == "table" and type(earlier.files) == "table" and earlier.files or {}) do
    if type(name) == "string" and name:match "^[%w_][%w_.-]*$" and not self.files[name] then
      os.remove(self.path .. "/" .. name)
    end
  end
  for _, name in ipairs(self.manifest == "run.json" and native.list_folder(self.path .. "/frames") or {}) do
    if name:match "^%d%d%d%d%d%d+%.nc$" then os.remove(self.path .. "/frames/" .. name) end
  end
  if native.path_kind(self.path .. "/frames") == "folder" then os.remove(self.path .. "/frames") end -- Only if empty.
end

---Writes the manifest, and puts the new results in the place of any earlier ones.
---@param record table
function Folder:commit(record)
  self:write_manifest(record)
  if self.target == self.path then return end
  self:remove_earlier()
  for _, name in ipairs(native.list_folder(self.target .. "/frames")) do
    native.make_folders(self.path .. "/frames")
    move(self.target .. "/frames/" .. name, self.path .. "/frames/" .. name)
  end
  for _, name in ipairs(record.files) do
    move(self.target .. "/" .. name, self.path .. "/" .. name)
  end
  move(self.target .. "/" .. self.manifest, self.path .. "/" .. self.manifest)
  native.remove_tree(self.target)
end

return Folder
