// Values as text.
#ifndef VR_COMMON_PRINT_H
#define VR_COMMON_PRINT_H

#include "common/value.h"

typedef enum {
  VR_PRINT_PLAIN,   // as `text()` and `vrun query` give it: exact, with no quotes round a text or regex
  VR_PRINT_LITERAL, // as a rule would spell it: exact, and quoted
  VR_PRINT_BRIEF,   // for people: quoted, with readable units, and long lists and texts cut short
} vr_print_style;

void vr_print(vr_buffer *out, vr_value value, vr_print_style style);
vr_text vr_printed(vr_arena *arena, vr_value value, vr_print_style style);

#endif
