local Folder = require "neap.running.output.folder"
local Trace = require "neap.language.trace"
local errors = require "neap.errors"
local native = require "neap.native"
local runs = require "neap.running.runs"
local settings = require "neap.running.settings"

local LAYOUT = {
  index = "Cell (i, j, k) is element i + j stride[1] + k stride[2] from a field's pointer, which is at cell (0, 0, 0).",
  halo = "The caller fills the ghost cells from each input's `low` to its `high`. C reads up to 4 KiB beyond them.",
  aliasing = "An output may be one of the inputs only if that input's `low` and `high` are zero.",
  listed = "A `listed` kernel runs on `entries` cells, sorted by z, y and x. Its first inputs are their indices.",
  c = {
    entry = "void neap_kernel(NeapCall *)",
    flags = "-std=c11 -O2 -march=native -ffp-contract=off -fno-math-errno",
  },
  glsl = {
    target = "vulkan1.2",
    local_size = 128,
    tile = "A kernel with a `tile` has groups of 256, each of which takes that many cells along x and y.",
    push_constants = "The address of a `Call` block at byte 0, and the first group as four ints at byte 16.",
    addresses = "`Call.address` has each input's, then each output's, then that of each parameter as a double.",
  },
}

---A kernel's arguments, in the order in which it takes them.
---@param trace neap.Trace
---@param name string
---@param tile? integer[]
---@return table
local function describe(trace, name, tile)
  local form = trace.recipe.form
  local kernel = {
    name = name,
    description = trace.recipe.label,
    role = form.reduce or form.thin and "boundary" or "stencil",
    listed = trace.scope.list and true or nil,
    loop_axes = form.axes,
    dim = trace.grid.dim,
    real = trace.real,
    tile = tile,
    params = trace.params,
    inputs = {},
    outputs = {},
  }
  for n, input in ipairs(trace.inputs) do
    kernel.inputs[n] = trace.builder:describe_input(n - 1)
    kernel.inputs[n].name = Trace.find_field(trace.scope, input.field):component_name(input.component, input.field)
  end
  for n, output in ipairs(trace.outputs) do
    kernel.outputs[n] = { name = output.name, type = output.precision }
  end
  return kernel
end

---@param folder neap.Folder
---@param traces neap.Trace[]
---@return table[]
local function write_kernels(folder, traces)
  local kernels, written, counts = {}, {}, {}
  for _, trace in ipairs(traces) do
    local c = trace.builder:c_text()
    if not written[c] then
      local stem = trace.recipe.name:gsub("[^%w]+", "_"):sub(1, 64):gsub("^_?$", "kernel")
      counts[stem], written[c] = (counts[stem] or 0) + 1, true
      local name = counts[stem] > 1 and stem .. "-" .. counts[stem] or stem
      local glsl, columns, rows = trace.builder:glsl_text(true)
      folder:write(name .. ".c", c)
      folder:write(name .. ".comp", glsl)
      folder:write(name .. ".spv", native.spirv(glsl))
      table.insert(kernels, describe(trace, name, columns and { columns, rows }))
    end
  end
  return kernels
end

---@type neap.Command
return {
  usage = "emit MODEL [name=value ...] --out DIR",
  summary = "write the generated C, GLSL and SPIR-V of the kernels in a model's first step",
  flags = { "precision", "steps", "out", "force", "quiet" },
  words = { 1, 1 },
  takes_options = true,
  run = function(line)
    local flags = line.flags
    local how = settings.resolve { precision = flags.precision, steps = flags.steps or 1, quiet = true }
    local result <close> = runs.execute(line.words[1], line.options, how)
    if not result then return errors.refuse("%s is a study, with no kernels of its own", line.words[1]) end
    local folder <close> = Folder.open {
      path = flags.out,
      name = result.run.name .. "-kernels",
      force = flags.force,
      manifest = "kernels.json",
      extension = "c",
    }
    local kernels = write_kernels(folder, result.run.traces)
    folder:commit { version = native.version, model = result.run.name, layout = LAYOUT, kernels = kernels }
    if flags.quiet then return end
    for _, kernel in ipairs(kernels) do
      print(("  %-20s %s"):format(kernel.name, kernel.description))
    end
    print(
      ("Wrote the .c, .comp and .spv of %d kernels to %s; kernels.json gives their arguments"):format(
        #kernels,
        folder.path
      )
    )
  end,
}
