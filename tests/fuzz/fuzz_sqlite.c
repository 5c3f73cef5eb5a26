// Fuzzes the page walker. The input is the pages of one table, from its root on, and the target puts a sound
// first page before them, so that no input is turned away for its header or its schema.
//
// Walks of two ranges must together end as the walk of all rows does. If that succeeds, SQLite must not give
// other rows.
#include "base/keys.h"
#include "base/map.h"
#include "runtime/syntax/sqlite/pages.h"
#include "tests/fuzz/support/fuzz.h"

#include <fcntl.h>
#include <unistd.h>

enum { PAGE = 512, PAGE_COUNT_AT = 28 };
static const vr_page_column COLUMNS[] = {{VR_ROW_ID, false, 0}, {1, false, 0}, {2, true, 0}, {4, false, 0}};

static bool add_to_hash(void *context, const vr_sql_value *cells) {
  uint64_t *hash = context;
  for (size_t i = 0; i < VR_COUNT(COLUMNS); i++) {
    vr_sql_digits digits;
    *hash = vr_hash_mix(*hash + (uint64_t)cells[i].type, vr_text_hash(vr_sql_text(cells[i], &digits)));
  }
  return true;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the visitor writes to the hash.
static bool walk(const vr_page_tree *tree, int64_t from, int64_t to, uint64_t *hash,
                 uint64_t *overflow_pages) {
  vr_page_walk range = {.from = from,
                        .to = to,
                        .columns = COLUMNS,
                        .column_count = VR_COUNT(COLUMNS),
                        .visitor = add_to_hash,
                        .context = hash};
  vr_error error = {0};
  bool ok = vr_page_tree_walk(tree, &range, &error);
  FUZZ_REQUIRE(ok || strstr(error.message, "damaged"), "a failure has no cause");
  *overflow_pages += range.overflow_pages;
  return ok;
}

static void add_first_page(vr_buffer *file) {
  sqlite3 *handle = NULL;
  FUZZ_REQUIRE(
      sqlite3_open(":memory:", &handle) == SQLITE_OK &&
          sqlite3_exec(handle,
                       "PRAGMA page_size = 512; CREATE TABLE t (id INTEGER PRIMARY KEY, a, b REAL, c, d)",
                       NULL, NULL, NULL) == SQLITE_OK,
      "%s", sqlite3_errmsg(handle));
  uint8_t *bytes = sqlite3_serialize(handle, "main", NULL, 0);
  // With a count of 0, SQLite goes by the size of the file.
  memset(bytes + PAGE_COUNT_AT, 0, sizeof(uint32_t));
  vr_buffer_add(file, fuzz_text(bytes, PAGE));
  sqlite3_free(bytes);
  sqlite3_close(handle);
}

static void compare_with_sqlite(const char *path, uint64_t walked) {
  sqlite3 *handle = NULL;
  sqlite3_stmt *select = NULL;
  sqlite3_open_v2(path, &handle, SQLITE_OPEN_READONLY, NULL);
  FUZZ_REQUIRE(sqlite3_prepare_v2(handle, "SELECT id, a, b, d FROM t", -1, &select, NULL) == SQLITE_OK, "%s",
               sqlite3_errmsg(handle));
  uint64_t hash = 0;
  int status = SQLITE_OK;
  while ((status = sqlite3_step(select)) == SQLITE_ROW) {
    vr_sql_value cells[VR_COUNT(COLUMNS)];
    for (size_t i = 0; i < VR_COUNT(COLUMNS); i++)
      cells[i] = vr_sql_value_of(sqlite3_column_value(select, (int)i));
    add_to_hash(&hash, cells);
  }
  FUZZ_REQUIRE(status != SQLITE_DONE || hash == walked, "SQLite gives other rows");
  sqlite3_finalize(select);
  sqlite3_close(handle);
}

static void check_tree(const vr_page_tree *tree, const char *path) {
  uint64_t whole = 0;
  uint64_t halves = 0;
  uint64_t pages[2] = {0};
  int64_t middle = tree->lowest / 4 + tree->highest / 4;
  bool ok = walk(tree, INT64_MIN, INT64_MAX, &whole, &pages[0]);
  bool halves_ok = walk(tree, INT64_MIN, middle, &halves, &pages[1]) &&
                   walk(tree, middle + 1, INT64_MAX, &halves, &pages[1]) && pages[1] <= tree->page_count;
  FUZZ_REQUIRE(ok == halves_ok && (!ok || whole == halves), "two ranges differ from the whole");
  vr_error error;
  FUZZ_REQUIRE(vr_page_tree_walk(tree, &(vr_page_walk){.from = INT64_MIN, .to = INT64_MAX}, &error) || !ok,
               "a walk without a visitor finds more damage");
  if (ok) compare_with_sqlite(path, whole);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  vr_arena arena = {0};
  vr_buffer file = {0};
  add_first_page(&file);
  vr_buffer_add(&file, fuzz_text(data, size));
  while (file.len % PAGE)
    vr_buffer_putc(&file, '\0');
  const char *path = fuzz_write(&arena, "t.db", vr_buffer_text(&file));
  vr_page_tree tree = {.descriptor = open(path, O_RDONLY), .shown = "t.db", .name = "t", .root = 2};
  vr_error error;
  if (vr_page_tree_open(&tree, file.len, &error)) check_tree(&tree, path);
  close(tree.descriptor);
  vr_buffer_free(&file);
  vr_arena_free(&arena);
  return 0;
}
