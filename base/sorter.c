// An external merge sort, and cursors over its result.
#include "base/sorter.h"

#include "base/lower_bound.h"

// A page is small, since a search may read one for a single record. The buffer fits a processor's cache.
enum { PAGE_WORDS = 1024, RUN_WORDS = 128 << 10, MOST_RUNS_MERGED = 128 };

// Its bytes are the records, then a uint32_t for the word at which each starts, then one for their end.
typedef struct vr_run_page {
  vr_page page;
  int64_t first_key[VR_SEARCH_WORDS];
  size_t first_place;
  uint32_t count;
} run_page;

static int compare_keys(const int64_t *a, const int64_t *b, size_t words) {
  for (size_t i = 0; i < words; i++)
    if (a[i] != b[i]) return a[i] < b[i] ? -1 : 1;
  return 0;
}

static size_t indexed_words(const vr_sorter *sorter) {
  return sorter->key_words < VR_SEARCH_WORDS ? sorter->key_words : VR_SEARCH_WORDS;
}

// Makes room for one more record.
static inline int64_t *append(vr_records *records, size_t words) {
  VR_PUSH(records->starts, (uint32_t)records->words.count);
  VR_RESERVE(records->words, records->words.count + words);
  records->words.count += words;
  return records->words.items + records->words.count - words;
}

static size_t size_of(const vr_records *records) {
  return records->words.capacity * sizeof(int64_t) + records->starts.capacity * sizeof(uint32_t);
}

static void free_records(vr_records *records) {
  free(records->words.items);
  free(records->starts.items);
  *records = (vr_records){0};
}

// Writing a run.

typedef struct {
  const vr_sorter *sorter;
  vr_sorted_run run;
  vr_records page; // the one being filled
} run_writer;

static void add_page(vr_sorted_run *run, run_page page) {
  page.first_place = run->count;
  run->count += page.count;
  VR_PUSH(run->pages, page);
}

static void end_page(run_writer *out) {
  vr_records *records = &out->page;
  if (!records->starts.count) return;
  run_page page = {.count = (uint32_t)records->starts.count};
  memcpy(page.first_key, records->words.items, indexed_words(out->sorter) * sizeof(int64_t));
  int64_t *table = append(records, page.count / 2 + 1);
  memcpy(table, records->starts.items, records->starts.count * sizeof(uint32_t));
  size_t size =
      (size_t)(table - records->words.items) * sizeof *table + records->starts.count * sizeof(uint32_t);
  page.page =
      vr_page_write(out->sorter->spill, (vr_text){(const char *)records->words.items, size}, VR_SPILL_LATE);
  add_page(&out->run, page);
  records->words.count = records->starts.count = 0;
}

static void write_record(run_writer *out, const int64_t *record, size_t words) {
  memcpy(append(&out->page, words), record, words * sizeof *record);
  if (out->page.words.count >= PAGE_WORDS) end_page(out);
}

static vr_sorted_run end_run(run_writer *out) {
  end_page(out);
  free_records(&out->page);
  return out->run;
}

// Sorting the buffer.

typedef struct {
  uint32_t start, end;
} extent;

static bool is_less(const vr_sorter *sorter, extent a, extent b) {
  const int64_t *words = sorter->unsorted.words.items;
  return compare_keys(words + a.start, words + b.start, sorter->key_words) < 0;
}

// Merges the sorted items before `half` with those from there on. Processes and threads tend to take long
// turns, so it first tries to move a whole stride of items with one comparison.
static void merge(const vr_sorter *sorter, extent *items, size_t half, size_t count, extent *spare) {
  enum { STRIDE = 32 };
  memcpy(spare, items, half * sizeof *items);
  extent *next = items, *left = spare, *right = items + half;
  const extent *left_end = spare + half, *right_end = items + count;
  while (left < left_end && right < right_end) {
    if (left_end - left >= STRIDE && !is_less(sorter, *right, left[STRIDE - 1])) {
      for (size_t i = 0; i < STRIDE; i++)
        *next++ = *left++;
    } else if (right_end - right >= STRIDE && is_less(sorter, right[STRIDE - 1], *left)) {
      for (size_t i = 0; i < STRIDE; i++)
        *next++ = *right++;
    } else {
      for (size_t i = 0; i < STRIDE && left < left_end && right < right_end; i++)
        *next++ = is_less(sorter, *right, *left) ? *right++ : *left++;
    }
  }
  memcpy(next, left, (size_t)(left_end - left) * sizeof *left);
}

