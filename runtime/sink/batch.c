// Rows in bulk.
#include "runtime/sink/batch.h"

vr_layout vr_layout_of(vr_fields fields) {
  vr_layout layout = {.fields = fields | VR_F(START)};
  for (unsigned field = 0; field < VR_FIELD_COUNT; field++) {
    if (!(layout.fields & VR_FIELD_BIT(field))) continue;
    layout.cell[field] = (uint8_t)layout.width;
    layout.field[layout.width++] = (uint8_t)field;
  }
  return layout;
}
