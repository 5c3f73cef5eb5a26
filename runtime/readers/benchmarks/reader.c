// Google Benchmark's readers: one for a file of JSON, and one for text, in which any of the forms may stand.
#include "runtime/readers/reader.h"
#include "runtime/input/file_names.h"
#include "runtime/readers/benchmarks/console.h"
#include "runtime/readers/benchmarks/json.h"
#include "runtime/readers/benchmarks/table.h"

#include <inttypes.h>

// Takes text off `rest` up to a CR or LF. A lone CR ends the lines of a progress bar, and of some saved
// files.
static vr_text take_line(vr_text *rest) {
  size_t end = 0;
  while (end < rest->len && rest->ptr[end] != '\n' && rest->ptr[end] != '\r')
    end++;
  vr_text line = vr_text_slice(*rest, 0, end);
  *rest = vr_after_margin(*rest, end + 1);
  return line;
}

// A log may begin with the JSON and go on, so it is left to the reader of text.
static bool recognise_json(const vr_input *input, const vr_head *head) {
  return !vr_named_as_log(input->shown) && vr_is_benchmark_json(head->text);
}

static vr_read_status scan_json(const vr_input *input, vr_sink *sink, vr_error *error) {
  vr_benchmarks all = {.sink = sink};
  bool ok = vr_benchmark_json_file(input, &all, error);
  vr_benchmarks_end(&all);
  return ok ? VR_READ_OK : VR_READ_DAMAGED;
}

const vr_reader vr_benchmark_json_reader = {
    .name = "Google Benchmark JSON",
    .recognise = recognise_json,
    .scan = scan_json,
};

// Documents and scripts quote such tables, so the name counts too. JSON can follow the program's other
// output.
static bool recognise_text(const vr_input *input, const vr_head *head) {
  vr_text name = vr_inner_name(input->shown);
  bool is_named_as_json = vr_text_ends(name, ".json");
  if (!is_named_as_json && !vr_text_ends(name, ".csv") && !vr_text_ends(name, ".tsv") &&
      !vr_text_ends(name, ".txt") && vr_text_contains(name, "."))
    return false;
  for (vr_text rest = head->text; rest.len;) {
    vr_text from_here = rest;
    vr_text line = vr_text_trim(take_line(&rest));
    if (vr_text_starts(line, "{") && vr_is_benchmark_json(from_here)) return true;
    if (!is_named_as_json && (vr_is_benchmark_console_header(line) || vr_is_benchmark_csv_header(line)))
      return true;
  }
  return false;
}

typedef struct {
  vr_benchmark_console console;
  vr_benchmark_csv csv;
  vr_benchmark_json json;
} forms;

static bool offer_line(forms *in, const vr_line *line, vr_benchmarks *all, vr_error *error) {
  bool was_in_json = in->json.depth > 0;
  if (!vr_benchmark_json_line(&in->json, line, all, error)) return false;
  const char *flaw = vr_benchmark_console_line(&in->console, line, all);
  if (!flaw) flaw = vr_benchmark_csv_line(&in->csv, line, all);
  // A line of JSON can look like a broken row of the table above it.
  if (!flaw || was_in_json || in->json.depth > 0 || in->json.first_line == line->number) return true;
  return VR_FAIL(error, "%s: line %" PRId64 ": %s", in->json.shown, line->number, flaw);
}

static bool scan_lines(const vr_input *input, vr_lines *lines, vr_benchmarks *all, vr_error *error) {
  forms in = {.csv.is_own_file = vr_text_ends(vr_inner_name(input->shown), ".csv"),
              .json.shown = input->shown};
  bool ok = true;
  for (vr_line line; ok && vr_lines_next(lines, &line, error);) {
    vr_text rest = line.text;
    do {
      size_t length = rest.len;
      vr_line part = {.text = take_line(&rest), .number = line.number};
      part.has_newline = line.has_newline || part.text.len < length;
      ok = offer_line(&in, &part, all, error);
    } while (ok && rest.len);
  }
  ok = ok && !vr_lines_failed(lines) && vr_benchmark_json_end(&in.json, all, error);
  vr_buffer_free(&in.json.text);
  vr_benchmark_csv_free(&in.csv);
  vr_benchmark_console_free(&in.console);
  return ok;
}

static vr_read_status scan_text(const vr_input *input, vr_sink *sink, vr_error *error) {
  if (input->reader == &vr_benchmark_json_reader) return VR_READ_OK;
  vr_benchmarks all = {.sink = sink};
  vr_lines *lines = vr_lines_open(input, VR_STREAM_CONSOLE, error);
  bool ok = lines && scan_lines(input, lines, &all, error);
  vr_lines_close(lines);
  vr_benchmarks_end(&all);
  return ok ? VR_READ_OK : VR_READ_DAMAGED;
}

const vr_reader vr_benchmark_text_reader = {
    .name = "Google Benchmark",
    .recognise = recognise_text,
    .yields_to_log = true,
    .scan = scan_text,
    .log_tables = VR_TABLE_BIT(VR_T_BENCHMARKS),
    .scan_log = scan_text,
};
