// One process's wanted arguments, by event. Their table is in no order and has no index, so it is read once.
#ifndef VR_READERS_ROCPD_ARGS_H
#define VR_READERS_ROCPD_ARGS_H

#include "runtime/readers/rocpd/events.h"

typedef struct vr_rocpd_args vr_rocpd_args;

// What one thread needs to send arguments. It starts as zeroes, but for the first two.
typedef struct {
  vr_sink *sink;
  vr_error *error;
  VR_ARRAY(uint8_t) window;
  VR_ARRAY(struct vr_rocpd_argument) row;
} vr_rocpd_args_sender;

bool vr_rocpd_has_args(const vr_rocpd_part *part);
// Keeps the arguments that any of the tables wants. NULL on an error.
vr_rocpd_args *vr_rocpd_args_load(const vr_rocpd_part *part, const vr_rocpd_events *events, vr_tables tables,
                                  vr_sink *sink, vr_error *error);
// Adds those of the event at this position to the row being built.
bool vr_rocpd_args_send(const vr_rocpd_args *args, vr_rocpd_args_sender *sender, size_t event,
                        vr_table table);
void vr_rocpd_args_sender_free(vr_rocpd_args_sender *sender);
void vr_rocpd_args_free(vr_rocpd_args *args);

#endif