// Traces are mostly in order already, so this starts from `count` stretches of items that are. `bounds` says
// where each starts, and then where the last ends.
static void merge_sort(const vr_sorter *sorter, extent *items, const uint32_t *bounds, size_t count,
                       extent *spare) {
  if (count < 2) return;
  size_t half = count / 2;
  merge_sort(sorter, items, bounds, half, spare);
  merge_sort(sorter, items, bounds + half, count - half, spare);
  merge(sorter, items + bounds[0], bounds[half] - bounds[0], bounds[count] - bounds[0], spare);
}

static void write_run(vr_sorter *sorter) {
  vr_records *records = &sorter->unsorted;
  size_t count = records->starts.count, stretches = 0;
  if (!count) return;
  extent *order = vr_resize(NULL, 2 * count, sizeof *order);
  uint32_t *bounds = vr_resize(NULL, count + 1, sizeof *bounds);
  for (size_t i = 0; i < count; i++) {
    order[i] = (extent){records->starts.items[i],
                        i + 1 < count ? records->starts.items[i + 1] : (uint32_t)records->words.count};
    if (!i || is_less(sorter, order[i], order[i - 1])) bounds[stretches++] = (uint32_t)i;
  }
  bounds[stretches] = (uint32_t)count;
  merge_sort(sorter, order, bounds, stretches, order + count);
  free(bounds);
  run_writer out = {.sorter = sorter};
  for (size_t i = 0; i < count; i++)
    write_record(&out, records->words.items + order[i].start, order[i].end - order[i].start);
  VR_PUSH(sorter->runs, end_run(&out));
  records->words.count = records->starts.count = 0;
  free(order);
}

static void free_buffer(vr_sorter *sorter) {
  vr_spill_count(sorter->spill, size_of(&sorter->unsorted), 0);
  free_records(&sorter->unsorted);
}

void vr_sorter_add(vr_sorter *sorter, const int64_t *key, vr_text bytes) {
  vr_records *records = &sorter->unsorted;
  size_t old_size = size_of(records);
  size_t words = sorter->key_words + (bytes.len + sizeof *key - 1) / sizeof *key;
  int64_t *record = append(records, words);
  record[words - 1] = 0;
  for (size_t i = 0, count = sorter->key_words; i < count; i++)
    record[i] = key[i];
  if (bytes.len) memcpy(record + sorter->key_words, bytes.ptr, bytes.len);
  sorter->count++;
  if (records->words.count >= RUN_WORDS) write_run(sorter);
  if (size_of(records) == old_size) return;
  vr_spill_count(sorter->spill, old_size, size_of(records));
  // Many sorters may be filling at once, as with a median for each name. Their runs are then shorter.
  if (records->words.count < PAGE_WORDS / 4 || !vr_spill_is_past(sorter->spill, VR_SPILL_AT_LIMIT)) return;
  write_run(sorter);
  free_buffer(sorter);
}

void vr_sorter_merge(vr_sorter *sorter, vr_sorter *other) {
  write_run(other);
  for (size_t i = 0; i < other->runs.count; i++)
    VR_PUSH(sorter->runs, other->runs.items[i]);
  sorter->count += other->count;
  other->runs.count = 0;
  vr_sorter_free(other);
}

// Reading a page.

// `room` holds the bytes if they are in the file.
static const char *load(vr_spill *spill, const run_page *page, char **room) {
  if (!page->page.bytes) *room = vr_resize(*room, page->page.size, 1);
  return vr_page_read(spill, &page->page, 0, page->page.size, *room);
}

// With an index of `page->count`, gives the end of the last record.
static const int64_t *record_in(const run_page *page, const char *contents, size_t index) {
  uint32_t start = 0;
  memcpy(&start, contents + page->page.size - (page->count + 1 - index) * sizeof start, sizeof start);
  return (const int64_t *)(const void *)contents + start;
}

// Merging runs.

typedef struct {
  run_page *page, *end;
  size_t index; // in the page
  const char *contents;
  const int64_t *record; // NULL at the end of the run
  char *room;
} run_reader;

// A page that was lost ends the run.
static void start_page(vr_spill *spill, run_reader *in) {
  in->index = 0;
  in->contents = in->page < in->end ? load(spill, in->page, &in->room) : NULL;
  in->record = (const void *)in->contents;
}

static void move_record(run_reader *in, run_writer *out) {
  const int64_t *next = record_in(in->page, in->contents, ++in->index);
  write_record(out, in->record, (size_t)(next - in->record));
  in->record = next;
  if (in->index < in->page->count) return;
  vr_page_free(out->sorter->spill, &in->page++->page);
  start_page(out->sorter->spill, in);
}

