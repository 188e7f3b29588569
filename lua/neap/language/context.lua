-- One run's runtime, clock and options. A script names no run, so the one being built or stepped is kept here.
local check = require "neap.check"
local errors = require "neap.errors"
local native = require "neap.native"
local tracked = require "neap.language.tracked"

local context = {}

---Sees each pass before it is queued, and gives the one to queue. It may also see each parameter that Lua reads.
---@alias neap.Watcher { on_pass: (fun(self, binding: neap.Binding): neap.Binding), on_parameter: function? }

---Something that changes with the clock, as a time series does.
---@class neap.Follower
---@field follow fun(self) The clock has been set.
---@field sets_breaks boolean Steps that adapt land on its breaks.
---@field break_after fun(self, t: number): number?
---@field check_reaches fun(self, t: number, tolerance: number) Refuses a time after its end.

---@class neap.Context
---@field name string The model's.
---@field settings neap.Settings
---@field arithmetic string Its precision, or f32 where that is f16, which is only for storage.
---@field runtime neap.native.Runtime
---@field tape? neap.Tape In a run that is differentiated. It is then also the runtime.
---@field given table<string, any> Options from the user.
---@field options table<string, neap.Option> Options that the model has declared.
---@field t number
---@field dt number
---@field step integer
---@field step_from? number The start of the step that is being taken.
---@field step_to? number
---@field is_choosing_dt? boolean
---@field has_varied_dt? boolean A step's length was computed from what a gradient is taken by.
---@field movers neap.ParticleMover[] Of all the particles that have been made.
---@field followers neap.Follower[]
---@field params table<string, { handle: lightuserdata }> Theirs and the clock's, which kernels on any grid can read.
---@field epochs table<boolean, number> The date (at true) and the time of day that t = 0 stands for.
---@field made { field: neap.Field[], parameter: neap.Parameter[], state: neap.State[] } While the model was built.
---@field by_script table<any, boolean> Which of those the script made itself.
---@field is_built boolean
---@field inputs table<string, any> The paths of the files that it has read since it was built.
---@field logs table<string, file*> By path, the files that its script has opened to write.
---@field modules table<string, any> The user's, by name.
---@field folder? string Its script's.
---@field readings any[] What its script has read of the time.
---@field scripts string[] The text of each file of the user's that has run.
---@field overrides? neap.Overrides While a model is built to be run.
---@field tuning? neap.Tuning Likewise, if anything is to be replaced or differentiated by.
---@field on_state? fun(state: neap.State, number: integer)
---@field watcher? neap.Watcher
---@field traces neap.Trace[] Every kernel that has been bound.
---@field traces_by_form table<string, neap.Trace>
---@field bindings table
---@field definitions table<string, { steps: integer, step?: integer }>
---@field feeds table<neap.Field, neap.Field[]> The fields that kernels in f32 or f16 write from each.
---@field roundings table<string, table> What those kernels have lost to rounding.
---@field plotted neap.Prepared[] For the quantities that plots were last given.
---@field tracing neap.Trace|false
---@field hook_tested boolean
---@field inner_runs integer How many times its script has called neap.run.
---@field only_options? boolean The script is run only to list its options, so unknown ones are no error.
---@field has_bad_option? boolean The last error was about an option's value.
---@field trace_seconds number
---@field ids integer
---@field holds table<string, integer> How many values of each kind it has held.
local Context = { __neap = true }
Context.__index = Context

---@type neap.Context[] Innermost last: a script can start runs of its own.
local entered = {}

---@param name string
---@param given table<string, any>
---@param settings neap.Settings
---@return neap.Context
function context.new(name, given, settings)
  local runtime = native.runtime(settings.backend, settings.threads, settings.device, settings.stress)
  local tape = settings.new_tape and settings.new_tape(runtime)
  runtime = tape or runtime
  local self = setmetatable({
    name = name,
    given = given,
    settings = settings,
    arithmetic = settings.precision == "f64" and "f64" or "f32",
    runtime = runtime,
    tape = tape,
    holds = {},
    options = {},
    t = 0.0,
    dt = 0 / 0,
    step = 0,
    followers = {},
    movers = {},
    params = { ["clock t"] = { handle = runtime:parameter(0) }, ["clock dt"] = { handle = runtime:parameter(0 / 0) } },
    epochs = {},
    made = { field = {}, parameter = {}, state = {} },
    by_script = {},
    is_built = false,
    scripts = {},
    readings = {},
    inputs = {},
    logs = {},
    modules = {},
    traces = {},
    traces_by_form = {},
    bindings = {},
    definitions = {},
    feeds = {},
    roundings = {},
    plotted = {},
    tracing = false,
    hook_tested = false,
    inner_runs = 0,
    ids = 0,
    trace_seconds = 0,
  }, Context)
  if tape then tape.run = self end
  return self
end

---@return neap.Context?
function context.active() return entered[#entered] end

---@return neap.Context
function context.current()
  if not entered[1] then errors.refuse "this must be called from a model, while it is being built or run" end
  return entered[#entered]
end

---Tells checkpoints of a file that the steps depend on.
---@param path string
function context.note_input(path)
  local run = context.active()
  if run and run.is_built then run.inputs[path] = true end
end

---Makes this the current run until the returned value is closed.
---@return table
function Context:enter()
  table.insert(entered, self)
  return setmetatable({}, { __close = function() table.remove(entered) end })
end

---@return integer
function Context:new_id()
  self.ids = self.ids + 1
  return self.ids
end

---A value that a gradient takes to be fixed. The runs of a Taylor test get those of the recorded one, in their order.
---@generic T
---@param value T
---@param kind string
---@return T
function Context:hold(value, kind)
  local held = self.settings.held
  if not held then return value end
  local n, values = (self.holds[kind] or 0) + 1, held[kind] or {}
  self.holds[kind], held[kind] = n, values
  if kind == "dt" and tracked.is(value) then self.has_varied_dt = true end
  if self.tape or values[n] == nil then values[n] = tracked.plain(value) end
  return values[n]
end

---A clock that stands still while kernels are traced and compiled.
---@return number
function Context:working_seconds() return native.seconds() - self.runtime:compile_seconds() - self.trace_seconds end

---Notes what checkpoints will hold.
---@generic T
---@param kind "field"|"parameter"|"state"
---@param object T
---@return T
function Context:add(kind, object)
  if self.is_built then return object end
  table.insert(self.made[kind], object)
  self.by_script[object] = errors.is_called_by_script()
  if kind == "state" and self.on_state then self.on_state(object, #self.made.state) end
  return object
end

---The cache of one kernel's bindings to one state or grid.
---@param kernel neap.Kernel
---@param owner table
---@return table
function Context:bindings_of(kernel, owner)
  local by_owner = self.bindings[kernel] or {}
  self.bindings[kernel], by_owner[owner] = by_owner, by_owner[owner] or {}
  return by_owner[owner]
end

---@param t number
---@param dt number
function Context:set_clock(t, dt)
  self.t, self.dt = t, dt
  self.runtime:set(self.params["clock t"].handle, t)
  self.runtime:set(self.params["clock dt"].handle, dt)
  for _, follower in ipairs(self.followers) do
    follower:follow()
  end
end

---The precision of fields that name none.
---@return string
function context.precision() return context.current().settings.precision end

---@return string
function context.arithmetic() return context.current().arithmetic end

---Sets the time that kernels and boundaries see until the step ends, as a Runge-Kutta stage needs.
---@param t number
function context.set_time(t)
  check.that(check.is_finite(t), "the time", "a finite number", t)
  local run = context.current()
  run:set_clock(t, run.dt)
end

return context
