#include "src/files/ascii_grid.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum { LONGEST_WORD = 400, END_OF_TEXT = 0x1a };

typedef struct {
  const char *path;
  FILE *file;
  long line;
  char word[LONGEST_WORD + 1]; // The one last read; empty at the end of the file.
} Reader;

typedef enum { COLUMNS, ROWS, WEST, SOUTH, WIDTH, HEIGHT, NO_DATA, SLOTS } Slot;

static const struct {
  const char *name;
  Slot slot;
  bool is_centre;
} keys[] = {{"ncols", COLUMNS, false},        {"nrows", ROWS, false},     {"xllcorner", WEST, false},
            {"yllcorner", SOUTH, false},      {"cellsize", WIDTH, false}, {"dy", HEIGHT, false},
            {"nodata_value", NO_DATA, false}, {"xllcenter", WEST, true},  {"yllcenter", SOUTH, true},
            {"xllcentre", WEST, true},        {"yllcentre", SOUTH, true}, {"dx", WIDTH, false},
            {"nodata", NO_DATA, false}};

static bool is_blank(int c) { return c == ' ' || (c >= '\t' && c <= '\r') || c == END_OF_TEXT; }

static void next_word(Reader *reader) {
  int c = getc_unlocked(reader->file), length = 0;
  for (int before = 0; is_blank(c); before = c, c = getc_unlocked(reader->file))
    reader->line += c == '\r' || (c == '\n' && before != '\r');
  for (; c != EOF && !is_blank(c) && length < LONGEST_WORD; c = getc_unlocked(reader->file))
    reader->word[length++] = (char)(c < ' ' || c > '~' ? '?' : c);
  reader->word[length] = '\0';
  ungetc(c, reader->file);
}

// Some locales write a decimal comma. Spaces part the numbers, so it can mean nothing else.
static bool to_number(char *word, double *number) {
  char *comma = strchr(word, ','), *end;
  if (comma) *comma = '.';
  *number = strtod(word, &end);
  if (comma) *comma = ',';
  return *word && !*end && end - word < LONGEST_WORD && !strpbrk(word, "xX");
}

static bool read_keys(Reader *reader, double values[SLOTS], bool is_centre[SLOTS], Error *error) {
  bool given[SLOTS] = {false};
  double number;
  for (next_word(reader); isalpha((unsigned char)reader->word[0]) && !to_number(reader->word, &number);
       next_word(reader)) {
    size_t k = 0, count = sizeof keys / sizeof *keys;
    while (k < count && strcasecmp(reader->word, keys[k].name) != 0) k++;
    if (k == count)
      return REFUSE(error,
                    "%s:%ld: '%.40s' is neither a number nor a key of an ESRI ASCII grid's header, such as ncols",
                    reader->path, reader->line, reader->word);
    Slot slot = keys[k].slot;
    if (given[slot])
      return REFUSE(error, "%s:%ld: the header gives '%s' twice", reader->path, reader->line, keys[k].name);
    long line = reader->line;
    next_word(reader);
    if (reader->line != line || !to_number(reader->word, &values[slot]) || (slot != NO_DATA && !isfinite(values[slot])))
      return REFUSE(error, "%s:%ld: '%s' in the header needs a number, not '%.40s'", reader->path, line, keys[k].name,
                    reader->line == line ? reader->word : "");
    given[slot] = true;
    is_centre[slot] = keys[k].is_centre;
  }
  for (Slot slot = 0; slot <= WIDTH; slot++)
    if (!given[slot])
      return REFUSE(error, "%s is not a NetCDF file, and as an ESRI ASCII grid its header lacks '%s'", reader->path,
                    keys[slot].name);
  if (!given[HEIGHT]) values[HEIGHT] = values[WIDTH];
  return true;
}

