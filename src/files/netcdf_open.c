#include "src/files/netcdf.h"

#include <errno.h>
#include <fcntl.h>
#include <netcdf.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// The classic formats read the missing end of a cut file as zeros, so their length is worked out here from the
// header, as the format's specification lays it out. `count` is the size of a count in that header.

static size_t padded(size_t bytes) { return (bytes + 3) / 4 * 4; }

static size_t attribute_list_bytes(int file, int variable, int attributes, size_t count) {
  size_t bytes = 4 + count;
  for (int i = 0; i < attributes; i++) {
    char name[NC_MAX_NAME + 1] = "";
    nc_type type = NC_CHAR;
    size_t length = 0, size = 0;
    nc_inq_attname(file, variable, i, name);
    nc_inq_att(file, variable, name, &type, &length);
    nc_inq_type(file, type, NULL, &size);
    bytes += 2 * count + padded(strlen(name)) + 4 + padded(length * size);
  }
  return bytes;
}

static double least_classic_bytes(int file, int format) {
  size_t count = format == NC_FORMAT_CDF5 ? 8 : 4, offset = format == NC_FORMAT_CLASSIC ? 4 : 8;
  int dimensions = 0, variables = 0, attributes = 0;
  nc_inq(file, &dimensions, &variables, &attributes, NULL);
  size_t header = 3 * (4 + count) + attribute_list_bytes(file, NC_GLOBAL, attributes, count);
  char name[NC_MAX_NAME + 1] = "";
  for (int i = 0; i < dimensions; i++) {
    nc_inq_dimname(file, i, name);
    header += 2 * count + padded(strlen(name));
  }
  double data = 0;
  for (int i = 0; i < variables; i++) {
    int ids[NC_MAX_VAR_DIMS], rank = 0;
    nc_type type = NC_CHAR;
    size_t size = 0;
    nc_inq_var(file, i, name, &type, &rank, ids, &attributes);
    nc_inq_type(file, type, NULL, &size);
    header += (3 + (size_t)rank) * count + padded(strlen(name)) + attribute_list_bytes(file, i, attributes, count) + 4 +
              offset;
    double bytes = (double)size;
    for (int d = 0; d < rank; d++) {
      nc_inq_dimlen(file, ids[d], &size);
      bytes *= (double)size;
    }
    data += bytes;
  }
  return (double)header + data;
}

Path netcdf_path(int descriptor) { return path_format("/proc/self/fd/%d", descriptor); }

bool netcdf_open(const char *path, int *file, Error *error) {
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  struct stat about = {0};
  int status = descriptor >= 0 && fstat(descriptor, &about) == 0
                   ? S_ISDIR(about.st_mode) ? EISDIR : nc_open(netcdf_path(descriptor).text, NC_NOWRITE, file)
                   : errno;
  if (descriptor >= 0) close(descriptor);
  if (status)
    return REFUSE(error, "cannot read %s: %s", path,
                  status < 0 || status == EINVAL ? "it is not a NetCDF file, or it is damaged or cut short"
                                                 : strerror(status));
  int format = NC_FORMAT_NETCDF4;
  nc_inq_format(*file, &format);
  if (format == NC_FORMAT_NETCDF4 || format == NC_FORMAT_NETCDF4_CLASSIC) return true;
  double least = least_classic_bytes(*file, format);
  if ((double)about.st_size >= least) return true;
  nc_close(*file);
  return REFUSE(error, "cannot read %s: it is cut short, with %lld bytes of %.0f", path, (long long)about.st_size,
                least);
}
