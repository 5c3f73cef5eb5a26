// What a launcher or a CI service puts before each line of a log, such as `[1,0]<stdout>:` or a time.
#ifndef VR_INPUT_PREFIX_H
#define VR_INPUT_PREFIX_H

#include "common/text.h"

// A number that is the same for the lines of one writer: it leaves out spaces, dates and times.
uint64_t vr_prefix_writer(vr_text prefix);

#endif
