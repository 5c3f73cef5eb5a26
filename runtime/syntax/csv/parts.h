// Reads the rows of one table on several threads, as runtime/sink/split.h describes. A boundary is guessed
// before a line that is a whole row, which is wrong only if that line lies inside a quoted cell.
//
// Rows are known by their line numbers, so the threads first count the lines of each range. A range then
// ends after its last line, and confirms the next boundary if a record ends there too.
#ifndef VR_CSV_PARTS_H
#define VR_CSV_PARTS_H

#include "runtime/sink/split.h"
#include "runtime/syntax/csv/csv.h"

// Plans the ranges of a file whose header `table` has just read, and which is not a log. Gives how many parts
// will share them, or 0 if the caller is to read the rows itself.
size_t vr_csv_plan(vr_split *split, const vr_csv *table);

// Reads all the rows of `range`. Each part gets its ranges in file order.
typedef void vr_csv_range_reader(void *context, size_t part, vr_sink *sink, vr_csv *range);
// Reads the planned ranges. If one is bad, `table` fails. No more rows may be read from `table` itself.
void vr_csv_share(vr_split *split, vr_csv *table, vr_sink *sink, vr_csv_range_reader *read, void *context);

#endif
