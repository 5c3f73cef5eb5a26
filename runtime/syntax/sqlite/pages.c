// Walks the B-tree of a SQLite table, checks its pages and decodes its records. pages.h describes the format.
//
// A table has millions of records but few different headers. So each header is parsed once into a *shape*,
// which says where the wanted columns lie, and shapes are kept in a small cache.
//
// Pages are read and not mapped. Mapped pages would count as the program's memory, and would crash it if the
// file were cut short meanwhile.
#include "runtime/syntax/sqlite/pages.h"

#include "base/utf8.h"

#include <math.h>
#include <unistd.h>

// The header of the file, which begins page 1.
enum { FILE_HEADER = 100, PAGE_SIZE_AT = 16, RESERVED_AT = 20, ENCODING_AT = 56, UTF8 = 1 };
enum { MIN_PAGE = 512, MAX_PAGE = 1 << 16, MIN_USABLE = 480, MAX_HEIGHT = 20 };
// The header of a page, which the offsets of its cells follow. A cell is one row, or one child of a page.
enum { FREE_BLOCK_AT = 1, COUNT_AT = 3, CONTENT_AT = 5, FRAGMENTS_AT = 7, LAST_CHILD_AT = 8 };
enum { INTERIOR = 5, INTERIOR_HEADER = 12, LEAF = 13, LEAF_HEADER = 8, MIN_CELL = 4, PAGE_NUMBER = 4 };
// The types in a record's header. Those from 1 to 6 are integers, and the last two also give a length.
enum { TYPE_NULL = 0, TYPE_REAL = 7, TYPE_ZERO = 8, TYPE_BLOB = 12, TYPE_TEXT = 13 };
// A record overflows unless it leaves this much of a page for other things.
enum { LEAF_OVERHEAD = 35 };
enum { MAX_RECORD = INT32_MAX, MAX_RECORD_HEADER = 1 << 17 };
// Every buffer has this many bytes to spare, so that a number can be read first and its end checked after.
enum { SLACK = 80 };
// The size of the cache of shapes, and the longest header that it takes.
enum { SHAPE_BITS = 10, SHAPE_COUNT = 1 << SHAPE_BITS, SHAPE_WORDS = 5, WORD = sizeof(uint64_t) };
// Leaves that lie close together are read in one call, into a window that fits the processor's cache.
enum { WINDOW = MAX_PAGE, MAX_GAP = 2 };
#define HASH_FACTOR UINT64_C(0x9e3779b97f4a7c15)

typedef struct {
  uint32_t number;
  const uint8_t *bytes, *header, *offsets;
  uint32_t count;     // of cells
  uint32_t content;   // where the cells and the free blocks between them begin
  uint32_t last_cell; // the highest offset at which a cell can begin
} page;

// The ids that a page may hold, both included.
typedef struct {
  int64_t lowest, highest;
} id_bounds;

typedef struct {
  uint32_t type, offset;
} field;

// How to get one wanted column from the records of one shape.
typedef struct {
  enum { AS_IS, FROM_INTEGER, FROM_BYTES, FROM_ID, FROM_REAL, FROM_WHOLE_REAL } source;
  uint32_t offset;
  vr_sql_value value; // all but what `source` fills in. An integer has the bits to shift out in its place.
} cell_plan;

typedef struct {
  uint32_t size, stored_columns;
  uint8_t header_size;
  bool is_unwanted;                  // by the length of a text
  uint32_t next;                     // the index of the shape that last followed this one
  uint64_t rest, words[SHAPE_WORDS]; // the header's bytes
} shape;

typedef struct {
  const vr_page_tree *tree;
  vr_page_walk *walk;
  vr_error *error;
  uint8_t *interiors; // one page for each level
  uint8_t *window;
  uint32_t window_first, window_count;
  VR_ARRAY(field) fields; // of the header being parsed, and one more for its end
  shape *shapes;          // the cache, and one more for a record that cannot use it
  cell_plan *plans;       // for each shape, one for each wanted column
  vr_sql_value *cells;
  // A record that overflows: the part that is needed, how much has been read, and the next page of it.
  VR_ARRAY(uint8_t) record;
  uint64_t record_read;
  uint32_t next_overflow;
  uint8_t *overflow;
} walker;

static uint32_t read_16(const uint8_t *bytes) {
  return (uint32_t)bytes[0] << 8U | bytes[1];
}

static uint32_t read_32(const uint8_t *bytes) {
  return read_16(bytes) << 16U | read_16(bytes + 2);
}

