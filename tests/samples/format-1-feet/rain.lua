local neap = require "neap"
return neap.water { terrain = "ground.asc", rain = 1e-4, stop = { time = 100 } }
