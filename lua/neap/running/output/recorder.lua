-- Writes a run's folder: frames as it goes, and the rest at the end.
local Folder = require "neap.running.output.folder"
local Pictures = require "neap.running.output.pictures"
local check = require "neap.check"
local csv = require "neap.running.output.csv"
local count_edits = require "neap.language.state".count_edits
local errors = require "neap.errors"
local field_results = require "neap.running.output.field_results"
local identity = require "neap.running.checkpoint.identity"
local native = require "neap.native"
local plot = require "neap.running.output.plot"
local ranks = require "neap.running.ranks"
local result_tables = require "neap.running.output.result_tables"

---@class neap.Recorder
---@field run neap.Context
---@field model neap.Model
---@field series neap.Series
---@field pictures neap.Pictures
---@field folder? neap.Folder Opened only once the model has shown that it can start.
---@field has_begun? boolean Before that, a failure leaves the folder as it was.
---@field frames integer
---@field series_due number When series.csv is next written.
---@field final_edits? integer How often the fields had been written when they were saved at the end.
---@field more? table Other keys for run.json.
---@field results? table As run.json holds them.
local Recorder = {}
Recorder.__index = Recorder

local FORMAT = 3
local SECONDS_BETWEEN_SAVES, WORK_FOR_EACH_SAVE = 10, 50
local MOST_PANELS = 12

---@param run neap.Context
---@param model neap.Model
---@param series neap.Series
---@return neap.Recorder
function Recorder.new(run, model, series)
  return setmetatable({
    run = run,
    model = model,
    series = series,
    pictures = Pictures.new(model),
    frames = 0,
    series_due = native.seconds() + SECONDS_BETWEEN_SAVES,
  }, Recorder)
end

function Recorder:__close()
  if self.has_begun then native.hold_signals(false) end
  if self.folder then self.folder:__close() end
end

---@param self neap.Recorder
---@param only_if_old? boolean
Recorder.write_series = ranks.on_first(function(self, only_if_old)
  local began = native.seconds()
  if only_if_old and began < self.series_due then return end
  self.folder:write("series.csv", csv.format(self.series.names, self.series.columns))
  self.series_due = began + math.max(SECONDS_BETWEEN_SAVES, WORK_FOR_EACH_SAVE * (native.seconds() - began))
end)

---@param is_frame boolean
---@param is_snapshot boolean
---@param is_last? boolean
function Recorder:record(is_frame, is_snapshot, is_last)
  if is_frame then
    field_results.write_frame(self.model, self.folder, self.frames)
    self.frames = self.frames + 1
  end
  if is_snapshot then self.pictures:snapshot(is_last) end
  self:write_series(true)
end

---@param can_resume? fun(manifest: table): boolean
function Recorder:open_folder(can_resume)
  local settings = self.run.settings
  self.folder = self.folder
    or Folder.open {
      path = settings.out,
      name = self.run.name,
      force = settings.force,
      manifest = "run.json",
      can_resume = can_resume,
    }
end

---From here on the folder is this run's.
function Recorder:take_folder()
  local settings = self.run.settings
  self.has_begun = true
  native.hold_signals(true)
  local is_announced = settings.resume or settings.checkpoint_every or settings.checkpoint_seconds
  self.folder:write_manifest(self:describe "running", not is_announced)
  if settings.resume then
    self.folder:drop_frames(self.frames)
    field_results.index_frames(self.model.state, self.folder)
  end
end

---@param has_frames boolean
function Recorder:begin(has_frames)
  self.pictures:rehearse()
  self:open_folder()
  self:take_folder()
  self:record(has_frames, true)
end

---@param status string
---@return table
function Recorder:describe(status)
  local run, backend = self.run, self.run.runtime:describe()
  return {
    format = FORMAT,
    version = native.version,
    status = status,
    model = run.name,
    options = identity.command(run).options,
    init = run.settings.init,
    ranks = native.ranks,
    messages = native.ranks > 1 and backend.messages or nil,
    message_bytes = native.ranks > 1 and backend.message_bytes or nil,
    backend = run.settings.backend,
    device = backend.device,
    threads = backend.threads > 0 and backend.threads or nil,
    precision = run.settings.precision,
    steps = run.step,
    time = run.t,
    cells = self.model.state.grid.cells,
    slab_bytes = backend.slab_bytes,
    compile_seconds = run.runtime:compile_seconds(),
    results = self.results,
  }
end

---@param comparisons neap.Comparison[]
function Recorder:plot(comparisons)
  local names, columns, histories, references = self.series.names, self.series.columns, {}, {}
  for n = 3, #columns.time > 1 and math.min(#names, 2 + MOST_PANELS) or 0 do
    histories[n - 2] = { title = names[n], x = "time", plot.history(columns.time, columns[names[n]]) }
  end
  if histories[1] then
    local files = plot.files("series", histories, { png_only = true })
    self.folder:write("series.png", files["series.png"] or errors.fail(plot.missing))
  end
  for n, comparison in ipairs(comparisons) do
    references[n] = comparison.panel()
  end
  if references[1] and not plot.write(self.folder, "reference", references) then errors.fail(plot.missing) end
end

---Saves the final fields before a script's results can fail. A full disk is reported once those have been printed.
function Recorder:secure_fields()
  local is_written = pcall(field_results.write_final, self.model, self.folder)
  self.final_edits = is_written and count_edits(self.model.state) or nil
end

---@param result neap.Result
---@param keeps_checkpoint? boolean
---@return string path
function Recorder:finish(result, keeps_checkpoint)
  if self.final_edits ~= count_edits(self.model.state) then field_results.write_final(self.model, self.folder) end
  self:write_series()
  self.results = result_tables.write(self.model, result.results, self.folder)
  local record = self:describe "done"
  record.step_seconds, record.startup_seconds = result.step_seconds, result.startup_seconds
  check.merge(record, result.counts, self.more)
  self.pictures:write(self.folder)
  -- The numbers are saved, so a plot that cannot be drawn does not undo the run.
  local is_drawn, problem = pcall(self.plot, self, result.comparisons)
  if not is_drawn then errors.note("%s", tostring(problem)) end
  record.peak_bytes = math.floor(native.greatest(native.peak_memory()))
  if not keeps_checkpoint then self.folder:drop_checkpoint() end
  self.folder:commit(record)
  return self.folder.path
end

---Keeps what a failed run had measured, as far as the disk allows.
---@param problem neap.Error
function Recorder:abandon(problem)
  if not self.has_begun then return end
  local record = self:describe(problem.status > 128 and "interrupted" or "failed")
  record.error = problem.message
  pcall(self.write_series, self)
  pcall(self.folder.write_manifest, self.folder, record)
  if self.folder.target ~= self.folder.path then
    problem.message = ("%s\nThe earlier results in %s are untouched; this run's are in %s"):format(
      problem.message,
      self.folder.path,
      self.folder.target
    )
  end
end

return Recorder
