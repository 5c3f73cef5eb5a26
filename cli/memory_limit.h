// How a program ends when memory runs out, or when it passes --max-memory.
#ifndef VR_CLI_MEMORY_LIMIT_H
#define VR_CLI_MEMORY_LIMIT_H

#include "base/error.h"

#include <stdint.h>

// The programs' out-of-memory handler. It prints the cause, kills running commands, and exits with code 2.
_Noreturn void vr_exit_out_of_memory(void);

// Runs on whichever thread finds that memory is gone, once the cause is printed and the commands are ended.
// It may allocate, but if that fails it is cut short.
typedef void vr_last_words(void *context, const char *cause);
// NULL takes them back.
void vr_set_last_words(vr_last_words *say, void *context);

// From now on, ends the program if it holds more than SIZE. A NULL `size` sets no limit.
bool vr_watch_memory(const char *size, vr_error *error);
// That limit in bytes, or 0.
uint64_t vr_memory_limit(void);
// Ends the program if it has ever held more than that.
void vr_check_memory(void);
// The same, and stops watching, so that no report is written from two threads.
void vr_stop_watching_memory(void);

#endif
