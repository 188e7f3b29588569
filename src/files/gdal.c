#include "src/files/gdal.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

// Left out are the formats that can name other files or servers, such as VRT and WMS.
static const char *const formats[] = {"GTiff", "GRASSASCIIGrid", "AIGrid",  "HFA",      "GSAG",  "GSBG",    "GS7BG",
                                      "SAGA",  "IDRISI",         "USGSDEM", "PCRaster", "DTED",  "SRTMHGT", "BT",
                                      "ENVI",  "EHdr",           "XYZ",     "MEM",      "netCDF"};

static void register_format(void *library, const char *format) {
  char name[64];
  snprintf(name, sizeof name, "GDALRegister_%s", format);
  void *symbol = dlsym(library, name);
  void (*add)(void);
  memcpy(&add, &symbol, sizeof symbol);
  if (symbol) add();
}

bool gdal_load(Gdal *gdal, Error *error) {
  void *library = dlopen("libgdal.so", RTLD_LAZY | RTLD_LOCAL), *symbol = library;
#define FIND(name) \
  symbol = symbol ? dlsym(library, #name) : NULL; \
  memcpy(&gdal->name, &symbol, sizeof symbol)
  EACH_GDAL_FUNCTION(FIND);
  if (!symbol) return FAIL(error, "cannot load GDAL 3.6 or later, for rasters; install libgdal-dev (%s)", dlerror());
  gdal->CPLSetErrorHandler(gdal->CPLQuietErrorHandler);
  gdal->OSRSetPROJEnableNetwork(0);
  gdal->CPLSetConfigOption("CPL_VSIL_CURL_ALLOWED_FILENAME", "none");
  gdal->CPLSetConfigOption("GTIFF_REPORT_COMPD_CS", "YES"); // For the unit of heights.
  gdal->CPLSetConfigOption("GDAL_CACHEMAX", "128");         // In megabytes. Each block is read once.
  for (size_t n = 0; n < sizeof formats / sizeof *formats; n++) register_format(library, formats[n]);
  gdal->CPLErrorReset();
  return true;
}
