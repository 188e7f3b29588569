-- Opens a raster file: where it lies, in what coordinates, and in what unit its values are.
local ascii = require "neap.numerics.raster.ascii"
local check = require "neap.check"
local describe_netcdf = require "neap.numerics.raster.netcdf"
local errors = require "neap.errors"
local native = require "neap.native"
local scripts = require "neap.running.source"
local units = require "neap.numerics.units"

local source = {}

source.GAP = -3e38 -- What a field gets where its raster has no data.

---@class neap.Crs
---@field wkt string Without its vertical part.
---@field name string
---@field is_geographic boolean
---@field unit number In metres, or in radians.
---@field projection? string
---@field globe? { wkt: string, unit: number, semi_major: number, semi_minor: number }
---@field height_unit? number
---@field has_depths? boolean

---@class neap.RasterSource
---@field path string
---@field band integer
---@field values? userdata Its cells, where Neap has read them itself.
---@field no_data? number The mark among those.
---@field format? string GDAL's name for it.
---@field has_mask? boolean GDAL can tell where it has no data.
---@field variable? string
---@field cells integer[]
---@field transform number[] As GDAL has it.
---@field corner? number[] The south-west one, where the file gives that and not the north-west.
---@field crs? string
---@field system? neap.Crs The same, described.
---@field cell_unit? string Of its coordinates, apart from any system.
---@field unit? string Of its values.
---@field positive? string

local WGS84 = 4326
local TABLES = check.words "csv tsv dat rdb txt"

---Whether a path is a map's, and not a table's. Both can end in .txt.
---@param name any
---@return boolean
function source.is_raster(name)
  check.that(type(name) == "string", "a path", "a string", name)
  local extension = name:lower():match "%.(%w+)$"
  local file <close> = extension == "txt" and io.open(scripts.beside_caller(name), "rb")
  return not check.find(TABLES, extension) or ascii.is(name, file and file:read(64) or "")
end

---GDAL passes over a .prj that it cannot read, and over the unit of heights in ArcInfo's form of one.
---@param self neap.RasterSource
local function read_prj(self)
  local stem = self.path:gsub("%.[^./]*$", "")
  local file <close> = io.open(stem .. ".prj") or io.open(stem .. ".PRJ")
  local prj = (file and file:read(1 << 16) or ""):gsub("^\u{feff}", ""):match "%S.*"
  local height_unit = prj and prj:lower():match "%f[%a]zunits%s+(%S+)"
  self.crs, self.unit = self.crs or prj, height_unit ~= "no" and height_unit or self.unit
end

---@param self neap.RasterSource
---@return table
local function described_by_gdal(self)
  local found = native.describe_raster(self)
  if found.bands == 0 then errors.refuse("cannot read %s as a raster: it holds none", self.path) end
  if not found.transform then errors.refuse("%s does not say where it lies, or how large its cells are", self.path) end
  return found
end

---@param self neap.RasterSource
---@return neap.Crs?
local function own_system(self)
  local system = self.crs and native.describe_crs(self.crs)
  if system or not self.crs then return system end
  local unit = units.read(self.crs:match '.*UNIT%[%s*"([^"]*)"' or "") -- With metres, no more need be known.
  if not (unit and unit.si == "m" and unit.size == 1) then
    errors.refuse("%s: its coordinate system cannot be read; mend it, or give one, as in crs=EPSG:27700", self.path)
  end
  self.cell_unit = "m"
end

---A unit that the user gives overrules a system that has another.
---@param self neap.RasterSource
---@param name string
---@return neap.Crs?
local function system_in(self, name)
  local system, unit = self.crs and native.describe_crs(self.crs), units.read(name)
  self.cell_unit = name
  if not system or system.is_geographic ~= (name == "degrees") then return nil end
  return (system.is_geographic or unit and math.abs(unit.size / system.unit - 1) < 1e-5) and system or nil
end

---@param self neap.RasterSource
---@param crs any
---@param cell_unit any
local function find_system(self, crs, cell_unit)
  if crs and cell_unit then errors.refuse "give `crs` or `units`, not both: a coordinate system has its own unit" end
  if crs then
    local code = tonumber(tostring(crs):upper():match "^EPSG:(%d%d?%d?%d?%d?%d?)$")
    self.system = code and native.describe_crs(code)
    check.that(self.system, "crs", "a known code, such as EPSG:27700", crs)
  elseif cell_unit then
    self.system = system_in(self, tostring(cell_unit))
  else
    self.system = own_system(self)
  end
  self.system = self.system or self.cell_unit == "degrees" and native.describe_crs(WGS84) or nil
  self.crs = self.system and self.system.wkt
  -- NetCDF's coordinates may be in kilometres of a system that is in metres.
  local unit = self.system and units.read(self.cell_unit or "")
  for n = 1, unit and unit.size == 1000 and self.system.unit == 1 and 6 or 0 do
    self.transform[n], self.corner = 1000 * self.transform[n], nil
  end
end

---@param name any
---@param options { variable?: string, band?: integer, crs?: string }
---@param cell_unit? string Overrules the file's.
---@return neap.RasterSource
function source.open(name, options, cell_unit)
  check.that(type(name) == "string", "a raster's path", "a string", name)
  local path, band = scripts.beside_caller(name), check.integer(options.band or 1)
  check.that(band and band >= 1 and band < 1 << 16, "band", "a whole number from 1", options.band)
  check.that(options.variable == nil or type(options.variable) == "string", "variable", "a name", options.variable)
  if name:find "^%a[%w+]*://" or name:find "^/vsi" then
    errors.refuse("cannot read %s: a raster must be a file on this computer; download or unpack it first", name)
  end
  if native.path_kind(path .. "/hdr.adf") == "file" then path = path .. "/hdr.adf" end -- ArcInfo's grid is a folder.
  local is_file = native.path_kind(path) == "file"
  local file <close>, problem = io.open(is_file and path or "", "rb")
  if not file then
    errors.refuse("cannot read the raster %s", is_file and problem or path .. ": there is no such file")
  end
  local self, start = { path = path, band = band }, file and file:read(64) or ""
  if start:find "^CDF" or start:find "^\x89HDF" then
    describe_netcdf(self, options.variable)
  else
    if options.variable then errors.refuse("%s is not NetCDF, so it has no `variable`", path) end
    check.merge(self, ascii.is(path, start) and { format = "AAIGrid" } or described_by_gdal(self))
    ascii.read(self, file --[[@as file*]])
    read_prj(self)
  end
  local bands = self.bands or 1
  if band > bands or bands > 1 and not options.band then
    errors.refuse("%s has %d bands; say which to read, as in band=1", path, bands)
  end
  find_system(self, options.crs, cell_unit)
  return self
end

return source