// Passes on, unread, the pages that come wholly before the other runs, whose least key is `limit`. In a trace
// that is mostly in order, that is nearly all of them.
static bool move_pages(run_reader *in, run_writer *out, const int64_t *limit) {
  const run_page *first = in->page;
  size_t words = indexed_words(out->sorter);
  while (!in->index && in->page < in->end &&
         (!limit || (in->page + 1 < in->end && compare_keys(in->page[1].first_key, limit, words) < 0))) {
    end_page(out);
    add_page(&out->run, *in->page);
    in->page++->page = (vr_page){0};
  }
  if (in->page == first) return false;
  start_page(out->sorter->spill, in);
  return true;
}

static bool comes_first(const run_reader *a, const run_reader *b, size_t key_words) {
  return a->record && (!b->record || compare_keys(a->record, b->record, key_words) < 0);
}

// The child of a node of the heap that comes first, or `count` if it has none.
static size_t first_child(run_reader *const *heap, size_t count, size_t at, size_t key_words) {
  size_t left = 2 * at + 1;
  if (left >= count) return count;
  return left + (left + 1 < count && comes_first(heap[left + 1], heap[left], key_words));
}

static void sift_down(run_reader **heap, size_t count, size_t at, size_t key_words) {
  run_reader *sinking = heap[at];
  for (size_t child = 0; (child = first_child(heap, count, at, key_words)) < count &&
                         comes_first(heap[child], sinking, key_words);
       at = child)
    heap[at] = heap[child];
  heap[at] = sinking;
}

static void free_run(vr_spill *spill, vr_sorted_run *run) {
  for (size_t i = 0; i < run->pages.count; i++)
    vr_page_free(spill, &run->pages.items[i].page);
  free(run->pages.items);
}

// Frees the runs that it merges.
static vr_sorted_run merge_runs(const vr_sorter *sorter, vr_sorted_run *runs, size_t count) {
  run_reader readers[MOST_RUNS_MERGED], *heap[MOST_RUNS_MERGED] = {0};
  run_writer out = {.sorter = sorter};
  for (size_t i = count; i-- > 0;) {
    readers[i] = (run_reader){.page = runs[i].pages.items, .end = runs[i].pages.items + runs[i].pages.count};
    start_page(sorter->spill, heap[i] = &readers[i]);
    sift_down(heap, count, i, sorter->key_words);
  }
  while (count && heap[0]->record) {
    size_t second = heap[0]->index ? count : first_child(heap, count, 0, sorter->key_words);
    if (heap[0]->index || !move_pages(heap[0], &out, second < count ? heap[second]->record : NULL))
      move_record(heap[0], &out);
    sift_down(heap, count, 0, sorter->key_words);
  }
  for (size_t i = 0; i < count; i++) {
    free_run(sorter->spill, &runs[i]);
    free(readers[i].room);
  }
  return end_run(&out);
}

void vr_sorter_finish(vr_sorter *sorter) {
  write_run(sorter);
  free_buffer(sorter);
  while (sorter->runs.count > 1) {
    size_t merged = 0;
    for (size_t first = 0; first < sorter->runs.count; first += MOST_RUNS_MERGED) {
      size_t left = sorter->runs.count - first;
      vr_sorted_run run =
          merge_runs(sorter, sorter->runs.items + first, left < MOST_RUNS_MERGED ? left : MOST_RUNS_MERGED);
      if (run.count) sorter->runs.items[merged++] = run;
    }
    sorter->runs.count = merged;
  }
  // There are fewer than were added if a page was lost.
  sorter->count = sorter->runs.count ? sorter->runs.items[0].count : 0;
}

void vr_sorter_free(vr_sorter *sorter) {
  free_buffer(sorter);
  for (size_t i = 0; i < sorter->runs.count; i++)
    free_run(sorter->spill, &sorter->runs.items[i]);
  free(sorter->runs.items);
  *sorter = (vr_sorter){.spill = sorter->spill, .key_words = sorter->key_words};
}

// Cursors.

// Searches tend to come back to a few pages, as those for the kernels of several streams do.
static bool turn_to(vr_cursor *cursor, size_t number) {
  if (cursor->contents && cursor->page == number) return true;
  const run_page *page = &cursor->sorter->runs.items[0].pages.items[number];
  __auto_type cached = &cursor->cache[number % VR_CURSOR_PAGES];
  bool is_cached = cached->bytes && cached->page == number;
  cursor->page = number;
  cursor->contents = is_cached ? cached->bytes : load(cursor->sorter->spill, page, &cached->bytes);
  if (!page->page.bytes) cached->page = cursor->contents ? number : SIZE_MAX;
  return cursor->contents != NULL;
}

static size_t page_with_place(const vr_sorted_run *run, size_t place) {
  return VR_LOWER_BOUND(i, 1, run->pages.count, run->pages.items[i].first_place <= place) - 1;
}