static uint64_t read_64(const uint8_t *bytes) {
  return (uint64_t)read_32(bytes) << 32U | read_32(bytes + 4);
}

// A varint has seven bits in each byte, highest first, and all eight in a ninth byte.
static inline uint64_t read_varint(const uint8_t **at) {
  uint64_t value = 0;
  if (__builtin_expect(**at < 0x80, 1)) return *(*at)++;
  for (int i = 0; i < 8; i++) {
    uint8_t byte = *(*at)++;
    value = value << 7U | (byte & 0x7fU);
    if (byte < 0x80) return value;
  }
  return value << 8U | *(*at)++;
}

__attribute__((cold)) static bool damaged(const walker *self, uint32_t number, const char *cause) {
  vr_buffer name = {0};
  vr_utf8_printable(&name, vr_text_from(self->tree->name));
  vr_error_set(self->error, "%s: the database is damaged in table %s: page %u %s", self->tree->shown,
               vr_buffer_text(&name).ptr, number, cause);
  vr_buffer_free(&name);
  return false;
}

static bool read_pages(const walker *self, uint32_t first, uint32_t count, uint8_t *bytes) {
  const vr_page_tree *tree = self->tree;
  size_t size = (size_t)count * tree->page_size;
  if (first == 0 || first > tree->page_count) return damaged(self, first, "is not in the file");
  return pread(tree->descriptor, bytes, size, (off_t)(first - 1) * tree->page_size) == (ssize_t)size ||
         damaged(self, first, "cannot be read");
}

static bool open_page(const walker *self, uint32_t number, const uint8_t *bytes, uint8_t type, page *out) {
  const uint8_t *header = bytes + (number == 1 ? FILE_HEADER : 0);
  uint32_t content = read_16(header + CONTENT_AT);
  *out = (page){.number = number,
                .bytes = bytes,
                .header = header,
                .offsets = header + (type == LEAF ? LEAF_HEADER : INTERIOR_HEADER),
                .count = read_16(header + COUNT_AT),
                .content = content ? content : MAX_PAGE,
                .last_cell = self->tree->usable_size - MIN_CELL};
  bool is_root = number == self->tree->root;
  if (header[0] != type || (number == 1 && !is_root)) return damaged(self, number, "is of the wrong kind");
  if (out->content > self->tree->usable_size || out->offsets - bytes + 2 * (int64_t)out->count > out->content)
    return damaged(self, number, "has a header that does not fit it");
  // Since every page leads to a row and ids must rise, no page can be reached twice.
  return out->count || (is_root && (type == LEAF || number == 1)) || damaged(self, number, "is empty");
}

// Returns NULL if the cell does not begin inside the page.
static inline const uint8_t *cell_at(const walker *self, const page *in, uint32_t index) {
  uint32_t offset = read_16(in->offsets + 2 * (size_t)index);
  if (offset >= in->content && offset <= in->last_cell) return in->bytes + offset;
  damaged(self, in->number, "has a cell outside it");
  return NULL;
}

// The cells and the free space must fill the page exactly. This is what shows that a cell has been lost.
static bool check_space(const walker *self, const page *in, size_t cell_bytes) {
  uint32_t usable = self->tree->usable_size;
  size_t total = in->content + cell_bytes + in->header[FRAGMENTS_AT];
  uint32_t earliest = in->content;
  for (uint32_t at = read_16(in->header + FREE_BLOCK_AT); at; at = read_16(in->bytes + at)) {
    uint32_t size = at >= earliest && at <= usable - MIN_CELL ? read_16(in->bytes + at + 2) : 0;
    if (size < MIN_CELL || at + size > usable) return damaged(self, in->number, "has a broken free list");
    total += size;
    earliest = at + size;
  }
  return total == usable || damaged(self, in->number, "has cells that do not add up to its size");
}

static cell_plan plan_cell(const field *stored, bool is_real) {
  uint32_t size = stored[1].offset - stored->offset;
  uint32_t type = stored->type;
  int number = is_real ? SQLITE_FLOAT : SQLITE_INTEGER;
  if (type >= TYPE_BLOB)
    return (cell_plan){FROM_BYTES, stored->offset, {type & 1U ? SQLITE_TEXT : SQLITE_BLOB, size, {0}}};
  if (type == TYPE_NULL) return (cell_plan){.value.type = SQLITE_NULL};
  if (type == TYPE_REAL) return (cell_plan){FROM_REAL, stored->offset, {.type = SQLITE_FLOAT}};
  if (size)
    return (cell_plan){
        is_real ? FROM_WHOLE_REAL : FROM_INTEGER, stored->offset, {number, .integer = 64 - 8 * size}};
  if (is_real) return (cell_plan){.value = {number, .real = type - TYPE_ZERO}};
  return (cell_plan){.value = {number, .integer = type - TYPE_ZERO}};
}

