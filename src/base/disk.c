#include "src/base/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

Path path_format(const char *format, ...) {
  Path path;
  va_list args;
  va_start(args, format);
  if (vsnprintf(path.text, sizeof path.text, format, args) >= (int)sizeof path.text) path.text[0] = '\0';
  va_end(args);
  return path;
}

Path disk_draft(const char *path) {
  // A process number would not do: machines that share a folder reuse them.
  unsigned long long unique;
  if (getrandom(&unique, sizeof unique, 0) < 0) unique = (unsigned long long)getpid();
  const char *slash = strrchr(path, '/');
  return path_format("%.*s.draft-%016llx", slash ? (int)(slash + 1 - path) : 0, path, unique);
}

static bool abandon(const char *draft, const char *path, Error *error) {
  error_set(error, ERROR_FAILED, "cannot write %s: %s", path, strerror(errno));
  unlink(draft);
  return false;
}

static bool reach_disk(const char *path) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  bool synced = fsync(file) == 0 || errno == EINVAL;
  return close(file) == 0 && synced;
}

bool disk_publish(const char *draft, const char *path, bool durable, Error *error) {
  return ((!durable || reach_disk(draft)) && rename(draft, path) == 0) || abandon(draft, path, error);
}

bool disk_write(const char *path, const void *bytes, size_t size, bool durable, Error *error) {
  Path draft = disk_draft(path);
  FILE *file = fopen(draft.text, "wbxe");
  if (!file) return abandon(draft.text, path, error);
  bool written = fwrite(bytes, 1, size, file) == size;
  if (fclose(file) != 0 || !written) return abandon(draft.text, path, error);
  return disk_publish(draft.text, path, durable, error);
}

bool disk_insert(const char *path, const char *text, const char *ending, Error *error) {
  struct iovec parts[] = {{(void *)text, strlen(text)}, {(void *)ending, strlen(ending)}};
  int file = open(path, O_WRONLY | O_CLOEXEC);
  off_t at = file < 0 ? -1 : lseek(file, -(off_t)parts[1].iov_len, SEEK_END);
  ssize_t written = at < 0 ? -1 : pwritev(file, parts, 2, at);
  bool ok = written == (ssize_t)(parts[0].iov_len + parts[1].iov_len) ||
            FAIL(error, "cannot write %s: %s", path, strerror(written < 0 ? errno : ENOSPC));
  if (!ok && written > 0 && (pwritev(file, parts + 1, 1, at) < 0 || ftruncate(file, at + (off_t)parts[1].iov_len) != 0))
    unlink(path);
  if (file >= 0) close(file);
  return ok;
}

char *disk_read(const char *path, size_t *size) {
  FILE *file = fopen(path, "rbe");
  if (!file) return NULL;
  struct stat status;
  char *bytes = fstat(fileno(file), &status) == 0 ? malloc((size_t)status.st_size + 1) : NULL;
  if (bytes) {
    *size = fread(bytes, 1, (size_t)status.st_size, file);
    bytes[*size] = '\0';
  }
  fclose(file);
  return bytes;
}

bool disk_make_folders(const char *path, Error *error) {
  Path prefix = path_format("%s/", path);
  for (char *slash = prefix.text; *slash && (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    if (mkdir(prefix.text, 0777) != 0 && errno != EEXIST)
      return FAIL(error, "cannot make the folder %s: %s", prefix.text, strerror(errno));
    *slash = '/';
  }
  struct stat status;
  return (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) || REFUSE(error, "%s is not a folder", path);
}

bool disk_temporary_folder(Path *folder, Error *error) {
  const char *root = getenv("TMPDIR");
  root = root && *root ? root : "/tmp";
  *folder = path_format("%s/neap-XXXXXX", root);
  if (mkdtemp(folder->text)) return true;
  folder->text[0] = '\0';
  return FAIL(error, "cannot make a temporary folder in %s: %s", root, strerror(errno));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  remove(path);
  return 0;
}

void disk_remove_tree(const char *path) { nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }
