local native = require "neap.native"

---@param name string
---@param text string
local function row(name, text) print(("%-14s %s"):format(name, text)) end

---@type neap.Command
return {
  usage = "info",
  summary = "show the compilers and devices that Neap finds",
  flags = {},
  words = { 0, 0 },
  run = function()
    local compilers, gnuplot = native.compilers(), native.execute { "gnuplot", "--version" }
    row("Neap", native.version)
    row("C compiler", compilers.c)
    row("GLSL compiler", compilers.glsl)
    row("Plots", gnuplot and gnuplot.output:match "[^\n]*" or "gnuplot was not found; install gnuplot-nox")
    row("Kernel cache", compilers.cache)

    local opened, runtime = pcall(native.runtime, "cpu")
    if opened then
      local cpu = runtime:describe()
      row("CPU", ("%s, %d threads, %.1f GB free"):format(cpu.device, cpu.threads, cpu.memory / 1e9))
    end
    local listed, devices = pcall(native.devices)
    if not listed then return row("Vulkan", tostring(devices)) end
    for n, device in ipairs(devices) do
      local ability = device.lacks and "lacks " .. device.lacks or device.has_f64 and "f64 and f32" or "f32 only"
      row("Vulkan " .. n - 1, ("%s (%s; %s)"):format(device.name, device.kind, ability))
    end
  end,
}