// Parses a record's header into the shape with this index. False unless the sizes of its fields add up to the
// record's.
__attribute__((noinline)) static bool parse_shape(walker *self, const uint8_t *record, uint64_t size,
                                                  size_t index) {
  // The two types that are reserved get a size that no record has.
  static const uint32_t sizes[TYPE_BLOB] = {0, 1, 2, 3, 4, 6, 8, 8, 0, 0, UINT32_MAX, UINT32_MAX};
  const uint8_t *at = record;
  uint64_t offset = read_varint(&at);
  if (size > MAX_RECORD || offset > size || offset > MAX_RECORD_HEADER) return false;
  VR_RESERVE(self->fields, offset + 1);
  const uint8_t *end = record + offset;
  field *next = self->fields.items;
  while (at < end) {
    uint64_t type = read_varint(&at);
    if (type > UINT32_MAX) return false;
    *next++ = (field){(uint32_t)type, (uint32_t)offset};
    offset += type < TYPE_BLOB ? sizes[type] : (type - TYPE_BLOB) / 2;
  }
  next->offset = (uint32_t)offset;
  if (at != end || offset != size) return false;
  int count = (int)(next - self->fields.items);
  self->shapes[index].size = (uint32_t)size;
  self->shapes[index].stored_columns = (uint32_t)count;
  self->shapes[index].is_unwanted = false;
  cell_plan *plan = self->plans + index * self->walk->column_count;
  for (size_t i = 0; i < self->walk->column_count; i++) {
    vr_page_column column = self->walk->columns[i];
    plan[i] = (cell_plan){.value.type = SQLITE_NULL};
    if (column.index == VR_ROW_ID)
      plan[i] = (cell_plan){FROM_ID, .value.type = SQLITE_INTEGER};
    else if (column.index < count)
      plan[i] = plan_cell(&self->fields.items[column.index], column.is_real);
    if (plan[i].value.type == SQLITE_TEXT && (column.unwanted_lengths >> (plan[i].value.length % 64) & 1U))
      self->shapes[index].is_unwanted = true;
  }
  return true;
}

// A short header begins with its own length, in one byte. It is compared as some whole words, and then the
// one to eight bytes that are left.
static inline size_t whole_words(const uint8_t *record) {
  return ((size_t)record[0] - 1) / WORD;
}

static inline uint64_t rest_of_header(const uint8_t *record) {
  return read_64(record + WORD * whole_words(record)) >> (8 * ((0U - record[0]) % WORD));
}

static inline bool has_shape(const uint8_t *record, uint64_t size, const shape *known) {
  if (known->header_size != record[0] || known->size != size || known->rest != rest_of_header(record))
    return false;
  for (size_t i = 0; i < whole_words(record); i++)
    if (known->words[i] != read_64(record + WORD * i)) return false;
  return true;
}

static size_t look_up_shape(walker *self, const uint8_t *record, uint64_t size) {
  uint64_t hash = rest_of_header(record) * HASH_FACTOR;
  for (size_t i = 0; i < whole_words(record); i++)
    hash = (hash ^ read_64(record + WORD * i)) * HASH_FACTOR;
  size_t index = hash >> (64U - SHAPE_BITS);
  shape *known = &self->shapes[index];
  if (has_shape(record, size, known)) return index;
  known->header_size = record[0];
  known->rest = rest_of_header(record);
  for (size_t i = 0; i < whole_words(record); i++)
    known->words[i] = read_64(record + WORD * i);
  return parse_shape(self, record, size, index) ? index : SIZE_MAX;
}

// Returns the index of the record's shape, or SIZE_MAX if its header is damaged. Programs write their rows in
// patterns, so the shape that last followed the previous record's is tried first.
static inline size_t find_shape(walker *self, const uint8_t *record, uint64_t size, shape *previous) {
  if (whole_words(record) > SHAPE_WORDS)
    return parse_shape(self, record, size, SHAPE_COUNT) ? SHAPE_COUNT : SIZE_MAX;
  if (__builtin_expect(has_shape(record, size, &self->shapes[previous->next]), 1)) return previous->next;
  size_t index = look_up_shape(self, record, size);
  if (index != SIZE_MAX) previous->next = (uint32_t)index;
  return index;
}

