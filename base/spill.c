// Keeps pages in memory or in the temporary file.
#include "base/spill.h"

#include "base/system.h"

#include <errno.h>
#include <unistd.h>

// The rest of a memory limit is for the readers' buffers, the names and the results.
enum { DEFAULT_BUDGET = 128 << 20, PARTS_OF_LIMIT = 3 };

bool vr_spill_is_past(const vr_spill *spill, vr_spill_point point) {
  if (!spill) return false;
  uint64_t budget = spill->memory_limit ? spill->memory_limit / PARTS_OF_LIMIT : DEFAULT_BUDGET;
  return spill->held >= budget / VR_SPILL_AT_LIMIT * point;
}

void vr_spill_count(vr_spill *spill, size_t old_size, size_t new_size) {
  if (spill && old_size != new_size) spill->held += (uint64_t)new_size - old_size;
}

static void note_failure(vr_spill *spill) {
  int none = 0;
  atomic_compare_exchange_strong(&spill->failure, &none, errno);
}

// Two threads may both make a file, and then the slower one closes its own.
static int file_of(vr_spill *spill) {
  if (!spill->file) {
    int file = vr_temporary_file(), none = 0;
    if (file < 0) return file;
    if (!atomic_compare_exchange_strong(&spill->file, &none, file + 1)) (void)close(file);
  }
  return spill->file - 1;
}

static bool write_at(int file, vr_text bytes, uint64_t offset) {
  for (size_t done = 0; done < bytes.len;) {
    ssize_t wrote = pwrite(file, bytes.ptr + done, bytes.len - done, (off_t)(offset + done));
    if (wrote < 0 && errno != EINTR) return false;
    if (wrote > 0) done += (size_t)wrote;
  }
  return true;
}

vr_page vr_page_write(vr_spill *spill, vr_text bytes, vr_spill_point point) {
  vr_page page = {.size = bytes.len};
  if (!vr_spill_is_past(spill, point)) {
    vr_spill_count(spill, 0, bytes.len);
    page.bytes = memcpy(vr_resize(NULL, bytes.len, 1), bytes.ptr, bytes.len);
  } else if (!spill->failure) {
    page.offset = atomic_fetch_add(&spill->file_size, bytes.len);
    int file = file_of(spill);
    if (file < 0 || !write_at(file, bytes, page.offset)) note_failure(spill);
  }
  return page;
}

const char *vr_page_read(vr_spill *spill, const vr_page *page, size_t from, size_t size, char *room) {
  if (page->bytes) return page->bytes + from;
  if (spill->failure) return NULL;
  if (vr_read_all_at(spill->file - 1, room, size, page->offset + from)) return room;
  note_failure(spill);
  return NULL;
}

void vr_page_free(vr_spill *spill, vr_page *page) {
  if (page->bytes) vr_spill_count(spill, page->size, 0);
  free(page->bytes);
  *page = (vr_page){0};
}

bool vr_spill_is_whole(const vr_spill *spill, vr_error *error) {
  if (!spill || !spill->failure) return true;
  return VR_FAIL(error, "cannot keep rows in a temporary file in %s (TMPDIR says where): %s",
                 vr_temporary_folder(), strerror(spill->failure));
}

void vr_spill_close(vr_spill *spill) {
  if (spill->file) (void)close(spill->file - 1);
  spill->file = 0;
}
