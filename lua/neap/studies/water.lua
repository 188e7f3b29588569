-- What the validation cases of shallow water share.
local water = {}

---@param case neap.Case
---@param title string
---@param citation? string
function water.describe(case, title, citation)
  case:describe {
    title = title,
    equation = "h_t + ∇ · (h u) = 0,  (h u)_t + ∇ · (h u u) + g h ∇(h + z) = 0",
    citation = citation or "Delestre et al. (2013), SWASHES, Int. J. Numer. Methods Fluids 72, 269",
  }
end

---@param case neap.Case
---@param label string
---@param run { results: table }
function water.hold_budget(case, label, run)
  case:check(label .. ": depth below zero", math.min(run.results.h_min, 0), { near = 0, within = 0 })
  case:check(label .. ": water unaccounted for", math.abs(run.results.budget_error), { below = 1e-12 })
end

---Holds a run to its model's reference, and gives a panel that shows both.
---@param case neap.Case
---@param label string
---@param run neap.Result
---@param limit number
---@return neap.Panel
function water.hold(case, label, run, limit)
  case:check(label .. ": relative L1 error in depth", run.results.error, { below = limit })
  water.hold_budget(case, label, run)
  local panel = run.comparisons[1].panel()
  panel.title = label
  return panel
end

return water
