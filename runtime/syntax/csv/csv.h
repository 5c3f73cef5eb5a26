// Streams the tables of a CSV file, or those that stand in the middle of a log. A file goes in, and headers
// and rows of cells come out. It accepts files as spreadsheets and programs really save them, with titles,
// other separators and stray quotes. A row that is cut short is an error and is never skipped, since a rule
// could pass without it.
//
//   vr_csv *csv = vr_csv_open(input, options, error);
//   while (vr_csv_next_table(csv)) {
//     size_t time = vr_csv_column(csv, VR_TEXT_OF("real_time"));
//     while (vr_csv_next_row(csv)) ... vr_csv_cell(csv, time) ...
//   }
//   bool ok = vr_csv_close(csv);
//
// The first damage sets the error, and every later step is then false, so one test at the end is enough.
#ifndef VR_CSV_CSV_H
#define VR_CSV_CSV_H

#include "runtime/input/input.h"

#define VR_CSV_NO_COLUMN SIZE_MAX

typedef struct vr_csv vr_csv;

typedef struct {
  // Whether a line is a header. It sees the line as written and, failing that, with commas between its bare
  // cells. If NULL, the header is the first line below any title.
  bool (*is_header)(void *context, vr_text line);
  void *context;
  bool in_log; // other text may stand between and after the rows; otherwise that is damage
  // Lines may begin with a launcher's prefix, or with text that a carriage return overwrote. Neither is part
  // of a cell. Rows lose their prefixes only if their header has one, since a first cell may look like a
  // prefix.
  bool has_prefixes;
  bool raw_quotes; // the writer may have left the quotes inside a cell as they were
} vr_csv_options;

// Never NULL: a file that cannot be opened has no tables, and fails vr_csv_close().
vr_csv *vr_csv_open(const vr_input *input, vr_csv_options options, vr_error *error);

// Some whole lines of a file that is not compressed. The first begins at `offset`.
typedef struct {
  uint64_t offset;
  int64_t lines_before, last_line;
} vr_csv_range;

// A parser of those rows of `table` that begin in the range; see parts.h. It borrows the table's header.
vr_csv *vr_csv_open_range(const vr_csv *table, vr_csv_range range, vr_error *error);
// The number of the last line that was read. A row may end on a later line than it starts on.
int64_t vr_csv_lines_read(const vr_csv *csv);

// False if there was damage.
bool vr_csv_close(vr_csv *csv);
// Reports damage on the current line as "PATH: line 3: CAUSE", unless some was reported before. It is false.
bool vr_csv_fail(vr_csv *csv, const char *format, ...) VR_PRINTF(2, 3);
bool vr_csv_failed(const vr_csv *csv);

// Moves to the next header, past any rows that were not read. A header that is repeated starts a new table.
bool vr_csv_next_table(vr_csv *csv);
size_t vr_csv_width(const vr_csv *csv);
char vr_csv_separator(const vr_csv *csv);
// Without quotes or padding. It lasts until the next table.
vr_text vr_csv_name(const vr_csv *csv, size_t column);
// The column of this name, else the one that has it in another letter case, else VR_CSV_NO_COLUMN. If two
// columns match equally well, that is damage.
size_t vr_csv_column(vr_csv *csv, vr_text name);

// Moves to the table's next row, which has a cell for each column. Blank rows are skipped.
bool vr_csv_next_row(vr_csv *csv);
// Where the current row or header starts, from 1.
int64_t vr_csv_line(const vr_csv *csv);
bool vr_csv_has_line_end(const vr_csv *csv);
// Whether the file ends in the row's last cell, with no quote or newline to show that the cell is whole.
bool vr_csv_ends_abruptly(const vr_csv *csv);
// Without quotes or padding, and empty for VR_CSV_NO_COLUMN. It lasts until the next row.
vr_text vr_csv_cell(const vr_csv *csv, size_t column);
// All the row's cells, one for each column.
const vr_text *vr_csv_cells(const vr_csv *csv);
// The cell as an int or a float. It is missing if it is empty, NaN or infinite; other text is damage.
vr_value vr_csv_number(vr_csv *csv, size_t column);
// The cell as an exact int, duration or size. It is missing if it is empty; other text is damage.
vr_value vr_csv_integer(vr_csv *csv, size_t column, vr_kind kind);
// For a cell that may be text or a number: it is damage if it is a number that cannot be read for certain,
// such as 1,5 or 1.23E+14.
bool vr_csv_require_unambiguous(vr_csv *csv, size_t column);

// For `is_header` and for recognising a file: whether the line has a cell for each of these names, in any
// letter case and with any separator. NULL ends the list.
bool vr_csv_has_columns(vr_text line, const char *const *names);

#endif
