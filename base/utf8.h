// UTF-8 validation and repair, and the escaping of untrusted text. Names in a trace end up in terminals and
// CI logs, where an escape sequence or a line such as `::error` would be carried out as a command.
#ifndef VR_BASE_UTF8_H
#define VR_BASE_UTF8_H

#include "base/text.h"

// The length of the well-formed character that begins `text`, or 0.
size_t vr_utf8_step(vr_text text);
// The code of that character, or U+FFFD.
uint32_t vr_utf8_code(vr_text text);
// The length of the longest well-formed prefix.
size_t vr_utf8_valid_prefix(vr_text text);
size_t vr_utf8_length(vr_text text);
void vr_utf8_encode(vr_buffer *out, uint32_t code_point);
// Adds the text with U+FFFD for each byte that is not part of a character.
void vr_utf8_repair(vr_buffer *out, vr_text text);
// The text itself if it is valid, and otherwise a repaired copy in the arena.
vr_text vr_utf8_repaired(vr_arena *arena, vr_text text);

// The C0 and C1 controls, the line separators, and the marks that reorder text.
bool vr_is_control(uint32_t code);
// Whether the character would complete `##[`, `##vso[` or `##teamcity[`, which CI systems treat as a command
// anywhere in a line.
bool vr_completes_a_command(vr_text before, uint32_t code);
// Adds the text with control characters and CI commands written as escapes, such as `\n` or `\u{1b}`.
void vr_utf8_printable(vr_buffer *out, vr_text text);
// The same as a NUL-terminated copy, for a name that goes into a message of several lines.
const char *vr_one_line(vr_arena *arena, vr_text text);
// Whether adding the text would begin a line with `::`, which GitHub Actions treats as a command.
bool vr_begins_a_command(const vr_buffer *out, vr_text text);
// Adds printable text that may be the first of its line. A command there gets a backslash first.
void vr_show_text(vr_buffer *out, vr_text text);

#endif