static inline int64_t read_integer(const cell_plan *plan, const uint8_t *record) {
  // NOLINTNEXTLINE(hicpp-signed-bitwise): the shift is what extends the sign.
  return (int64_t)read_64(record + plan->offset) >> plan->value.integer;
}

static inline bool visit(walker *self, const uint8_t *record, size_t index) {
  vr_page_walk *walk = self->walk;
  size_t count = walk->column_count;
  const cell_plan *plan = self->plans + index * count;
  for (vr_sql_value *cell = self->cells, *end = cell + count; cell < end; cell++, plan++) {
    *cell = plan->value;
    if (plan->source == FROM_INTEGER) {
      cell->integer = read_integer(plan, record);
    } else if (plan->source == FROM_BYTES) {
      cell->bytes = (const char *)record + plan->offset;
    } else if (plan->source == FROM_ID) {
      cell->integer = walk->id;
    } else if (plan->source == FROM_WHOLE_REAL) {
      cell->real = (double)read_integer(plan, record);
    } else if (plan->source == FROM_REAL) {
      cell->integer = read_integer(plan, record);
      if (isnan(cell->real)) cell->type = SQLITE_NULL;
    }
  }
  walk->stored_columns = self->shapes[index].stored_columns;
  return walk->visitor(walk->context, self->cells);
}

static void keep_bytes(walker *self, const uint8_t *bytes, size_t size) {
  VR_RESERVE(self->record, self->record_read + size + SLACK);
  memcpy(self->record.items + self->record_read, bytes, size);
}

// Follows the chain of overflow pages until so much of the record has been read.
static bool follow_chain(walker *self, uint32_t leaf, uint64_t length, bool keeps) {
  size_t piece = self->tree->usable_size - PAGE_NUMBER;
  for (; self->record_read < length; self->record_read += piece) {
    if (self->next_overflow <= 1) return damaged(self, leaf, "has a row that is cut short");
    if (++self->walk->overflow_pages > self->tree->page_count)
      return damaged(self, leaf, "has rows that are longer than the file");
    if (!read_pages(self, self->next_overflow, 1, self->overflow)) return false;
    if (keeps) keep_bytes(self, self->overflow + PAGE_NUMBER, piece);
    self->next_overflow = read_32(self->overflow);
  }
  return true;
}

// Keeps the record only as far as its last wanted column, since what follows may be very long.
__attribute__((noinline)) static bool read_long_row(walker *self, uint32_t leaf, const uint8_t *start,
                                                    size_t local, uint64_t size) {
  self->record_read = 0;
  keep_bytes(self, start, local);
  self->record_read = local;
  self->next_overflow = read_32(start + local);
  uint64_t needed = read_varint(&start);
  if (needed <= size && needed <= MAX_RECORD_HEADER && !follow_chain(self, leaf, needed, true)) return false;
  if (!parse_shape(self, self->record.items, size, SHAPE_COUNT))
    return damaged(self, leaf, "has a row whose columns do not add up to its size");
  for (size_t i = 0; i < self->walk->column_count; i++) {
    int index = self->walk->columns[i].index;
    if (index != VR_ROW_ID && index < (int)self->shapes[SHAPE_COUNT].stored_columns &&
        self->fields.items[index + 1].offset > needed)
      needed = self->fields.items[index + 1].offset;
  }
  if (!follow_chain(self, leaf, needed, true) || !follow_chain(self, leaf, size, false)) return false;
  // A chain that runs in a circle has no last page.
  if (self->next_overflow) return damaged(self, leaf, "has a row that does not end");
  return !self->walk->visitor || visit(self, self->record.items, SHAPE_COUNT);
}

// How much of a record that overflows its leaf holds. The numbers are those of the format.
static inline uint64_t local_size(uint64_t size, uint32_t usable) {
  uint64_t most = usable - LEAF_OVERHEAD;
  uint64_t least = (usable - 12) * 32 / 255 - 23;
  uint64_t fitted = least + (size - least) % (usable - PAGE_NUMBER);
  return fitted <= most ? fitted : least;
}

