-- The Runge-Kutta schemes of the projection method. In each, the last stage but one ends half way through the step.

---@class neap.StageScheme
---@field tableau string|table
---@field weights number[] Of each stage's own rate, as `neap.runge_kutta` applies it.
---@field shares number[] Of a change to each stage, that is left at the step's end.
---@field advective number It is stable out to this multiple of 1 / dt along the imaginary axis,
---@field viscous number and to this along the real one.
---@field cfl number The default. A step is stable with this much advection,
---@field damping number and this much damping too.
---@field tolerance number The error of a step, over the greatest speed so far.

---@type table<string, neap.StageScheme>
return {
  -- Shu and Osher's (1988), which samples the force at both ends of the step and so sees one that switches on.
  unsteady = {
    tableau = "ssp3",
    weights = { 1, 1 / 4, 2 / 3 },
    shares = { 1 / 6, 2 / 3, 1 },
    advective = 1.7,
    viscous = 2.5,
    cfl = 0.4,
    damping = 2.25,
    tolerance = 1e-3,
  },
  -- A steady state does not depend on the step, so only stability matters. These stages, in the form of Jameson,
  -- Schmidt and Turkel (1981), are still second order, and go nearly twice as far for each solve.
  steady = {
    tableau = { a = { {}, { 1 / 10 }, { 0, 1 / 5 }, { 0, 0, 1 / 3 }, { 0, 0, 0, 1 / 2 } }, b = { 0, 0, 0, 0, 1 } },
    weights = { 1 / 10, 1 / 5, 1 / 3, 1 / 2, 1 },
    shares = { 0, 0, 0, 0, 1 },
    advective = 2.9,
    viscous = 4.45,
    cfl = 2.85,
    damping = 4.2,
    tolerance = 3e-2,
  },
}
