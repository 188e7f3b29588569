// Files that appear whole or not at all.
#ifndef NEAP_BASE_DISK_H
#define NEAP_BASE_DISK_H

#include "src/base/error.h"

#include <limits.h>
#include <stddef.h>

typedef struct {
  char text[PATH_MAX];
} Path;

// A path that is too long comes back empty, and so fails when it is used.
Path path_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

// A hidden name beside `path`, to write under before disk_publish.
Path disk_draft(const char *path);
// Renames the draft to `path`, or removes it. With `durable`, its bytes reach the disk first.
bool disk_publish(const char *draft, const char *path, bool durable, Error *error);
bool disk_write(const char *path, const void *bytes, size_t size, bool durable, Error *error);
// Adds text to a file, before the `ending` that it has. A write that fails is undone.
bool disk_insert(const char *path, const char *text, const char *ending, Error *error);

// The bytes, with a NUL after them, to free. NULL when the file cannot be read.
char *disk_read(const char *path, size_t *size);

bool disk_make_folders(const char *path, Error *error);
// Makes a new folder, private to this user, under TMPDIR.
bool disk_temporary_folder(Path *folder, Error *error);
void disk_remove_tree(const char *path);

#endif