// This is inlined twice, so that the loop which only checks cells has no code for records in it.
__attribute__((always_inline)) static inline bool
walk_cells(walker *self, uint32_t number, const uint8_t *bytes, id_bounds bounds, bool reads_records) {
  vr_page_walk *walk = self->walk;
  uint32_t usable = self->tree->usable_size;
  page opened;
  if (!open_page(self, number, bytes, LEAF, &opened)) return false;
  const page leaf = opened; // Nothing else can point to the copy, so it need not be read again for each row.
  size_t cell_bytes = 0;
  int64_t previous = 0, from = walk->from, to = walk->to;
  size_t index = SHAPE_COUNT;
  for (uint32_t i = 0; i < leaf.count; i++) {
    const uint8_t *cell = cell_at(self, &leaf, i);
    if (!cell) return false;
    const uint8_t *record = cell;
    uint64_t size = read_varint(&record);
    int64_t id = (int64_t)read_varint(&record);
    bool overflows = __builtin_expect(size > usable - LEAF_OVERHEAD, 0);
    uint64_t local = overflows ? local_size(size, usable) : size;
    size_t length = (size_t)(record - cell) + local + (overflows ? PAGE_NUMBER : 0);
    if ((size_t)(cell - bytes) + length > usable) return damaged(self, number, "has a cell outside it");
    if ((i ? id <= previous : id < bounds.lowest) || id > bounds.highest)
      return damaged(self, number, "has ids that are out of order");
    previous = id;
    cell_bytes += length < MIN_CELL ? MIN_CELL : length;
    if ((!reads_records && !overflows) || id < from || id > to) continue;
    walk->id = id;
    if (overflows) {
      if (!read_long_row(self, number, record, local, size)) return false;
      continue;
    }
    index = find_shape(self, record, size, &self->shapes[index]);
    if (index == SIZE_MAX) return damaged(self, number, "has a row whose columns do not add up to its size");
    if (!self->shapes[index].is_unwanted && !visit(self, record, index)) return false;
  }
  return check_space(self, &opened, cell_bytes);
}

static bool walk_leaf(walker *self, uint32_t number, const uint8_t *bytes, id_bounds bounds) {
  return self->walk->visitor ? walk_cells(self, number, bytes, bounds, true)
                             : walk_cells(self, number, bytes, bounds, false);
}

static bool check_interior(const walker *self, const page *parent, id_bounds bounds) {
  size_t cell_bytes = 0;
  for (uint32_t i = 0; i < parent->count; i++) {
    const uint8_t *cell = cell_at(self, parent, i);
    if (!cell) return false;
    const uint8_t *end = cell + PAGE_NUMBER;
    int64_t id = (int64_t)read_varint(&end);
    if (end > parent->bytes + self->tree->usable_size)
      return damaged(self, parent->number, "has a cell outside it");
    if (id < bounds.lowest || id >= bounds.highest)
      return damaged(self, parent->number, "has ids that are out of order");
    bounds.lowest = id + 1;
    cell_bytes += (size_t)(end - cell);
  }
  return check_space(self, parent, cell_bytes);
}

// Where the page number of a child is, in a page that has been checked. Its highest id follows, unless it is
// the last child.
static const uint8_t *child_at(const page *parent, uint32_t index) {
  if (index == parent->count) return parent->header + LAST_CHILD_AT;
  return parent->bytes + read_16(parent->offsets + 2 * (size_t)index);
}

// Returns the bytes of a leaf, or NULL on an error. It reads ahead to the next few children too.
static const uint8_t *load_leaf(walker *self, const page *parent, uint32_t index) {
  const vr_page_tree *tree = self->tree;
  uint32_t first = read_32(child_at(parent, index));
  if (first < self->window_first || first - self->window_first >= self->window_count) {
    uint32_t last = first;
    while (++index <= parent->count) {
      uint32_t next = read_32(child_at(parent, index));
      if (next <= last || next - last > MAX_GAP || next - first >= WINDOW / tree->page_size ||
          next > tree->page_count)
        break;
      last = next;
    }
    self->window_first = first;
    self->window_count = last - first + 1;
    if (!read_pages(self, first, self->window_count, self->window)) return NULL;
  }
  return self->window + (size_t)(first - self->window_first) * tree->page_size;
}

