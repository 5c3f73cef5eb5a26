// The page walker gives what SQLite gives, row for row, and damage never makes it give fewer rows.
#include "runtime/syntax/sqlite/rows.h"
#include "tests/support/sandbox.h"

#include <fcntl.h>
#include <math.h>
#include <unistd.h>

#define SERIES(last) "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < " #last ") "

static const vr_input INPUT = {.path = "t.db", .shown = "t.db"};

static void execute(sqlite3 *handle, const char *sql) {
  if (sqlite3_exec(handle, sql, NULL, NULL, NULL) != SQLITE_OK)
    fail_msg("%s: %s", sql, sqlite3_errmsg(handle));
}

static sqlite3 *create(int page_size, int reserved, int auto_vacuum) {
  sqlite3 *handle = NULL;
  char sql[200];
  unlink(INPUT.path);
  assert_int_equal(sqlite3_open(INPUT.path, &handle), SQLITE_OK);
  sqlite3_snprintf(sizeof sql, sql, "PRAGMA page_size = %d; PRAGMA auto_vacuum = %d", page_size, auto_vacuum);
  sqlite3_file_control(handle, "main", SQLITE_FCNTL_RESERVE_BYTES, &reserved);
  execute(handle, sql);
  execute(handle, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
  return handle;
}

static void write_database(const char *sql) {
  sqlite3 *handle = create(512, 0, 0);
  execute(handle, sql);
  sqlite3_close(handle);
}

// Steps SQLite's own query along with a scan.
static bool compare_row(void *context, const vr_sql_value *cells) {
  sqlite3_stmt *expected = context;
  assert_int_equal(sqlite3_step(expected), SQLITE_ROW);
  for (int i = 0; i < sqlite3_column_count(expected); i++) {
    assert_int_equal(cells[i].type, sqlite3_column_type(expected, i));
    if (cells[i].type == SQLITE_FLOAT) assert_true(cells[i].real == sqlite3_column_double(expected, i));
    vr_sql_digits digits;
    vr_text text = vr_sql_text(cells[i], &digits);
    const char *bytes = (const char *)sqlite3_column_text(expected, i);
    assert_true(vr_text_equal(text, (vr_text){bytes, (size_t)sqlite3_column_bytes(expected, i)}));
  }
  return true;
}

// Scans the table whole, and then in two parts that meet at `split`. Returns whether SQLite had to step
// through the rows.
static bool compare_table(const char *table, const char *columns, int64_t split) {
  vr_database database;
  vr_sql_rows rows = {0};
  vr_error error;
  if (!vr_database_open(&database, &INPUT, &error) || !vr_sql_rows_open(&rows, &database, table, &error))
    fail_msg("%s", error.message);
  vr_text sql = vr_text_format(&database.file.arena, "SELECT %s FROM %s NOT INDEXED", columns, table);
  sqlite3_stmt *expected = vr_database_prepare(&database, sql.ptr);
  assert_non_null(expected);
  vr_database plain;
  vr_sql_rows parts[3] = {rows, rows, rows};
  assert_true(vr_database_open(&plain, &INPUT, &error));
  // SQLite's scans go through this function, so they fail without it.
  sqlite3_create_function(plain.handle, "vr_visit", -1, SQLITE_UTF8, NULL, NULL, NULL, NULL);
  parts[0].database = &plain;
  bool needs_sqlite = !vr_sql_rows_scan(&parts[0], columns, compare_row, expected, &error);
  if (needs_sqlite) assert_true(vr_sql_rows_scan(&rows, columns, compare_row, expected, &error));
  assert_int_equal(sqlite3_step(expected), SQLITE_DONE);
  parts[1].is_part = parts[2].is_part = true;
  parts[1].last_id = split;
  parts[2].first_id = split + 1;
  for (size_t i = 1; rows.tree.root && i < VR_COUNT(parts); i++)
    assert_true(vr_sql_rows_scan(&parts[i], columns, compare_row, expected, &error));
  if (rows.tree.root) assert_int_equal(sqlite3_step(expected), SQLITE_DONE);
  sqlite3_finalize(expected);
  vr_database_close(&plain);
  vr_database_close(&database);
  return needs_sqlite;
}

// Mostly at the edge of one of the widths that integers and varints have.
static int64_t random_integer(uint64_t *seed) {
  uint64_t number = (UINT64_C(1) << sandbox_random(seed, 64)) + sandbox_random(seed, 3) - 1;
  return (int64_t)(sandbox_random(seed, 2) ? number : 0 - number);
}

// The SQL function any_value(), whose argument is the size of a page.
static void random_value(sqlite3_context *call, int count, sqlite3_value **arguments) {
  (void)count;
  uint64_t *seed = sqlite3_user_data(call);
  size_t page = (size_t)sqlite3_value_int(arguments[0]);
  size_t kind = sandbox_random(seed, 8);
  if (kind == 0) sqlite3_result_null(call);
  if (kind == 1) sqlite3_result_double(call, (double)random_integer(seed) / 4);
  if (kind == 2) sqlite3_result_double(call, sandbox_random(seed, 2) ? INFINITY : 1.0);
  if (kind == 3 || kind == 4 || kind == 5) sqlite3_result_int64(call, random_integer(seed));
  if (kind < 6) return;
  // Some lengths are close to the most that a leaf holds, and some take several pages.
  const size_t lengths[] = {page - sandbox_random(seed, 150), sandbox_random(seed, 3 * page),
                            sandbox_random(seed, 70)};
  size_t choice = sandbox_random(seed, page / 64);
  size_t length = lengths[choice < 2 ? choice : 2];
  char *bytes = vr_alloc(length + 1, 1);
  for (size_t i = 0, start = sandbox_random(seed, 1000); i < length; i++)
    bytes[i] = (char)((start + i) % 251);
  if (kind == 6) sqlite3_result_text(call, bytes, (int)length, free);
  if (kind == 7) sqlite3_result_blob(call, bytes, (int)length, free);
}

static void fill_randomly(sqlite3 *handle, uint64_t *seed, int page_size, int columns) {
  vr_buffer sql = {0};
  vr_buffer_puts(&sql, "INSERT OR IGNORE INTO t VALUES (?1");
  for (int i = 1; i < columns; i++)
    vr_buffer_printf(&sql, ", any_value(%d)", page_size);
  vr_buffer_puts(&sql, ")");
  sqlite3_stmt *insert = NULL;
  assert_int_equal(sqlite3_prepare_v2(handle, sql.data, -1, &insert, NULL), SQLITE_OK);
  for (size_t i = 0; i < 6000 / (size_t)columns; i++) {
    sqlite3_bind_int64(insert, 1, i % 4 ? (int64_t)sandbox_random(seed, 3000) : random_integer(seed));
    assert_int_equal(sqlite3_step(insert), SQLITE_DONE);
    sqlite3_reset(insert);
  }
  sqlite3_finalize(insert);
  vr_buffer_free(&sql);
}

TEST(random_tables_read_as_in_sqlite) {
  // Only the first two make `id` stand for the row id.
  static const char *const keys[] = {"id INTEGER PRIMARY KEY",
                                     "id integer NOT NULL PRIMARY KEY AUTOINCREMENT",
                                     "id INTEGER PRIMARY KEY DESC", "id INT PRIMARY KEY", "id"};
  for (int round = 0; round < 16; round++) {
    uint64_t seed = (uint64_t)round + 1;
    int page_size = 512 << round % 8;
    sqlite3 *handle = create(page_size, round < 8 ? 0 : 1 + (int)sandbox_random(&seed, 32), round % 3);
    sqlite3_create_function(handle, "any_value", 1, SQLITE_UTF8, &seed, random_value, NULL, NULL);
    vr_buffer sql = {0};
    vr_buffer_printf(&sql, "BEGIN; CREATE TABLE t (%s, a, b DOUBLE, c TEXT, d FLOATING POINT",
                     keys[round % 5]);
    // The longest of these headers do not fit in their leaf.
    int more = round == 8 ? 600 : round % 4 * 18;
    for (int i = 0; i < more; i++)
      vr_buffer_printf(&sql, ", more%d NUMERIC", i);
    vr_buffer_puts(&sql, ")");
    execute(handle, sql.data);
    vr_buffer_free(&sql);
    fill_randomly(handle, &seed, page_size, 5 + more);
    execute(
        handle,
        "ALTER TABLE t ADD e; ALTER TABLE t ADD f INTEGER DEFAULT '7'; ALTER TABLE t ADD g REAL DEFAULT 2;"
        "ALTER TABLE t ADD h TEXT DEFAULT \"{}\"");
    fill_randomly(handle, &seed, page_size, 9 + more);
    execute(handle, "DELETE FROM t WHERE rowid % 7 = 3; UPDATE t SET c = 'x' WHERE rowid % 5 = 1; COMMIT");
    sqlite3_close(handle);
    assert_false(compare_table("t", "*", 1500));
    assert_false(compare_table("T", "h, rowid, e, b, ID, b", random_integer(&seed) / 2));
    assert_false(compare_table("t", "a", (int64_t)sandbox_random(&seed, 3000)));
  }
}

TEST(tables_at_the_limits_read_as_in_sqlite) {
  write_database("CREATE TABLE empty (a); CREATE TABLE tall (a); CREATE TABLE ends (id INTEGER PRIMARY KEY);"
                 "INSERT INTO ends VALUES (-9223372036854775808), (9223372036854775807);" SERIES(
                     9000) "INSERT INTO tall SELECT printf('%.*c', 300 + i % 200, 'x') FROM n");
  assert_false(compare_table("empty", "a", 0));
  assert_false(compare_table("ends", "id", INT64_MIN));
  assert_false(compare_table("tall", "rowid, a", 4500));
}

TEST(sqlite_reads_what_the_walker_cannot) {
  write_database("CREATE TABLE t (a, b, environment);" SERIES(
      300) "INSERT INTO t SELECT i, -i, 'secret' FROM n;"
           "CREATE VIEW v AS SELECT * FROM t WHERE a > 9;"
           "CREATE TABLE keyed (b, a PRIMARY KEY) WITHOUT ROWID; INSERT INTO keyed SELECT b, a FROM t;"
           "CREATE TABLE generated (a, c AS (a + 1), b); INSERT INTO generated SELECT a, b FROM t;"
           "CREATE TABLE hiding (a, _rowid_); INSERT INTO hiding SELECT a, b FROM t");
  assert_false(compare_table("t", "a, b", 100));
  assert_true(compare_table("t", "a, b + 1", 100));
  assert_true(compare_table("t", "a, environment", 100));
  assert_true(compare_table("v", "a, b", 100));
  assert_true(compare_table("keyed", "a, b", 100));
  assert_true(compare_table("generated", "a, b", 100));
  assert_true(compare_table("hiding", "a, _rowid_", 100));
  write_database("PRAGMA encoding = 'UTF-16be'; CREATE TABLE t (a); INSERT INTO t VALUES ('text'), (2)");
  assert_true(compare_table("t", "a", 1));
}

static bool count_row(void *context, const vr_sql_value *cells) {
  (void)cells;
  ++*(size_t *)context;
  return true;
}

// The number of rows in the table whose root is page 2, or -1 if it is damaged. A walk without a visitor must
// find the same damage, unless that is inside a record.
static int count_rows(int descriptor, off_t size) {
  vr_page_tree tree = {.descriptor = descriptor, .shown = "t.db", .name = "t", .root = 2};
  vr_error error;
  size_t count = 0;
  vr_page_walk walk = {INT64_MIN, INT64_MAX, &(vr_page_column){0}, 1, count_row, &count, 0, 0, 0};
  vr_page_walk check = {.from = INT64_MIN, .to = INT64_MAX};
  if (vr_page_tree_open(&tree, (uint64_t)size, &error)) {
    bool ok = vr_page_tree_walk(&tree, &walk, &error);
    if (ok || !strstr(error.message, "columns do not add up"))
      assert_int_equal(vr_page_tree_walk(&tree, &check, &error), ok);
    if (ok) return (int)count;
  }
  assert_error(error, "t.db: the database is damaged in table t: page ");
  return -1;
}

TEST(rows_are_skipped_by_the_length_of_a_text) {
  write_database("CREATE TABLE t (a);" SERIES(200) "INSERT INTO t SELECT printf('%.*c', i, 'x') FROM n;"
                                                   "INSERT INTO t VALUES (NULL), (1), (x'00')");
  vr_database database;
  vr_sql_rows rows = {0};
  vr_error error;
  size_t count = 0;
  assert_true(vr_database_open(&database, &INPUT, &error) && vr_sql_rows_open(&rows, &database, "t", &error));
  rows.unwanted_lengths = ~(UINT64_C(1) << 4U);
  assert_true(vr_sql_rows_scan(&rows, "a", count_row, &count, &error));
  // The texts of 4, 68, 132 and 196 bytes, and the three values that are not texts.
  assert_int_equal(count, 7);
  vr_database_close(&database);
}

TEST(damage_never_loses_a_row) {
  enum { PAGE = 512, ROWS = 54, HEADER = 16 };
  write_database(
      "CREATE TABLE t (a);" SERIES(60) "INSERT INTO t SELECT zeroblob(iif(i % 25, i, 1200)) FROM n;"
                                       "DELETE FROM t WHERE rowid % 10 = 3");
  int descriptor = open(INPUT.path, O_RDWR);
  off_t size = lseek(descriptor, 0, SEEK_END);
  assert_int_equal(count_rows(descriptor, size), ROWS);
  // Every other value of a byte would take too long, so these are its neighbours, its extremes and the root.
  size_t noticed = 0;
  for (off_t at = PAGE; at < size; at++) {
    uint8_t sound = 0;
    assert_int_equal(pread(descriptor, &sound, 1, at), 1);
    const uint8_t faults[] = {sound - 1, sound + 1, 0, 2, 0xff};
    for (size_t i = 0; (sound || at % PAGE < HEADER) && i < VR_COUNT(faults); i++) {
      assert_int_equal(pwrite(descriptor, &faults[i], 1, at), 1);
      int count = count_rows(descriptor, size);
      assert_true(count == ROWS || count == -1);
      noticed += count == -1;
    }
    assert_int_equal(pwrite(descriptor, &sound, 1, at), 1);
  }
  assert_true(noticed > 1000);
  for (off_t shorter = size - 1; shorter > 0; shorter -= PAGE / 2) {
    assert_int_equal(ftruncate(descriptor, shorter), 0);
    assert_int_equal(count_rows(descriptor, size), -1);
  }
  close(descriptor);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      sandboxed_test(random_tables_read_as_in_sqlite), sandboxed_test(tables_at_the_limits_read_as_in_sqlite),
      sandboxed_test(sqlite_reads_what_the_walker_cannot),
      sandboxed_test(rows_are_skipped_by_the_length_of_a_text), sandboxed_test(damage_never_loses_a_row)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
