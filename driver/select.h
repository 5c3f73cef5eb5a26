// Which of a pack's rules run.
#ifndef VR_DRIVER_SELECT_H
#define VR_DRIVER_SELECT_H

#include "common/error.h"
#include "common/pack.h"
#include "driver/paths.h"

// A rule is selected if its name matches one of the globs and it has one of the tags; an empty list excludes
// nothing. Each glob and tag must select some rule. Gives one flag for each rule, in the arena.
bool vr_select_rules(const vr_pack *pack, const vr_words *globs, const vr_words *tags, vr_arena *arena,
                     const bool **selected, vr_error *error);

#endif
