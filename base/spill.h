// A memory budget for the data that grows with a trace, and a temporary file for what does not fit in it.
//
// Such data is kept in *pages*: blocks of bytes that are written once. A page stays in memory if the budget
// has room when it is written, and otherwise goes to the file. Any thread may write and read pages.
//
// If the file fails, pages are lost and work goes on without them. So whoever owns the budget must call
// vr_spill_is_whole() before trusting any result.
#ifndef VR_BASE_SPILL_H
#define VR_BASE_SPILL_H

#include "base/error.h"
#include "base/text.h"

#include <stdatomic.h>

// All zeroes has the default budget and no file yet. Wherever a vr_spill is taken, NULL keeps all in memory.
typedef struct {
  uint64_t memory_limit; // of the whole process, of which the budget is a part; 0 if there is none
  _Atomic uint64_t held; // bytes in memory
  _Atomic uint64_t file_size;
  atomic_int file;    // one more than its descriptor
  atomic_int failure; // the errno of the first read or write that failed
} vr_spill;

// How much of the budget may be in use, in eighths, for one more thing to stay in memory.
typedef enum {
  VR_SPILL_EARLY = 1,   // for pages that are read in order, which costs little more from a file
  VR_SPILL_LATE = 6,    // for pages in which things are looked up
  VR_SPILL_AT_LIMIT = 8 // for buffers that are still being filled
} vr_spill_point;

typedef struct {
  char *bytes;     // NULL if it is in the file
  uint64_t offset; // in the file
  size_t size;
} vr_page;

bool vr_spill_is_past(const vr_spill *spill, vr_spill_point point);
// Counts a buffer against the budget when its size changes.
void vr_spill_count(vr_spill *spill, size_t old_size, size_t new_size);

// Copies the bytes into a page.
vr_page vr_page_write(vr_spill *spill, vr_text bytes, vr_spill_point point);
// Gives `size` bytes of the page, from `from` on, or NULL if they were lost. If the page is in the file, they
// are read into `room`.
const char *vr_page_read(vr_spill *spill, const vr_page *page, size_t from, size_t size, char *room);
void vr_page_free(vr_spill *spill, vr_page *page);

// False if a page was lost.
bool vr_spill_is_whole(const vr_spill *spill, vr_error *error);
// Removes the file. The pages must have been freed.
void vr_spill_close(vr_spill *spill);

#endif
