// Walks a file's lines from header to header, and hands out the rows between them.
#include "runtime/syntax/csv/csv.h"

#include "runtime/input/file_names.h"
#include "runtime/input/lines.h"
#include "runtime/input/prefix.h"
#include "runtime/syntax/csv/bounds.h"

#include <inttypes.h>

struct vr_csv {
  const vr_input *input;
  vr_csv_options options;
  vr_error *error;
  bool failed;
  bool is_table_file; // not a log, so its last line may lack a newline and its cells may hold one

  vr_lines *lines;
  vr_text rest; // of a file whose lines end in CR alone
  int64_t lines_read;
  int64_t last_line; // on which a row may begin
  vr_line line;      // the current record
  vr_buffer joined;  // its text, if it spans lines
  vr_buffer plain;   // its cells with commas between them, if it may be a header
  vr_cells cells;

  vr_prefixes *prefixes; // NULL unless the options ask for them
  vr_text whole_line;    // the last line that was read, with its prefixes
  bool table_has_prefixes;

  char declared; // by a `sep=` line
  char separator;
  int64_t header_line;
  enum { BEFORE_TABLE, IN_TABLE, AT_HEADER } place;
  vr_arena arena; // for the names of the columns, and the cause of an error
  vr_csv_shape shape;
};

bool vr_csv_fail(vr_csv *csv, const char *format, ...) {
  if (csv->failed) return false;
  csv->failed = true;
  va_list arguments;
  va_start(arguments, format);
  vr_text cause = vr_text_vformat(&csv->arena, format, arguments);
  va_end(arguments);
  vr_error_set(csv->error, "%s: line %" PRId64 ": %s", csv->input->shown, csv->line.number, cause.ptr);
  return false;
}

static void start_reading(vr_csv *csv) {
  vr_lines_close(csv->lines);
  csv->lines =
      vr_lines_open(csv->input, csv->options.in_log ? VR_STREAM_CONSOLE : VR_STREAM_TEXT, csv->error);
  csv->failed = !csv->lines;
  csv->lines_read = 0;
  csv->rest = (vr_text){0};
}

static vr_text without_prefixes(const vr_csv *csv, vr_text line) {
  return vr_text_slice(line, csv->prefixes ? vr_prefix_length(csv->prefixes, line) : 0, line.len);
}

static bool read_line(vr_csv *csv, vr_line *line) {
  if (csv->failed) return false;
  if (csv->rest.len == 0) {
    if (!vr_lines_next(csv->lines, line, csv->error)) {
      csv->failed = vr_lines_failed(csv->lines);
      return false;
    }
    if (csv->lines_read == 0 && !line->has_newline) csv->rest = line->text;
  }
  if (csv->rest.len > 0) {
    size_t end = vr_text_find(csv->rest, VR_TEXT_OF("\r"));
    line->has_newline = end != SIZE_MAX;
    line->text = vr_text_slice(csv->rest, 0, line->has_newline ? end : csv->rest.len);
    csv->rest = vr_text_slice(csv->rest, line->text.len + line->has_newline, csv->rest.len);
  }
  line->number = ++csv->lines_read;
  const char *cr =
      csv->prefixes && !csv->is_table_file ? memrchr(line->text.ptr, '\r', line->text.len) : NULL;
  if (cr) line->text = vr_text_slice(line->text, (size_t)(cr - line->text.ptr) + 1, line->text.len);
  csv->whole_line = line->text;
  if (csv->table_has_prefixes) line->text = without_prefixes(csv, line->text);
  return true;
}

// Reads a line such as `sep=;`, with which Excel names the separator.
static bool takes_separator(vr_csv *csv) {
  const size_t len = strlen("sep=");
  vr_text text = csv->line.text;
  if (text.len == len + 3 && text.ptr[0] == '"') text = vr_text_slice(text, 1, text.len - 1);
  if (text.len != len + 1 || !vr_text_is_any_case(vr_text_slice(text, 0, len), "sep=")) return false;
  csv->declared = text.ptr[len];
  return true;
}

static char split_as_header(vr_csv *csv) {
  if (!csv->declared) return vr_cells_split_any(&csv->cells, csv->line.text);
  vr_cells_split(&csv->cells, csv->line.text, csv->declared, VR_QUOTES_DOUBLED);
  return csv->declared;
}

