-- A run's fields in its folder: final.nc and the frames, each with its index for ParaView.
local fields_file = require "neap.running.output.fields_file"
local native = require "neap.native"
local ranks = require "neap.running.ranks"
local xdmf = require "neap.running.output.xdmf"

local field_results = {}

-- ParaView picks its reader by the extension, and the one for .xdmf leaves out vectors that are joined from components.
local FINAL_INDEX, FRAME_INDEX = "final.xdmf2", "frames.xdmf2"

---@param state neap.State
---@param folder neap.Folder
function field_results.write_final(state, folder)
  fields_file.write_state(state, folder:place "final.nc")
  folder:write(FINAL_INDEX, xdmf.opening .. xdmf.entry(state, "final.nc", state.grid.run.t) .. xdmf.ending)
end

---Writes the frames' index afresh, from those that are on the disk.
---@param state neap.State
---@param folder neap.Folder
field_results.index_frames = ranks.on_first(function(state, folder)
  local names, entries = native.list_folder(folder.target .. "/frames"), {}
  table.sort(names, function(a, b) return #a < #b or #a == #b and a < b end)
  for _, name in ipairs(names) do
    local path = folder.target .. "/frames/" .. name
    local time = name:find "^%d%d%d%d%d%d+%.nc$" and native.netcdf_time(path)
    if time then table.insert(entries, xdmf.entry(state, "frames/" .. name, time, native.netcdf_variables(path))) end
  end
  if entries[1] then return folder:write(FRAME_INDEX, xdmf.opening .. table.concat(entries) .. xdmf.ending) end
  os.remove(folder.target .. "/" .. FRAME_INDEX)
end)

---@param state neap.State
---@param folder neap.Folder
---@param path string The newest frame's.
local add_to_index = ranks.on_first(function(state, folder, path)
  local index = folder:place(FRAME_INDEX)
  if not native.path_kind(index) then return field_results.index_frames(state, folder) end
  native.insert_in_file(index, xdmf.entry(state, path:sub(#folder.target + 2), state.grid.run.t), xdmf.ending)
end)

---@param state neap.State
---@param folder neap.Folder
---@param number integer
function field_results.write_frame(state, folder, number)
  local path = folder:place_frame(number)
  fields_file.write_state(state, path, true)
  add_to_index(state, folder, path)
end

return field_results
