-- Richardson's extrapolation, which makes a centred formula of second order into one of any even order.
local richardson = {}

---The sum of a formula at several distances, weighted so that its errors in the even powers of the distance cancel.
---@param order integer
---@param nearest number The least distance. Each of the others is a cell further.
---@param formula fun(distance: number): neap.Value, number? A second result is a factor, which joins the weight.
---@return neap.Value
function richardson.extrapolate(order, nearest, formula)
  local sum, furthest = 0, nearest + order // 2 - 1
  for distance = furthest, nearest, -1 do
    local weight = 1
    for other = nearest, furthest do
      if other ~= distance then weight = weight * other ^ 2 / (other ^ 2 - distance ^ 2) end
    end
    local value, factor = formula(distance)
    sum = sum + weight * (factor or 1) * value
  end
  return sum
end

return richardson
