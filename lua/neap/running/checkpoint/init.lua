-- All that a run needs to go on with the same bits, in one NetCDF file. docs/formats.md describes it.
local errors = require "neap.errors"
local fields_file = require "neap.running.output.fields_file"
local files = require "neap.running.checkpoint.files"
local identity = require "neap.running.checkpoint.identity"
local lists = require "neap.language.sets.list"
local native = require "neap.native"
local readings = require "neap.running.checkpoint.readings"
local restore_format_1 = require "neap.running.checkpoint.format_1"
local revive = require "neap.running.checkpoint.revive"
local serial = require "neap.running.serial"

---@class neap.Checkpoints
---@field run neap.Context
---@field model neap.Model
---@field identity neap.Identity
---@field reach neap.Reach
local Checkpoints = {}
Checkpoints.__index = Checkpoints

local FORMAT = 3

---@param run neap.Context
---@param model neap.Model Newly built.
---@param when? function The stopping rule in use.
---@param picture any What the animation shows.
---@return neap.Checkpoints
function Checkpoints.new(run, model, when, picture)
  files.settle(run)
  local own, reach = identity.take(run, model, when, picture)
  return setmetatable({ run = run, model = model, identity = own, reach = reach }, Checkpoints)
end

---@class neap.Snapshot
---@field record table
---@field fields table<string, neap.Field> By the name of their variables.

---The model's own fields keep their names. The rest, such as a method's, are numbered.
---@param snapshot neap.Snapshot
---@param nodes neap.Node[]
function Checkpoints:add_fields(snapshot, nodes)
  local own, counts = {}, {}
  for name, field in pairs(self.model.state._scope.fields) do
    own[field] = own[field] or name
  end
  for _, node in ipairs(nodes) do
    local field = node.value
    if node.kind == "field" then
      field:before_read()
      counts[field.name] = (counts[field.name] or 0) + (own[field] and 0 or 1)
      local variable = self.run.runtime:holds(field.handles[1])
        and field.grid.cell_count > 0
        and (own[field] or field.name .. "." .. counts[field.name])
      snapshot.record.fields[node.name] = { variable = variable, edits = field.edits, was = node.digest }
      if variable then snapshot.fields[variable] = field end
    end
  end
end

