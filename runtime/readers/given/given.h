// The rows that a test gives, read as if they were a file.
#ifndef VR_GIVEN_GIVEN_H
#define VR_GIVEN_GIVEN_H

#include "runtime/readers/reader.h"

typedef struct {
  vr_table table; // not a union
  size_t process;
  int64_t record;                 // its position in its list, from 1
  vr_value cells[VR_FIELD_COUNT]; // `args` also holds the dynamic fields
} vr_given_row;

// Those of one format, or of the tables that belong to none.
typedef struct vr_given_rows {
  vr_tables recorded;
  vr_fields carried[VR_TABLE_COUNT];
  VR_ARRAY(vr_text) apis;  // that are recorded
  VR_ARRAY(int64_t) ranks; // one for each process; -1 if it is the process's number
  VR_ARRAY(vr_given_row) rows;
} vr_given_rows;

// By format. Each reads an input's `given`, and recognises no file.
extern const vr_reader vr_given_readers[VR_FORMAT_COUNT];

#endif