// Chooses the header from the file's first lines, and then rewinds the file.
static void guess_header_line(vr_csv *csv) {
  vr_csv_line_summary lines[24];
  size_t count = 0;
  while (count < VR_COUNT(lines) && read_line(csv, &csv->line)) {
    if (count == 0 && takes_separator(csv)) continue;
    split_as_header(csv);
    const vr_cells *cells = &csv->cells;
    lines[count] = (vr_csv_line_summary){.number = csv->line.number,
                                         .width = cells->list.count,
                                         .filled = vr_cells_filled(cells),
                                         .numbers = vr_cells_numbers(cells),
                                         .is_tight = cells->is_tight,
                                         .is_comment = vr_text_starts(csv->line.text, "#")};
    if (lines[count].filled > 0) count++;
  }
  if (count > 0) csv->header_line = lines[vr_csv_pick_header(lines, count)].number;
  if (!csv->failed) start_reading(csv);
}

vr_csv *vr_csv_open(const vr_input *input, vr_csv_options options, vr_error *error) {
  vr_csv *csv = vr_alloc(1, sizeof *csv);
  *csv = (vr_csv){.input = input, .options = options, .error = error, .last_line = INT64_MAX};
  csv->is_table_file =
      !options.in_log || vr_named_with(input->shown, ".csv") || vr_named_with(input->shown, ".tsv");
  if (options.has_prefixes) csv->prefixes = vr_prefixes_new();
  start_reading(csv);
  if (!options.is_header) guess_header_line(csv);
  return csv;
}

vr_csv *vr_csv_open_range(const vr_csv *table, vr_csv_range range, vr_error *error) {
  vr_csv *csv = vr_alloc(1, sizeof *csv);
  *csv = (vr_csv){.input = table->input,
                  .options = table->options,
                  .error = error,
                  .is_table_file = true,
                  .lines = vr_lines_open_at(table->input, range.offset, error),
                  .lines_read = range.lines_before,
                  .last_line = range.last_line,
                  .separator = table->separator,
                  .place = IN_TABLE,
                  .shape = {.names = table->shape.names, .width = table->shape.width}};
  csv->failed = !csv->lines;
  while (csv->lines_read < table->lines_read && read_line(csv, &csv->line))
    continue; // The header, and any title above it.
  return csv;
}

int64_t vr_csv_lines_read(const vr_csv *csv) {
  return csv->lines_read;
}

bool vr_csv_close(vr_csv *csv) {
  bool ok = !csv->failed;
  vr_lines_close(csv->lines);
  vr_prefixes_free(csv->prefixes);
  vr_buffer_free(&csv->joined);
  vr_buffer_free(&csv->plain);
  vr_cells_free(&csv->cells);
  vr_csv_shape_free(&csv->shape);
  vr_arena_free(&csv->arena);
  free(csv);
  return ok;
}

// Whether the current line is a header. This overwrites `csv->cells`.
static bool matches_header(vr_csv *csv, vr_text whole_line) {
  const vr_csv_options *options = &csv->options;
  vr_text text = csv->line.text;
  if (!options->is_header) return csv->line.number == csv->header_line;
  if (options->is_header(options->context, whole_line)) return true;
  split_as_header(csv);
  if (csv->cells.list.count < 2) return false;
  csv->plain.len = 0;
  for (size_t i = 0; i < csv->cells.list.count; i++) {
    if (i > 0) vr_buffer_putc(&csv->plain, ',');
    vr_buffer_add(&csv->plain, csv->cells.list.items[i]);
  }
  vr_text plain = vr_buffer_text(&csv->plain);
  return !vr_text_equal(plain, text) && options->is_header(options->context, plain);
}

static bool is_header(vr_csv *csv) {
  vr_text as_row = csv->line.text;
  if (!csv->prefixes) return matches_header(csv, as_row);
  csv->line.text = without_prefixes(csv, csv->whole_line);
  if (!matches_header(csv, csv->whole_line)) {
    csv->line.text = as_row;
    return false;
  }
  csv->table_has_prefixes = csv->line.text.len < csv->whole_line.len;
  return true;
}

