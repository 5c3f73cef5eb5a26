// Reads Google Benchmark's JSON, from a file of its own or from among the lines of a log.
#ifndef VR_READERS_BENCHMARKS_JSON_H
#define VR_READERS_BENCHMARKS_JSON_H

#include "runtime/input/lines.h"
#include "runtime/readers/benchmarks/results.h"

// The text may be only the start of the document.
bool vr_is_benchmark_json(vr_text text);
bool vr_benchmark_json_file(const vr_input *input, vr_benchmarks *all, vr_error *error);

// Gathers the lines of one document. Set `shown`, and leave the rest zero.
typedef struct {
  const char *shown;
  vr_buffer text;
  int64_t first_line;
  size_t margin; // the width of what a launcher puts before each line
  size_t depth;  // of open braces; 0 outside a document
  bool in_string, escaped;
  int64_t brace_line; // the last line with anything on it, if it ended in a brace; otherwise 0
  size_t brace_at;
} vr_benchmark_json;

bool vr_benchmark_json_line(vr_benchmark_json *log, const vr_line *line, vr_benchmarks *all, vr_error *error);
// At the end of the log, where an unfinished document is an error.
bool vr_benchmark_json_end(vr_benchmark_json *log, vr_benchmarks *all, vr_error *error);

#endif
