-- Decides when a run writes a checkpoint, and what happens if it cannot.
local Checkpoints = require "neap.running.checkpoint"
local Folder = require "neap.running.output.folder"
local errors = require "neap.errors"
local identity = require "neap.running.checkpoint.identity"
local journal = require "neap.running.checkpoint.journal"
local native = require "neap.native"

---@class neap.Keeper
---@field run neap.Context
---@field recorder neap.Recorder
---@field checkpoints neap.Checkpoints
---@field every? integer
---@field is_lasting boolean The checkpoint stays when the run has ended well.
---@field step? integer That of the folder's checkpoint, if it can be resumed.
---@field kept_at number When the last was written, or the run began.
---@field period number Seconds from that to the next.
---@field journal? neap.JournalMark
---@field noted table<string, boolean>
local Keeper = {}
Keeper.__index = Keeper

-- Checkpoints by the clock take about a fiftieth of the time, within these periods.
local WORK_FOR_EACH_WRITE, SHORTEST_PERIOD, LONGEST_PERIOD = 50, 60, 600
-- Bytes a second. A large run that is over sooner is cheaper to repeat than to insure against a mistake in its results.
local INSURED_RATE, ALWAYS_INSURED = 2e7, 2 ^ 25

---@param run neap.Context
---@param model neap.Model
---@param recorder neap.Recorder
---@param when? function
---@return neap.Keeper
function Keeper.new(run, model, recorder, when)
  local settings, animated = run.settings, recorder.pictures.list[1]
  return setmetatable({
    run = run,
    recorder = recorder,
    checkpoints = Checkpoints.new(run, model, when, animated and animated.identity),
    every = settings.checkpoint_every,
    is_lasting = (settings.resume or settings.checkpoint_every or settings.checkpoint_seconds) and true or false,
    kept_at = native.seconds(),
    period = settings.checkpoint_seconds or SHORTEST_PERIOD,
    noted = {},
  }, Keeper)
end

---Adds to a resumed run's settings what its script needs to know of the earlier attempt.
---@param how neap.Settings
function Keeper.recall(how)
  local path = Folder.find_checkpoint(tostring(how.out))
  local is_read, record = pcall(Checkpoints.read, path or "")
  if not is_read then return end -- What is wrong with it is told once the model is built.
  how.readings, how.logs = record.readings, record.logs
end

---Restores the model, if the folder has a checkpoint. An attempt that died before its first is simply replaced.
---@return table? progress
function Keeper:resume()
  local recorder = self.recorder
  -- As run.json would hold it, where Latin-1 has become UTF-8.
  local command = native.from_json(native.to_json(identity.command(self.run)))
  recorder:open_folder(function(manifest)
    return manifest.status ~= "done"
      and type(manifest.options) == "table"
      and not identity.other_command(command, manifest)
  end)
  if not recorder.folder.has_checkpoint then return nil end
  local saved = self.checkpoints:restore(recorder.folder:place(Folder.checkpoint))
  journal.restore(recorder.series, saved.series, recorder.folder:place(Folder.journal))
  recorder.frames = saved.frames
  if saved.same_picture then recorder.pictures.film = saved.film end
  self.step, self.journal = self.run.step, saved.series.journal
  self.every = self.every or saved.loop.checkpoint_every
  return saved
end

---The same on every rank.
---@return number
function Keeper:unkept_seconds() return native.greatest(native.seconds() - self.kept_at) end

---@return "asked"|"timed"|nil
function Keeper:due()
  local step = self.run.step
  if step == self.step or step == 0 then return nil end
  return self.every and step % self.every == 0 and "asked" or self:unkept_seconds() >= self.period and "timed" or nil
end

---@return boolean
function Keeper:wants_the_end()
  if self.is_lasting then return true end
  local bytes = native.greatest(self.run.runtime:describe().slab_bytes)
  return not self.checkpoints.reach.doubt and bytes <= math.max(ALWAYS_INSURED, self:unkept_seconds() * INSURED_RATE)
end

---@param progress table The loop's and the clock's.
---@return string? problem Why the run cannot be resumed from here.
function Keeper:write(progress)
  local recorder, began, snapshot = self.recorder, native.seconds(), self.checkpoints:take()
  local doubt = snapshot.record.doubt
  if doubt and not self.is_lasting then return doubt end
  progress.loop.checkpoint_every, progress.frames, progress.film = self.every, recorder.frames, recorder.pictures.film
  progress.series = journal.save(recorder.series, self.journal, recorder.folder:place(Folder.journal))
  -- One that can be resumed is never given up for one that cannot.
  local path = recorder.folder:place(doubt and self.step and Folder.latest or Folder.checkpoint)
  self.checkpoints:write(snapshot, path, progress)
  self.journal, self.step = progress.series.journal, doubt and self.step or not doubt and self.run.step or nil
  local took = native.greatest(native.seconds() - began)
  self.period = self.run.settings.checkpoint_seconds
    or math.max(SHORTEST_PERIOD, math.min(WORK_FOR_EACH_WRITE * took, LONGEST_PERIOD))
  return doubt and ("%s keeps the fields, but cannot be resumed: %s"):format(path, doubt)
end

---Only one that the user has asked for can stop the run.
---@param progress table
---@param reason "asked"|"timed"|"end"
function Keeper:keep(progress, reason)
  self.is_lasting = self.is_lasting or reason ~= "end"
  local is_written, problem = errors.try(self.write, self, progress)
  self.kept_at = native.seconds()
  if not is_written and reason == "asked" then error(problem) end
  if not is_written then problem = "no checkpoint was written: " .. tostring(problem) end
  if problem and self.is_lasting and not self.noted[problem] then errors.note("%s", problem) end
  self.noted[problem or ""] = true
end

---How to go on after the run has stopped.
---@return string
function Keeper:advice()
  local advice = "; to go on from step %d, repeat the command with --resume --out %s"
  return self.step and advice:format(self.step, self.recorder.folder.path) or ""
end

return Keeper