---What a checkpoint would hold now. Its record has a `doubt` if it could not be resumed exactly.
---@return neap.Snapshot
function Checkpoints:take()
  local run, nodes = self.run, {}
  for n, node in ipairs(self.reach.list) do
    nodes[n] = node
    if node.kind == "field" then node.value:before_read() end -- What it has put off may change other values.
  end
  local changes, new, doubt = self.reach:changes()
  local record = { identity = self.identity, changes = changes, doubt = doubt, fields = {}, readings = run.readings }
  record.inputs, record.logs = files.digests(run.inputs), files.lengths(run.logs)
  local snapshot = { record = record, fields = {} }
  self:add_fields(snapshot, table.move(new, 1, #new, #nodes + 1, nodes))
  record.step, record.draws, record.random = run.step, run.runtime:describe().draws, readings.random_state()
  return snapshot
end

---@param snapshot neap.Snapshot
---@param path string
---@param progress table Plain values of the loop's and the recorder's.
function Checkpoints:write(snapshot, path, progress)
  snapshot.record.progress = progress
  local record = { format = FORMAT, bytes = serial.encode(snapshot.record, true) }
  fields_file.write(self.model.state.grid, snapshot.fields, path, record)
end

---@param path string
---@return table record
---@return integer format
function Checkpoints.read(path)
  local format, bytes = native.netcdf_record(path)
  if not format then errors.refuse("%s is not a checkpoint of Neap's", path) end
  if format > FORMAT then
    local message = "%s has checkpoint format %d, newer than the %d that this version reads; use a newer Neap"
    errors.refuse(message, path, format, FORMAT)
  end
  local record = serial.decode(bytes or "")
  if type(record) ~= "table" or not record.progress or format > 1 and not record.identity then
    errors.refuse("%s is damaged", path)
  end
  return record, format --[[@as integer]]
end

---Why a record is not this run's.
---@param earlier neap.Identity
---@return string? difference
---@return boolean? is_older It is this run's, but Neap's methods have changed.
function Checkpoints:difference(earlier)
  local now = self.identity
  local stepping = identity.other_stepping(now, earlier, self.reach)
  if not stepping and now.model == earlier.model and now.precision == earlier.precision then return nil end
  local program = identity.other_program(now, earlier)
  if not program and now.neap ~= earlier.neap then return nil, true end
  if not program and now.device ~= earlier.device and identity.is_within_rounding(now, earlier, self.reach) then
    return nil
  end
  local is_edited = table.concat(now.scripts) ~= table.concat(earlier.scripts)
  local cause = is_edited and "the model's script" or "what the model reads or computes as it starts"
  return identity.other_command(now, earlier) or ("%s has changed (%s)"):format(cause, stepping)
end

---@param record table
---@param path string
---@param is_older? boolean Only the script's own values come back, and a method starts again from those.
function Checkpoints:put_back(record, path, is_older)
  local function is_wanted(node, was)
    if is_older then return node.is_users or self.run.by_script[node.value] end
    return node.is_new or self.identity.stepping[node.name] == node.digest or was == node.digest
  end
  local nodes = revive(self.reach, record.changes, is_wanted)
  local function read_fields(are_listed)
    for name, saved in pairs(record.fields) do
      local node = nodes[name]
      local field = node and node.kind == "field" and is_wanted(node, saved.was) and node.value
      if field and field.grid.is_list == are_listed then
        fields_file.restore(field, is_older and field.edits + 1 or saved.edits, path, saved.variable)
        if field.grid.cell_count == 0 then field:set(0) end
      end
    end
  end
  read_fields(false)
  for _, node in ipairs(self.reach.list) do
    local line = node.kind == "grid" and node.value
    local mask = line and line.mask and self.reach.nodes[line.mask]
    if mask and record.fields[mask.name] and is_wanted(mask, record.fields[mask.name].was) then
      lists.follow_mask(line, line.host:range())
    end
  end
  read_fields(true)
end

---Puts a newly built model where the checkpoint's was.
---@param path string
---@return table progress With `same_when` and `same_picture`.
function Checkpoints:restore(path)
  local run, record, format = self.run, Checkpoints.read(path)
  if record.doubt then
    local message = "cannot resume from %s: %s. To start from its fields, give it to --init, with another --out"
    errors.refuse(message, path, record.doubt)
  end
  local earlier = record.identity or self.identity
  local difference, is_older
  if format == 1 then
    difference, is_older = identity.other_program(self.identity, record), true
  else
    difference, is_older = self:difference(earlier)
  end
  run.inputs = record.inputs or {}
  difference = difference or files.changed(run.inputs)
  if difference then
    errors.refuse("cannot resume from %s: %s. Undo that, or start a new run in another folder", path, difference)
  end
  local is_restored, problem = pcall(format == 1 and restore_format_1 or self.put_back, self, record, path, is_older)
  if not is_restored then errors.refuse("cannot resume from %s: %s", path, tostring(problem)) end
  if is_older then
    local message = "%s is from another version of Neap. The run goes on from its stored fields, by this version's "
      .. "methods and defaults"
    errors.note(message, path)
  end
  files.cut_back(run.logs, record.logs or {})
  readings.random_state(record.random)
  run.step = record.step
  run.runtime:begin_step(record.step, record.draws)
  local progress = record.progress
  progress.same_when = is_older or earlier.when == self.identity.when
  progress.same_picture = is_older or earlier.picture == self.identity.picture
  progress.has_remembering_rule = false
  for name, change in pairs(record.changes or {}) do
    if change.was and not earlier.stepping[name] then progress.has_remembering_rule = true end
  end
  return progress
end

return Checkpoints
