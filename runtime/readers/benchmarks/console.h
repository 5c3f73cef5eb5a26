// Finds the tables that Google Benchmark prints to the console, among any other lines.
#ifndef VR_READERS_BENCHMARKS_CONSOLE_H
#define VR_READERS_BENCHMARKS_CONSOLE_H

#include "runtime/input/lines.h"
#include "runtime/readers/benchmarks/results.h"

// All zeroes, before the first line.
typedef struct {
  int64_t last_line;  // of the table so far, or 0 before the first header
  size_t margin;      // the width of what a launcher puts before each line
  size_t time_end;    // where the figure of the Time column ends, after the margin
  size_t width;       // of the header, after the margin
  vr_buffer counters; // the names of a tabular header
} vr_benchmark_console;

bool vr_is_benchmark_console_header(vr_text line);
// Returns NULL, or what is wrong with the line.
const char *vr_benchmark_console_line(vr_benchmark_console *table, const vr_line *line, vr_benchmarks *all);
void vr_benchmark_console_free(vr_benchmark_console *table);

#endif
