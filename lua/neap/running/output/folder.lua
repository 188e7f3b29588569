-- A command's output folder. It never overwrites earlier results unless told to, and then only once the new ones
-- are whole.
local errors = require "neap.errors"
local native = require "neap.native"
local ranks = require "neap.running.ranks"

---@class neap.Folder
---@field path string Where the results end up.
---@field target string Where they are being written.
---@field manifest string The file that lists the others, written last.
---@field files table<string, boolean>
---@field has_checkpoint boolean
---@field lock? neap.native.Lock The first rank's.
local Folder = { checkpoint = "checkpoint.nc", journal = "checkpoint.series", latest = "latest.nc" }
Folder.__index = Folder

local WAITING_ROOM = ".neap-unfinished"
local HIDDEN_MANIFEST = ".neap-running.json" -- Scripts take the manifest itself for the sign that a run has ended.
local EXTENSIONS = { csv = true, png = true, gif = true, comp = true, spv = true, gp = true, xdmf2 = true }
local NAMES = { ["run.json"] = true, ["final.nc"] = true, [Folder.checkpoint] = true, frames = true }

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

---@class neap.FolderSpec
---@field path? string|true
---@field name string
---@field force? boolean
---@field manifest string
---@field extension? string
---@field can_resume? fun(manifest: table): boolean Whether results with no checkpoint are this run's own.

---@param path string
---@return table
local function read_manifest(path)
  local file <close> = io.open(path)
  local manifest = native.from_json(file and file:read "a" or "")
  return type(manifest) == "table" and manifest or {}
end

---Where to write: in the folder, or in its waiting room while it holds earlier results.
---@param path string
---@param spec neap.FolderSpec
---@return string
local function choose_target(path, spec)
  local room = path .. "/" .. WAITING_ROOM
  for _, place in ipairs(spec.can_resume and { room, path } or {}) do
    if
      native.path_kind(place .. "/" .. Folder.checkpoint)
      or spec.can_resume(read_manifest(place .. "/" .. spec.manifest))
      or spec.can_resume(read_manifest(place .. "/" .. HIDDEN_MANIFEST))
    then
      return place
    end
  end
  for _, entry in ipairs(native.list_folder(path)) do
    local extension = entry:match "%.(%w+)$" or ""
    if NAMES[entry] or EXTENSIONS[extension] or extension == spec.extension or entry == spec.manifest then
      if not spec.force then
        local more = entry == Folder.checkpoint and ", or --resume to go on from them" or ""
        errors.refuse(
          "%s already holds results (%s); choose another --out, or add --force to replace them%s",
          path,
          entry,
          more
        )
      end
      native.remove_tree(room)
      native.make_folders(room)
      return room
    end
  end
  return path
end

---The checkpoint that --resume would go on from.
---@param path string
---@return string?
Folder.find_checkpoint = ranks.on_first(function(path)
  for _, place in ipairs { path .. "/" .. WAITING_ROOM, path } do
    if native.path_kind(place .. "/" .. Folder.checkpoint) then return place .. "/" .. Folder.checkpoint end
  end
end)

---@param spec neap.FolderSpec
---@return neap.Folder
function Folder.open(spec)
  local lock
  local self = ranks.on_first(function()
    local path = type(spec.path) == "string" and tostring(spec.path):gsub("(.)/+$", "%1") or new_path(spec.name)
    native.make_folders(path)
    lock = native.lock_folder(path) or errors.refuse("another run is writing to %s; choose another --out", path)
    local _ <close> = setmetatable({}, { __close = function(_, problem) return problem and lock:close() end })
    local target = choose_target(path, spec)
    local has_checkpoint = native.path_kind(target .. "/" .. Folder.checkpoint) ~= nil
    return { path = path, target = target, has_checkpoint = has_checkpoint }
  end)()
  self.manifest, self.files, self.lock = spec.manifest, {}, lock
  return setmetatable(self, Folder)
end

function Folder:__close()
  if self.lock then self.lock:close() end
end

---The path at which to write a file of the results.
---@param name string
---@return string
function Folder:place(name)
  self.files[name] = true
  return self.target .. "/" .. name
end

---@param name string
---@param bytes string
function Folder:write(name, bytes) native.write_file(self:place(name), bytes) end

---@param number integer
---@return string
function Folder:place_frame(number)
  native.make_folders(self.target .. "/frames")
  return ("%s/frames/%06d.nc"):format(self.target, number)
end

---@param folder string
---@param first integer
local function remove_frames(folder, first)
  for _, name in ipairs(native.list_folder(folder .. "/frames")) do
    if (tonumber(name:match "^(%d%d%d%d%d%d+)%.nc$") or -1) >= first then os.remove(folder .. "/frames/" .. name) end
  end
end

---Removes what a killed attempt left after its checkpoint: frames from this number on, and half-written files.
---@param first integer
function Folder:drop_frames(first)
  remove_frames(self.target, first)
  for _, folder in ipairs { self.target, self.target .. "/frames" } do
    for _, name in ipairs(native.list_folder(folder)) do
      if name:match "^%.draft%-%x+$" then os.remove(folder .. "/" .. name) end
    end
  end
end

---@param folder string
local function remove_checkpoint(folder)
  for _, name in ipairs { Folder.checkpoint, Folder.journal, Folder.latest } do
    os.remove(folder .. "/" .. name)
  end
end

function Folder:drop_checkpoint() remove_checkpoint(self.target) end

---@param record table
---@param is_hidden? boolean
function Folder:write_manifest(record, is_hidden)
  record.files = {}
  for name in pairs(self.files) do
    if native.path_kind(self.target .. "/" .. name) then table.insert(record.files, name) end
  end
  native.write_file(self.target .. "/" .. (is_hidden and HIDDEN_MANIFEST or self.manifest), native.to_json(record))
  if not is_hidden then os.remove(self.target .. "/" .. HIDDEN_MANIFEST) end
end

---@param from string
---@param to string
local function move(from, to)
  local moved, problem = os.rename(from, to)
  if not moved then errors.fail("cannot move the new results into place: %s", problem) end
end

---Removes the earlier results, and no file that a user has added.
function Folder:remove_earlier()
  local earlier = read_manifest(self.path .. "/" .. self.manifest)
  os.remove(self.path .. "/" .. self.manifest)
  for _, name in ipairs(type(earlier.files) == "table" and earlier.files or {}) do
    if type(name) == "string" and name:match "^[%w_][%w_.-]*$" and not self.files[name] then
      os.remove(self.path .. "/" .. name)
    end
  end
  if self.manifest ~= "run.json" then return end
  remove_checkpoint(self.path)
  os.remove(self.path .. "/" .. HIDDEN_MANIFEST)
  os.remove(self.path .. "/frames.xdmf2") -- A killed run's manifest does not list it.
  remove_frames(self.path, 0)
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

for _, name in ipairs { "write", "place_frame", "drop_frames", "drop_checkpoint", "write_manifest", "commit" } do
  Folder[name] = ranks.on_first(rawget(Folder, name))
end

return Folder
