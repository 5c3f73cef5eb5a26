// The one table of report kinds.
#include "runtime/reports/kinds.h"

static const vr_report_kind kinds[] = {
    {"text", {vr_write_text_verdicts, vr_write_text_answers, vr_write_text_error}, vr_is_text_report, true},
    {"json", {vr_write_json_verdicts, vr_write_json_answers, vr_write_json_error}, vr_is_json_report, false},
    {0},
};

const vr_report_kind *vr_report_kinds(void) {
  return kinds;
}
