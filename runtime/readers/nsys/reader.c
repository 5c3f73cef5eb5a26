// The reader of the SQLite files that `nsys export` writes.
#include "runtime/readers/nsys/export.h"

// Every export has this table, and makes it first, so its record is nearly always in the head.
#define TELLTALE "StringIds"

static bool recognise(const vr_input *input, const vr_head *head) {
  return (vr_is_sqlite(head) && vr_text_contains(head->bytes, "table" TELLTALE)) ||
         vr_database_recognise(input, head, TELLTALE);
}

static bool survey(const vr_input *input, vr_survey *found, vr_error *error) {
  vr_nsys_export file;
  bool ok = vr_nsys_open(&file, input, error) && vr_nsys_survey(&file, found);
  vr_nsys_close(&file);
  return ok;
}

static vr_read_status scan(const vr_input *input, vr_sink *sink, vr_error *error) {
  vr_nsys_export file;
  bool ok = vr_nsys_open(&file, input, error);
  vr_nsys_recall_owners(&file, sink);
  ok = ok && vr_nsys_scan_timed(&file, sink) && vr_nsys_scan_listed(&file, sink) &&
       vr_database_verify(&file.database, error);
  vr_nsys_close(&file);
  return ok ? VR_READ_OK : VR_READ_DAMAGED;
}

const vr_reader vr_nsys_reader = {.name = "nsys",
                                  .format = VR_FORMAT_NSYS,
                                  .is_sqlite = true,
                                  .recognise = recognise,
                                  .survey = survey,
                                  .scan = scan};
