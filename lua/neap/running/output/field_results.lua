-- A run's fields in its folder: final.nc and the frames, each with its index for ParaView, and GeoTIFFs.
local fields_file = require "neap.running.output.fields_file"
local grids = require "neap.language.grid"
local native = require "neap.native"
local ranks = require "neap.running.ranks"
local xdmf = require "neap.running.output.xdmf"

local field_results = {}

-- ParaView picks its reader by the extension, and the one for .xdmf leaves out vectors that are joined from components.
local FINAL_INDEX, FRAME_INDEX = "final.xdmf2", "frames.xdmf2"

---@param model neap.Model
---@param folder neap.Folder
local function write_geotiffs(model, folder)
  local grid, own = model.state.grid, model.state._scope.fields
  for name, output in pairs(grid.map and model.outputs or {}) do
    if output.geotiff then
      local path, frame = folder:place(name .. ".tif"), grids.raster_frame(grid, 1)
      local mask = output.masked and model.mask and own[model.mask].handles[1] or nil
      own[name]:before_read()
      native.write_geotiff(grid.run.runtime, own[name].handles[1], path, frame, output.units, output.no_data, mask)
    end
  end
end

---@param model neap.Model
---@param folder neap.Folder
function field_results.write_final(model, folder)
  local state = model.state
  fields_file.write_state(model, folder:place "final.nc")
  folder:write(FINAL_INDEX, xdmf.opening .. xdmf.entry(state, "final.nc", state.grid.run.t) .. xdmf.ending)
  write_geotiffs(model, folder)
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

---@param model neap.Model
---@param folder neap.Folder
---@param number integer
function field_results.write_frame(model, folder, number)
  local path = folder:place_frame(number)
  fields_file.write_state(model, path, true)
  add_to_index(model.state, folder, path)
end

return field_results
