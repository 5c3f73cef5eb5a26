// Numbers written as text. Nothing here depends on the locale.
#ifndef VR_COMMON_NUMBER_H
#define VR_COMMON_NUMBER_H

#include "common/value.h"

// Reads data such as "64", " -0x40" or "6.4e1" as an int or a float. NaN and infinity are no numbers.
bool vr_parse_number(vr_text text, vr_value *number);

// Reads a decimal number times 10^`shift`, exactly, rounding half away from zero. With a shift of 3,
// "1712195495519689.047" microseconds become nanoseconds. False if it is no number or does not fit.
bool vr_parse_scaled(vr_text text, int shift, vr_wide *number);

// Reads a literal of the language, such as `1_000`, `-0x40`, `5%`, `1.5ms` or `4KiB`.
// Returns NULL, or what is wrong with it.
const char *vr_parse_literal(vr_text text, vr_value *number);

#endif
