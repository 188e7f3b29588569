// What the bindings of rasters and of coordinate systems share.
#ifndef NEAP_BINDING_RASTER_H
#define NEAP_BINDING_RASTER_H

#include "src/binding/binding.h"
#include "src/files/gdal.h"

// Raises if it cannot be loaded.
Gdal check_gdal(lua_State *lua);

#endif