static bool fail_truncated(vr_csv *csv, const char *where) {
  return vr_csv_fail(csv, "the file is cut short: it ends %s", where);
}

static bool fail_unclosed_quote(vr_csv *csv) {
  return vr_csv_fail(csv, "a quote is not closed");
}

// Splits the record's last line alone, as the rest of a quoted cell, so that a long record is not split
// often.
static void split_last_line(vr_csv *csv, size_t length) {
  char *newline = csv->joined.data + csv->joined.len - length - 1;
  *newline = '"';
  vr_cells_split(&csv->cells, (vr_text){newline, length + 1}, csv->separator, VR_QUOTES_DOUBLED);
  *newline = '\n';
}

// Adds lines to the record until its quote is closed. A lone quote then shows that two rows ran together.
static bool join_lines(vr_csv *csv) {
  csv->joined.len = 0;
  vr_buffer_add(&csv->joined, csv->line.text);
  for (vr_line more; csv->cells.is_open && !csv->cells.has_lone_quote && csv->joined.len < VR_LONGEST_LINE;) {
    if (!read_line(csv, &more)) return fail_truncated(csv, "inside a quoted cell");
    vr_buffer_putc(&csv->joined, '\n');
    vr_buffer_add(&csv->joined, more.text);
    csv->line.text = vr_buffer_text(&csv->joined);
    csv->line.has_newline = more.has_newline;
    split_last_line(csv, more.text.len);
  }
  vr_cells_split(&csv->cells, csv->line.text, csv->separator, VR_QUOTES_DOUBLED);
  return !(csv->cells.is_open || csv->cells.has_lone_quote) || fail_unclosed_quote(csv);
}

static bool take_header(vr_csv *csv) {
  csv->separator = split_as_header(csv);
  if (csv->cells.is_open && !(csv->is_table_file && join_lines(csv))) return fail_unclosed_quote(csv);
  if (!csv->is_table_file && !csv->line.has_newline) return fail_truncated(csv, "in the table's header");
  vr_arena_reset(&csv->arena);
  size_t width = csv->cells.list.count;
  vr_text *names = VR_NEW_ARRAY(&csv->arena, vr_text, width);
  for (size_t i = 0; i < width; i++)
    names[i] = vr_text_copy(&csv->arena, vr_text_trim(csv->cells.list.items[i]));
  vr_csv_shape_free(&csv->shape);
  csv->shape = (vr_csv_shape){.names = names, .width = width, .is_tight = csv->cells.is_tight};
  csv->place = IN_TABLE;
  return true;
}

bool vr_csv_next_table(vr_csv *csv) {
  while (vr_csv_next_row(csv))
    continue;
  while (csv->place == BEFORE_TABLE && read_line(csv, &csv->line))
    if (!takes_separator(csv) && is_header(csv)) csv->place = AT_HEADER;
  return !csv->failed && csv->place == AT_HEADER && take_header(csv);
}

static bool is_whole(const vr_csv *csv) {
  return !csv->cells.is_open && csv->cells.list.count == csv->shape.width;
}

static bool split_row(vr_csv *csv, vr_quoting quoting) {
  vr_cells_split(&csv->cells, csv->line.text, csv->separator, quoting);
  return is_whole(csv);
}

static bool split_record(vr_csv *csv) {
  if (split_row(csv, VR_QUOTES_DOUBLED)) return true;
  if (!csv->cells.has_lone_quote && !csv->cells.is_open) return true;
  if (csv->cells.has_lone_quote && split_row(csv, VR_QUOTES_GREEDY)) return true;
  if (csv->options.raw_quotes && split_row(csv, VR_QUOTES_RAW)) return true;
  split_row(csv, VR_QUOTES_DOUBLED);
  return !csv->cells.is_open || !csv->is_table_file || csv->shape.is_interrupted || join_lines(csv);
}

static bool is_blank(const vr_cells *cells) {
  return cells->list.items[0].len == 0 && !cells->is_open && vr_cells_filled(cells) == 0;
}

