-- How files hold the fields of water on a terrain, which is in metres and seconds.

---@param water neap.Water
---@return table<string, neap.Output>
return function(water)
  local outputs = {}
  for name, output in pairs {
    h = { units = "m" },
    hu = { units = "m2 s-1" },
    hv = { units = "m2 s-1" },
    infiltrated = { units = "m" },
    bed = { units = "m", masked = true },
    h_max = { units = "m", masked = true, geotiff = true },
    speed_max = { units = "m s-1", masked = true, geotiff = true },
    arrival = { units = "s", masked = true, geotiff = true, no_data = -1 },
  } do
    outputs[name] = water.kind.fields[name] and output
  end
  return outputs
end