const int64_t *vr_cursor_read(vr_cursor *cursor, size_t place, vr_text *bytes) {
  if (place >= cursor->sorter->count) return NULL;
  const vr_sorted_run *run = cursor->sorter->runs.items;
  const run_page *page = &run->pages.items[cursor->page];
  if (place - page->first_place >= page->count) page = &run->pages.items[page_with_place(run, place)];
  if (!turn_to(cursor, (size_t)(page - run->pages.items))) return NULL;
  const int64_t *key = record_in(page, cursor->contents, place - page->first_place);
  if (!bytes) return key;
  const int64_t *rest = key + cursor->sorter->key_words;
  const int64_t *end = record_in(page, cursor->contents, place - page->first_place + 1);
  *bytes = (vr_text){(const char *)rest, (size_t)(end - rest) * sizeof *rest};
  return key;
}

typedef struct {
  const int64_t *key;
  size_t words;
  bool or_equal;
} search;

static bool is_before(const int64_t *key, const search *wanted) {
  return compare_keys(key, wanted->key, wanted->words) < (int)wanted->or_equal;
}

// The last page whose first record is before the wanted one, or else the first page.
static size_t page_to_search(const vr_sorted_run *run, size_t guess, const search *wanted) {
  size_t low = 0, high = run->pages.count;
  if (is_before(run->pages.items[guess].first_key, wanted)) low = guess;
  for (size_t middle = low + 1; high - low > 1; middle = low + (high - low) / 2)
    *(is_before(run->pages.items[middle].first_key, wanted) ? &low : &high) = middle;
  return low;
}

// How many of the page's records are before the wanted one. It gallops forward from the guess.
static size_t search_page(const run_page *page, const char *contents, size_t guess, const search *wanted) {
  size_t low = 0, high = page->count;
  if (guess < high && is_before(record_in(page, contents, guess), wanted)) {
    size_t step = 1;
    for (; guess + step < high && is_before(record_in(page, contents, guess + step), wanted); step *= 2)
      guess += step;
    low = guess + 1;
    if (guess + step < high) high = guess + step;
  } else if (guess < high) {
    high = guess;
    if (guess && is_before(record_in(page, contents, guess - 1), wanted)) low = guess;
  }
  return VR_LOWER_BOUND(i, low, high, is_before(record_in(page, contents, i), wanted));
}

// Most searches end a few records after the last one, in the same page. False if this one does not.
static bool search_nearby(vr_cursor *cursor, const search *wanted) {
  enum { NEARBY = 8 };
  const run_page *page = &cursor->sorter->runs.items->pages.items[cursor->page];
  size_t last = cursor->found - page->first_place;
  if (!cursor->contents || last >= page->count) return false;
  for (size_t i = last; i < last + NEARBY && i < page->count; i++) {
    if (is_before(record_in(page, cursor->contents, i), wanted)) continue;
    cursor->found = page->first_place + i;
    return i > last;
  }
  return false;
}

static size_t search_run(vr_cursor *cursor, const search *wanted) {
  if (search_nearby(cursor, wanted)) return cursor->found;
  const vr_sorted_run *run = cursor->sorter->runs.items;
  if (!turn_to(cursor, page_to_search(run, cursor->page, wanted))) return run->count;
  const run_page *page = &run->pages.items[cursor->page];
  size_t in_page = search_page(page, cursor->contents, cursor->found - page->first_place, wanted);
  return cursor->found = page->first_place + in_page;
}

static bool is_before_at(vr_cursor *cursor, size_t place, const search *wanted) {
  const int64_t *key = vr_cursor_read(cursor, place, NULL);
  return key && is_before(key, wanted);
}

size_t vr_cursor_count_before(vr_cursor *cursor, const int64_t *key, size_t words, bool or_equal) {
  if (!cursor->sorter->count) return 0;
  const search wanted = {key, words, or_equal};
  if (words <= VR_SEARCH_WORDS) return search_run(cursor, &wanted);
  // The pages' first keys can only narrow it down to the records that start with the same words.
  size_t low = search_run(cursor, &(search){key, VR_SEARCH_WORDS, false});
  size_t high =
      is_before_at(cursor, low, &wanted) ? search_run(cursor, &(search){key, VR_SEARCH_WORDS, true}) : low;
  return cursor->found = VR_LOWER_BOUND(i, low, high, is_before_at(cursor, i, &wanted));
}

const int64_t *vr_cursor_find(vr_cursor *cursor, const int64_t *key, size_t words, vr_text *bytes) {
  const int64_t *found = vr_cursor_read(cursor, vr_cursor_count_before(cursor, key, words, false), bytes);
  return found && compare_keys(found, key, words) == 0 ? found : NULL;
}

void vr_cursor_close(vr_cursor *cursor) {
  for (size_t i = 0; i < VR_CURSOR_PAGES; i++)
    free(cursor->cache[i].bytes);
}
