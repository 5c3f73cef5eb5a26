// The one list of readers.
#include "runtime/readers/reader.h"

extern const vr_reader vr_rocpd_reader;
extern const vr_reader vr_rocpd_index_reader;
extern const vr_reader vr_nsys_reader;
extern const vr_reader vr_perfetto_reader;
extern const vr_reader vr_log_reader;
extern const vr_reader vr_ctest_console_reader;
extern const vr_reader vr_ctest_xml_reader;
extern const vr_reader vr_junit_reader;
extern const vr_reader vr_timemory_reader;
extern const vr_reader vr_benchmark_json_reader, vr_benchmark_text_reader;
extern const vr_reader vr_rocprof_json_reader;
extern const vr_reader vr_rocprof_csv_reader;
extern const vr_reader vr_chrome_reader;
extern const vr_reader vr_given_readers[VR_FORMAT_COUNT];

const vr_reader *const *vr_readers(void) {
  static const vr_reader *const readers[] = {
      &vr_rocpd_reader,
      &vr_rocpd_index_reader,
      &vr_nsys_reader,
      &vr_perfetto_reader,
      &vr_rocprof_json_reader,
      &vr_rocprof_csv_reader,
      &vr_chrome_reader,
      &vr_benchmark_json_reader,
      &vr_benchmark_text_reader,
      &vr_timemory_reader,
      &vr_junit_reader,
      &vr_ctest_xml_reader,
      &vr_ctest_console_reader,
      &vr_log_reader,
      &vr_given_readers[VR_FORMAT_NONE],
#define X(id, name) &vr_given_readers[VR_FORMAT_##id],
      VR_FORMATS(X)
#undef X
          NULL,
  };
  return readers;
}
