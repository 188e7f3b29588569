local Folder = require "neap.output.folder"
local errors = require "neap.errors"
local native = require "neap.native"
local runs = require "neap.run"
local settings = require "neap.run.settings"

---@param folder neap.Folder
---@param traces neap.Trace[]
---@param has_f64 boolean
---@return table[]
local function write_kernels(folder, traces, has_f64)
  local kernels, written, counts = {}, {}, {}
  for _, trace in ipairs(traces) do
    local c = trace.builder:c_text()
    if not written[c] then
      local stem = trace.recipe.name:gsub("[^%w]+", "_"):sub(1, 64):gsub("^_?$", "kernel")
      counts[stem], written[c] = (counts[stem] or 0) + 1, true
      local name, glsl =
        counts[stem] > 1 and stem .. "-" .. counts[stem] or stem,
        trace.builder:glsl_text(has_f64 or trace.recipe.form.real == "f64")
      folder:write(name .. ".c", c)
      folder:write(name .. ".comp", glsl)
      folder:write(name .. ".spv", native.spirv(glsl))
      table.insert(kernels, { name = name, description = trace.recipe.label })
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
    local kernels = write_kernels(folder, result.run.traces, how.precision == "f64")
    folder:commit { version = native.version, model = result.run.name, kernels = kernels }
    if flags.quiet then return end
    for _, kernel in ipairs(kernels) do
      print(("  %-20s %s"):format(kernel.name, kernel.description))
    end
    print(("Wrote the .c, .comp and .spv of %d kernels to %s"):format(#kernels, folder.path))
  end,
}
