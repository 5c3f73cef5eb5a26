// Finds the tables of Google Benchmark's CSV, with whatever columns a custom reporter adds.
#ifndef VR_READERS_BENCHMARKS_TABLE_H
#define VR_READERS_BENCHMARKS_TABLE_H

#include "runtime/input/lines.h"
#include "runtime/readers/benchmarks/results.h"
#include "runtime/syntax/csv/bounds.h"

enum { VR_BENCHMARK_COLUMNS = 8 };

// Set `is_own_file`, and leave the rest zero.
typedef struct {
  bool is_own_file; // nothing but rows may follow the header
  vr_csv_shape shape;
  vr_arena arena; // for the header's names and the cause of damage
  vr_cells cells;
  char separator;
  size_t margin;                        // the width of what a launcher puts before each line
  size_t columns[VR_BENCHMARK_COLUMNS]; // of those that are no counters
} vr_benchmark_csv;

bool vr_is_benchmark_csv_header(vr_text line);
// Returns NULL, or what is wrong with the line.
const char *vr_benchmark_csv_line(vr_benchmark_csv *table, const vr_line *line, vr_benchmarks *all);
void vr_benchmark_csv_free(vr_benchmark_csv *table);

#endif
