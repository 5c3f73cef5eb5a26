// Sorts any number of records in bounded memory, and then finds them by key or by place.
//
// A record is a *key* of a few integers, followed by any bytes. This is an external merge sort. Records
// gather in a buffer, which is sorted and written as a *run* of pages (spill.h) whenever it is full. At the
// end the runs are merged into one. Only the start of each page's first key is sure to stay in memory.
//
//   vr_sorter sorter = {.spill = spill, .key_words = 2};
//   vr_sorter_add(&sorter, (int64_t[]){process, correlation}, bytes);
//   vr_sorter_finish(&sorter);
//   vr_cursor cursor = {.sorter = &sorter};
//   for (size_t place = 0; (key = vr_cursor_read(&cursor, place, &bytes)); place++)
#ifndef VR_BASE_SORTER_H
#define VR_BASE_SORTER_H

#include "base/spill.h"

enum { VR_SEARCH_WORDS = 3, VR_CURSOR_PAGES = 16 };

// Records, one after another, and where each starts.
typedef struct {
  VR_ARRAY(int64_t) words;
  VR_ARRAY(uint32_t) starts;
} vr_records;

typedef struct {
  VR_ARRAY(struct vr_run_page) pages;
  size_t count; // of records
} vr_sorted_run;

// It starts as zeroes, apart from `spill` and `key_words`. One thread at a time changes it.
typedef struct {
  vr_spill *spill;
  size_t key_words;
  size_t count;
  vr_records unsorted;
  VR_ARRAY(vr_sorted_run) runs;
} vr_sorter;

// Records with equal keys end up in no particular order.
void vr_sorter_add(vr_sorter *sorter, const int64_t *key, vr_text bytes);
// Moves all the records of another sorter, which has the same `spill` and `key_words`, into this one.
void vr_sorter_merge(vr_sorter *sorter, vr_sorter *other);
// Puts the records in order. Any number of cursors may then read them, until more are added.
void vr_sorter_finish(vr_sorter *sorter);
// Leaves it empty.
void vr_sorter_free(vr_sorter *sorter);

// One thread's place in a finished sorter. It starts as zeroes, apart from `sorter`.
typedef struct {
  const vr_sorter *sorter;
  size_t page, found;   // the page that was last used, and the place that was last found
  const char *contents; // of that page, or NULL
  struct {
    char *bytes;
    size_t page;
  } cache[VR_CURSOR_PAGES]; // pages that were read from the file
} vr_cursor;

// Gives the key of the record at a place, counted from 0, or NULL if it is past the last or was lost.
// `bytes`, which may be NULL, gets the rest, padded to whole words. Both last until the cursor is next used.
const int64_t *vr_cursor_read(vr_cursor *cursor, size_t place, vr_text *bytes);
// How many records have a key that is less than this one, or with `or_equal` no greater, which is also the
// place of the next. Only the first `words` of the keys count. It is fastest when VR_SEARCH_WORDS of them
// tell records apart, and when each search is for a record soon after the last.
size_t vr_cursor_count_before(vr_cursor *cursor, const int64_t *key, size_t words, bool or_equal);
// Reads the first record whose key starts with these words, if there is one. `found` is then its place.
const int64_t *vr_cursor_find(vr_cursor *cursor, const int64_t *key, size_t words, vr_text *bytes);
void vr_cursor_close(vr_cursor *cursor);

#endif