static bool repeats_header(const vr_csv *csv) {
  if (csv->shape.width < 2 || !is_whole(csv)) return false;
  for (size_t i = 0; i < csv->shape.width; i++)
    if (!vr_text_equal(csv->cells.list.items[i], csv->shape.names[i])) return false;
  return true;
}

static bool fail_broken_row(vr_csv *csv) {
  split_row(csv, VR_QUOTES_DOUBLED);
  size_t count = csv->cells.list.count;
  if (csv->cells.is_open) return fail_unclosed_quote(csv);
  return vr_csv_fail(csv, "%sthe row has %zu cell%s, but the header has %zu",
                     !csv->line.has_newline && count < csv->shape.width ? "the file is cut short: " : "",
                     count, count == 1 ? "" : "s", csv->shape.width);
}

bool vr_csv_next_row(vr_csv *csv) {
  while (csv->place == IN_TABLE && csv->lines_read < csv->last_line && read_line(csv, &csv->line) &&
         split_record(csv)) {
    if (is_blank(&csv->cells)) {
      if (csv->options.in_log) vr_csv_shape_blank(&csv->shape);
      continue;
    }
    if (repeats_header(csv)) {
      csv->place = AT_HEADER;
      break;
    }
    if (!csv->options.in_log) return is_whole(csv) || fail_broken_row(csv);
    vr_line_role role =
        vr_csv_shape_classify(&csv->shape, csv->line.text, &csv->cells, csv->line.has_newline);
    if (role == VR_LINE_ROW)
      return csv->is_table_file || !vr_csv_ends_abruptly(csv) ||
             fail_truncated(csv, "in a row's last cell, with no newline");
    if ((role == VR_LINE_OTHER || vr_cells_numbers(&csv->cells) == 0) && is_header(csv))
      csv->place = AT_HEADER;
    else if (role == VR_LINE_BROKEN)
      return fail_broken_row(csv);
    else if (role == VR_LINE_UNCLEAR)
      return vr_csv_fail(csv, "the line has as many cells as the table above, but is unlike its rows");
  }
  return false;
}

bool vr_csv_failed(const vr_csv *csv) {
  return csv->failed;
}

size_t vr_csv_width(const vr_csv *csv) {
  return csv->shape.width;
}

char vr_csv_separator(const vr_csv *csv) {
  return csv->separator;
}

vr_text vr_csv_name(const vr_csv *csv, size_t column) {
  return csv->shape.names[column];
}

static size_t find_column(vr_csv *csv, vr_text name, bool (*equal)(vr_text, vr_text)) {
  size_t found = VR_CSV_NO_COLUMN;
  for (size_t i = 0; i < csv->shape.width; i++) {
    if (!equal(csv->shape.names[i], name)) continue;
    if (found != VR_CSV_NO_COLUMN)
      vr_csv_fail(csv, "`%.*s` could be column %zu or column %zu", VR_SHOW(name), found + 1, i + 1);
    found = i;
  }
  return found;
}

size_t vr_csv_column(vr_csv *csv, vr_text name) {
  size_t exact = find_column(csv, name, vr_text_equal);
  return exact != VR_CSV_NO_COLUMN ? exact : find_column(csv, name, vr_cell_equal_any_case);
}

int64_t vr_csv_line(const vr_csv *csv) {
  return csv->line.number;
}

bool vr_csv_has_line_end(const vr_csv *csv) {
  return csv->line.has_newline;
}

bool vr_csv_ends_abruptly(const vr_csv *csv) {
  return !csv->line.has_newline && !csv->cells.ends_quoted;
}

vr_text vr_csv_cell(const vr_csv *csv, size_t column) {
  return column < csv->cells.list.count ? csv->cells.list.items[column] : VR_TEXT_OF("");
}

const vr_text *vr_csv_cells(const vr_csv *csv) {
  return csv->cells.list.items;
}

bool vr_csv_has_columns(vr_text line, const char *const *names) {
  vr_cells cells = {0};
  vr_cells_split_any(&cells, line);
  bool found = true;
  for (; found && *names; names++) {
    found = false;
    for (size_t i = 0; !found && i < cells.list.count; i++)
      found = vr_cell_equal_any_case(vr_text_trim(cells.list.items[i]), vr_text_from(*names));
  }
  vr_cells_free(&cells);
  return found;
}