// Leaves the first height as the reader's word.
static bool read_header(Reader *reader, AsciiGrid *grid, Error *error) {
  char mark[3];
  struct stat about = {0};
  reader->file = fopen(reader->path, "rbe");
  if (!reader->file || fstat(fileno(reader->file), &about) != 0)
    return REFUSE(error, "cannot read %s: %s", reader->path, strerror(errno));
  if ((fread(mark, 1, sizeof mark, reader->file) != sizeof mark || memcmp(mark, "\xef\xbb\xbf", sizeof mark) != 0) &&
      fseek(reader->file, 0, SEEK_SET) != 0)
    return REFUSE(error, "cannot read %s: %s", reader->path, strerror(errno));
  double values[SLOTS] = {[NO_DATA] = -9999};
  bool is_centre[SLOTS] = {false};
  if (!read_keys(reader, values, is_centre, error)) return false;

  for (int axis = 0; axis < 2; axis++) {
    double count = values[COLUMNS + axis], spacing = values[WIDTH + axis];
    if (count < 1 || count != floor(count))
      return REFUSE(error, "%s: '%s' in the header must be a whole number from 1, not %g", reader->path,
                    keys[axis].name, count);
    if (spacing <= 0)
      return REFUSE(error, "%s: 'cellsize' in the header must be positive, not %g", reader->path, spacing);
    grid->cells[axis] = (int)fmin(count, LAYOUT_MOST_CELLS + 1.0);
    grid->spacing[axis] = spacing;
    grid->origin[axis] = values[WEST + axis] - (is_centre[WEST + axis] ? spacing / 2 : 0);
  }
  grid->no_data = values[NO_DATA];
  if (2 * values[COLUMNS] * values[ROWS] <= (double)about.st_size) return true;
  return REFUSE(error, "%s is cut short, or its header is wrong: %.0f x %.0f cells cannot fit in its %lld bytes",
                reader->path, values[COLUMNS], values[ROWS], (long long)about.st_size);
}

bool ascii_grid_describe(const char *path, AsciiGrid *grid, Error *error) {
  Reader reader = {.path = path, .line = 1};
  bool ok = read_header(&reader, grid, error);
  if (reader.file) fclose(reader.file);
  return ok;
}

static bool read_height(Reader *reader, const AsciiGrid *grid, double missing, double *height, Error *error) {
  if (!*reader->word)
    return REFUSE(error, "%s is cut short: it ends at line %ld, before the last of its %d x %d heights", reader->path,
                  reader->line, grid->cells[0], grid->cells[1]);
  if (!to_number(reader->word, height))
    return REFUSE(error, "%s:%ld: '%.40s' is not a number", reader->path, reader->line, reader->word);
  // The mark is often a float's limit, printed to different lengths in the header and the rows.
  if (isnan(*height) || *height == grid->no_data ||
      (fabs(grid->no_data) > 1e30 && fabs(*height / grid->no_data - 1) < 1e-4))
    *height = missing;
  else if (fabs(*height) > 1e30)
    return REFUSE(error, "%s:%ld: %.40s is no height, and is not the header's NODATA_value", reader->path, reader->line,
                  reader->word);
  next_word(reader);
  return true;
}

static bool read_rows(Reader *reader, const AsciiGrid *grid, Slab slab, double missing, double *row, Error *error) {
  for (int j = grid->cells[1] - 1; j >= 0; j--) {
    for (int i = 0; i < grid->cells[0]; i++)
      if (!read_height(reader, grid, missing, &row[i], error)) return false;
    if (!slab_write(slab, (Box){{0, j, 0}, {grid->cells[0], j + 1, 1}}, row, error)) return false;
  }
  return !*reader->word || REFUSE(error, "%s:%ld: '%.40s' comes after the %d x %d heights that the header gives",
                                  reader->path, reader->line, reader->word, grid->cells[0], grid->cells[1]);
}

bool ascii_grid_read(const char *path, Slab slab, double missing, Error *error) {
  Reader reader = {.path = path, .line = 1};
  AsciiGrid grid;
  double *row = malloc((size_t)slab.layout->cells[0] * sizeof *row);
  bool ok = (row || OUT_OF_MEMORY(error)) && read_header(&reader, &grid, error) &&
            (!memcmp(grid.cells, slab.layout->cells, sizeof grid.cells) ||
             FAIL(error, "%s changed while it was read", path)) &&
            read_rows(&reader, &grid, slab, missing, row, error);
  if (reader.file) fclose(reader.file);
  free(row);
  return ok;
}