// NOLINTNEXTLINE(misc-no-recursion): it goes no deeper than MAX_HEIGHT.
static bool walk_interior(walker *self, uint32_t number, unsigned level, id_bounds bounds) {
  uint8_t *bytes = self->interiors + (size_t)level * self->tree->page_size;
  page parent;
  if (!read_pages(self, number, 1, bytes) || !open_page(self, number, bytes, INTERIOR, &parent) ||
      !check_interior(self, &parent, bounds))
    return false;
  id_bounds child = bounds;
  for (uint32_t i = 0; i <= parent.count; i++) {
    uint32_t child_number = read_32(child_at(&parent, i));
    const uint8_t *id = child_at(&parent, i) + PAGE_NUMBER;
    if (i) child.lowest = child.highest + 1;
    child.highest = i < parent.count ? (int64_t)read_varint(&id) : bounds.highest;
    if (child.highest < self->walk->from || child.lowest > self->walk->to) continue;
    if (level + 1 < self->tree->height) {
      if (!walk_interior(self, child_number, level + 1, child)) return false;
    } else {
      const uint8_t *leaf = load_leaf(self, &parent, i);
      if (!leaf || !walk_leaf(self, child_number, leaf, child)) return false;
    }
  }
  return true;
}

bool vr_page_tree_walk(const vr_page_tree *tree, vr_page_walk *walk, vr_error *error) {
  walker self = {.tree = tree,
                 .walk = walk,
                 .error = error,
                 .interiors = vr_alloc((size_t)tree->height * tree->page_size + SLACK, 1),
                 .window = vr_alloc((tree->height ? WINDOW : tree->page_size) + SLACK, 1),
                 .shapes = vr_alloc(SHAPE_COUNT + 1, sizeof(shape)),
                 .plans = vr_alloc((SHAPE_COUNT + 1) * walk->column_count + 1, sizeof(cell_plan)),
                 .cells = vr_alloc(walk->column_count + 1, sizeof(vr_sql_value)),
                 .overflow = vr_alloc(tree->page_size, 1)};
  id_bounds all = {INT64_MIN, INT64_MAX};
  bool ok = tree->height ? walk_interior(&self, tree->root, 0, all)
                         : read_pages(&self, tree->root, 1, self.window) &&
                               walk_leaf(&self, tree->root, self.window, all);
  free(self.interiors);
  free(self.window);
  free(self.shapes);
  free(self.plans);
  free(self.cells);
  free(self.overflow);
  free(self.fields.items);
  free(self.record.items);
  return ok;
}

// Goes down to the first or the last row, to find its id and the height of the tree.
static bool find_edge(const walker *self, bool is_last, int64_t *id, unsigned *height) {
  uint32_t number = self->tree->root;
  for (*height = 0; *height <= MAX_HEIGHT; ++*height) {
    page edge;
    if (!read_pages(self, number, 1, self->window)) return false;
    bool is_leaf = self->window[number == 1 ? FILE_HEADER : 0] == LEAF;
    if (!open_page(self, number, self->window, is_leaf ? LEAF : INTERIOR, &edge)) return false;
    if (is_leaf && edge.count == 0) return true;
    const uint8_t *cell = !is_leaf && (is_last || edge.count == 0)
                              ? edge.header + LAST_CHILD_AT
                              : cell_at(self, &edge, is_last ? edge.count - 1 : 0);
    if (!cell) return false;
    if (is_leaf) {
      (void)read_varint(&cell);
      *id = (int64_t)read_varint(&cell);
      return true;
    }
    number = read_32(cell);
  }
  return damaged(self, number, "lies too deep in it");
}

bool vr_page_tree_open(vr_page_tree *tree, uint64_t file_size, vr_error *error) {
  walker self = {.tree = tree, .error = error};
  uint8_t header[FILE_HEADER];
  if (pread(tree->descriptor, header, sizeof header, 0) != sizeof header)
    return damaged(&self, 1, "cannot be read");
  uint32_t size = read_16(header + PAGE_SIZE_AT) == 1 ? MAX_PAGE : read_16(header + PAGE_SIZE_AT);
  if (size < MIN_PAGE || (size & (size - 1)) || size - header[RESERVED_AT] < MIN_USABLE)
    return damaged(&self, 1, "gives a page size that is not possible");
  tree->page_size = size;
  tree->usable_size = size - header[RESERVED_AT];
  tree->page_count = file_size / size < UINT32_MAX ? (uint32_t)(file_size / size) : UINT32_MAX;
  tree->is_utf8 = read_32(header + ENCODING_AT) == UTF8;
  tree->lowest = tree->highest = 0;
  self.window = vr_alloc(size + SLACK, 1);
  bool ok = find_edge(&self, true, &tree->highest, &tree->height) &&
            find_edge(&self, false, &tree->lowest, &tree->height);
  free(self.window);
  return ok;
}
