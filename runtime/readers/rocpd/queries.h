// The SQL that reads rocpd. There are two sets of queries: one for the stored tables of schema version 3, and
// a slower one for the data views, which serves for other versions.
//
// In this SQL, {region} stands for one process's table rocpd_region<suffix>, and {} stands for its guid.
#ifndef VR_READERS_ROCPD_QUERIES_H
#define VR_READERS_ROCPD_QUERIES_H

#include "model/tables.h"

// The sources of rows, in the order in which they are read. The timed ones come first.
typedef enum {
  VR_ROCPD_DISPATCHES,
  VR_ROCPD_COPIES,
  VR_ROCPD_ALLOCATIONS,
  VR_ROCPD_REGIONS,
  VR_ROCPD_SAMPLES,
  VR_ROCPD_COUNTERS,
  VR_ROCPD_DEVICES,
  VR_ROCPD_THREADS,
  VR_ROCPD_SOURCE_COUNT,
  VR_ROCPD_TIMED_COUNT = VR_ROCPD_COUNTERS
} vr_rocpd_source;

// The cells that begin a timed row. Only the views give the last two, which a stored row has in its event.
enum {
  VR_ROCPD_ID,
  VR_ROCPD_NAME,
  VR_ROCPD_START,
  VR_ROCPD_END,
  VR_ROCPD_EVENT,
  VR_ROCPD_CATEGORY,
  VR_ROCPD_MESSAGE,
};

// A field that a file may or may not have. Of several columns for one field, the first that the file has
// counts.
typedef struct {
  vr_field field;
  const char *expression;
  const char *lookup; // if not NULL, the expression is an id, and this query turns ?1 into the value
} vr_rocpd_column;

enum { VR_ROCPD_MAX_COLUMNS = 24 };

typedef struct {
  const char *from;
  const char *stored;       // the plain name of the table, if `from` is no more than that; otherwise NULL
  const char *fallbacks[2]; // tried in turn on a file that lacks something that `from` names; may be NULL
  const char *head;         // the first cells: those above, or the id alone for a row that is not timed
  const char *name_lookup;  // as a column's lookup
  const char
      *mismatch_query; // a query that is true if the view leaves out or repeats stored rows; may be NULL
  vr_rocpd_column columns[VR_ROCPD_MAX_COLUMNS]; // up to the first with no expression
} vr_rocpd_query;

typedef struct {
  bool by_views;
  size_t timed_head; // how many cells a timed row's head has
  vr_rocpd_query sources[VR_ROCPD_SOURCE_COUNT];
  const char *events, *event_columns; // id, category and stack id
  const char *args, *arg_columns;     // name, event, value and position
  const char *fallback_args;          // for a file that lacks `args`; may be NULL
  const char *categories;             // for the views alone, whose events have none: each `category` in use
  // The rest are NULL for the views.
  const char *category_lookup;
  const char *message_lookup; // from an event: a text, NULL if it has none, or 0 if it cannot be read
  const char *counter_events; // its rows' `event_id` are the events of counters
} vr_rocpd_queries;

extern const vr_rocpd_queries vr_rocpd_table_queries, vr_rocpd_view_queries;

#endif
