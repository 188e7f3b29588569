#include "src/geometry/mesh.h"

#include "src/base/disk.h"

#include <endian.h>
#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { HEADER_BYTES = 84, TRIANGLE_BYTES = 50, NORMAL_BYTES = 12 };

// The \x1a is an end-of-file mark, and the last three are a byte-order mark.
static const char blanks[] = " \t\r\n\f\x1a\xef\xbb\xbf";

typedef struct {
  const char *path, *start;
  const char *word; // The one last read.
  size_t length;
} Words;

static uint32_t little_endian(const char *bytes) {
  uint32_t word;
  memcpy(&word, bytes, sizeof word);
  return le32toh(word);
}

static bool read_binary(const char *path, const char *bytes, size_t size, Mesh *mesh, Error *error) {
  if (size < HEADER_BYTES)
    return REFUSE(error, "%s is not an STL file, or is cut short: it has only %zu bytes", path, size);
  size_t count = little_endian(bytes + HEADER_BYTES - 4), held = (size - HEADER_BYTES) / TRIANGLE_BYTES;
  if (held != count)
    return REFUSE(error, "%s is %s: its header gives %zu triangles, and it holds %zu", path,
                  held < count ? "cut short, or is not an STL file" : "damaged", count, held);
  for (size_t t = 0; t < count; t++) {
    Triangle triangle = {0};
    for (size_t n = 0; n < 9; n++) {
      float value;
      memcpy(&value, &(uint32_t){little_endian(bytes + HEADER_BYTES + t * TRIANGLE_BYTES + NORMAL_BYTES + 4 * n)},
             sizeof value);
      if (!isfinite(value))
        return REFUSE(error, "%s: triangle %zu has a corner that is not a finite number", path, t + 1);
      triangle.corner[n / 3][n % 3] = value;
    }
    if (!LIST_ADD(mesh->triangles, triangle)) return OUT_OF_MEMORY(error);
  }
  return true;
}

static bool next_is(Words *words, const char *wanted) {
  words->word += words->length;
  words->word += strspn(words->word, blanks);
  words->length = strcspn(words->word, blanks);
  return words->length == strlen(wanted) && !strncasecmp(words->word, wanted, words->length);
}

static bool starts_with(const Words *words, const char *wanted) {
  return !strncasecmp(words->word, wanted, strlen(wanted));
}

static bool unexpected(const Words *words, const char *wanted, Error *error) {
  int line = 1;
  for (const char *c = words->start; c < words->word; c++) line += *c == '\n' || (*c == '\r' && c[1] != '\n');
  if (!words->word[words->length + strspn(words->word + words->length, blanks)])
    return REFUSE(error, "%s is cut short at line %d, before its 'endsolid'", words->path, line);
  return REFUSE(error, "%s:%d: expected %s, not '%.*s'", words->path, line, wanted,
                words->length < 40 ? (int)words->length : 40, words->word);
}

static bool read_facet(Words *words, Triangle *triangle, Error *error) {
  // The normal is skipped: programs write anything there.
  for (int skipped = 0; !next_is(words, "loop"); skipped++)
    if (skipped == 5) return unexpected(words, "'outer loop'", error);
  for (int corner = 0; corner < 3; corner++) {
    if (!next_is(words, "vertex")) return unexpected(words, "'vertex'", error);
    for (int axis = 0; axis < 3; axis++) {
      char *end;
      bool is_missing = next_is(words, "");
      triangle->corner[corner][axis] = strtod(words->word, &end);
      if (is_missing || end != words->word + words->length || !isfinite((float)triangle->corner[corner][axis]))
        return unexpected(words, "a finite number with a decimal point", error);
    }
  }
  return (next_is(words, "endloop") || unexpected(words, "'endloop' after three vertices", error)) &&
         (next_is(words, "endfacet") || unexpected(words, "'endfacet'", error));
}

static bool read_text(Words words, Mesh *mesh, Error *error) {
  for (bool is_open = false;;) {
    if (next_is(&words, "facet")) {
      Triangle triangle = {0};
      if (!read_facet(&words, &triangle, error)) return false;
      if (!LIST_ADD(mesh->triangles, triangle)) return OUT_OF_MEMORY(error);
    } else if (starts_with(&words, "solid") || starts_with(&words, "endsolid")) {
      is_open = starts_with(&words, "solid");
      words.length = strcspn(words.word, "\r\n"); // Its name.
    } else {
      return (!words.length && !is_open) || unexpected(&words, "'facet' or 'endsolid'", error);
    }
  }
}

bool stl_read(const char *path, Mesh *mesh, Error *error) {
  size_t size;
  char *bytes = disk_read(path, &size);
  if (!bytes) return REFUSE(error, "cannot read %s: %s", path, strerror(errno));
  // A binary file may start with "solid" too, but its count has a zero byte or gives its exact size.
  bool is_sized =
      size >= HEADER_BYTES && size == HEADER_BYTES + TRIANGLE_BYTES * (size_t)little_endian(bytes + HEADER_BYTES - 4);
  bool is_text = !is_sized && size && strlen(bytes) == size;
  bool ok =
      is_text ? read_text((Words){path, bytes, bytes, 0}, mesh, error) : read_binary(path, bytes, size, mesh, error);
  free(bytes);
  return ok && mesh_close(mesh, path, error) && mesh_find_cavities(mesh, error);
}
