// Sets aside the files of newer formats that lie beside an older trace, and brings them back on request.
#include "runtime/run/beside.h"

#include "runtime/run/duplicates.h"
#include "runtime/run/identify.h"
#include "runtime/run/unread.h"

bool vr_is_newer(const vr_reader *reader, const vr_head *head) {
  return reader && (reader->format > VR_FORMAT_NSYS || (head && reader->is_newer && reader->is_newer(head)));
}

bool vr_defer_damage(vr_run *run, vr_input *input, const vr_error *error) {
  const vr_reader *reader = input->reader ? input->reader : vr_promised_reader(input->shown);
  // Damage in a log, or in a file that read_json() or read_csv() may read, is an error whatever it holds.
  if (!vr_is_newer(reader, NULL) || vr_named_as_log(input->shown) || vr_named_as_data(input->shown))
    return false;
  input->reader = reader;
  input->is_newer = true;
  input->damage = vr_text_copy(&run->arena, vr_text_from(error->message)).ptr;
  return true;
}

static bool is_older_trace(const vr_input *input) {
  return input->reader && input->reader->format != VR_FORMAT_NONE && !input->is_newer;
}

// An .otf2 or .rpd file with no counterpart may be a rank's only trace, so it has never been passed over.
// Nor has a file that is named like a trace of an older format, but is not one.
static bool must_be_read(const vr_run *run, const vr_input *input) {
  const vr_reader *promised = vr_promised_reader(input->shown);
  if (promised && promised != input->reader && !vr_is_newer(promised, NULL)) return true;
  if (!vr_named_with(input->shown, ".otf2") && !vr_named_with(input->shown, ".rpd")) return false;
  for (size_t i = 0; i < run->inputs.count; i++) {
    const vr_input *other = &run->inputs.items[i];
    if (is_older_trace(other) && vr_differ_only_in_ending(other, input)) return false;
  }
  return true;
}

bool vr_set_aside(vr_run *run, vr_error *error) {
  bool has_older_trace = false;
  uint32_t kept = 0;
  for (size_t i = 0; i < run->inputs.count; i++) {
    const vr_input *input = &run->inputs.items[i];
    has_older_trace |= is_older_trace(input);
    if (input->reader && input->is_newer && must_be_read(run, input)) kept |= 1U << input->reader->format;
  }
  for (size_t i = 0; i < run->inputs.count; i++) {
    vr_input *input = &run->inputs.items[i];
    if (!input->reader || !input->is_newer) continue;
    if (has_older_trace && !(kept & 1U << input->reader->format)) {
      input->set_aside = input->reader;
      input->reader = NULL;
    } else if (input->damage) {
      return VR_FAIL(error, "%s", input->damage);
    }
  }
  return true;
}

bool vr_run_with_formats(const vr_run *run, uint32_t formats, vr_run *wider, vr_error *error) {
  *wider = (vr_run){.name = run->name, .group = run->group};
  // A newer kind of file must not add its rows to an older trace of the same format.
  for (size_t i = 0; i < run->inputs.count; i++)
    if (is_older_trace(&run->inputs.items[i])) formats &= ~(1U << run->inputs.items[i].reader->format);
  for (size_t i = 0; i < run->inputs.count; i++) {
    vr_input input = run->inputs.items[i];
    if (input.set_aside && !input.original && (formats & 1U << input.set_aside->format)) {
      if (input.damage) return VR_FAIL(error, "%s", input.damage);
      input.reader = input.set_aside;
      input.set_aside = NULL;
      wider->only_if_named |= 1U << input.reader->format;
    }
    VR_PUSH(wider->inputs, input);
  }
  return !wider->only_if_named || (vr_find_copies(wider, error) && vr_refuse_unread_siblings(wider, error));
}
