// Settles checks, and writes down what a report needs to explain those that did not hold.
#include "model/print.h"
#include "runtime/reports/turns.h"
#include "runtime/verdicts/rule_runner.h"

// A check in a loop has a finding for this many turns, and then a count. Those that fail alike are folded
// later. Writing a finding runs the check's notes, which must not use up the work limit and so cost the
// verdict.
enum { MAX_TURNS_DESCRIBED = 100, SPARE_STEPS = VR_FREE_STEPS / 20 };

static vr_statement_state *state_of(vr_rule_runner *runner, uint32_t check) {
  for (size_t i = 0; i < runner->checks.count; i++)
    if (runner->checks.items[i].check == check) return &runner->checks.items[i];
  VR_PUSH(runner->checks, (vr_statement_state){.check = check});
  return &runner->checks.items[runner->checks.count - 1];
}

static void worsen(vr_format_verdict *format, vr_verdict verdict) {
  if (format->verdict < verdict) format->verdict = verdict;
}

vr_text vr_runner_text(vr_rule_runner *runner, uint32_t program) {
  if (program == VR_NONE) return VR_TEXT_OF("");
  vr_value text = vr_vm_run(runner->vm, program);
  runner->is_pending |= text.kind == VR_PENDING;
  return vr_printed(&runner->vm->arena, text, VR_PRINT_PLAIN);
}

// A marker that numbers itself, as "ProfilerStep#6" does, needs no second number from the loop.
static void add_label(vr_rule_runner *runner, vr_buffer *turn, vr_text label) {
  vr_text name = runner->loop_marker.name, stem = name;
  while (stem.len && vr_is_digit(stem.ptr[stem.len - 1]))
    stem.len--;
  if (stem.len < name.len && vr_text_ends(stem, "#")) {
    vr_text numbered = vr_text_format(&runner->vm->arena, "%.*s #%lld", VR_SHOW(name),
                                      (long long)runner->loop_marker.number);
    size_t at = vr_text_find(label, numbered);
    if (at != SIZE_MAX) {
      vr_buffer_add(turn, vr_text_slice(label, 0, at + name.len));
      label = vr_text_slice(label, at + numbered.len, label.len);
    }
  }
  vr_buffer_add(turn, label);
}

static vr_text describe_turn(vr_rule_runner *runner) {
  vr_buffer turn = {0};
  for (size_t i = 0; i < runner->loops.count; i++) {
    vr_text label = vr_runner_text(runner, runner->loops.items[i]->message);
    if (turn.len && label.len) vr_buffer_puts(&turn, ", ");
    add_label(runner, &turn, label);
  }
  return vr_buffer_finish(&turn, runner->arena);
}

// A value that the check never got as far as asking for is not worth another pass.
static vr_value look_at(vr_rule_runner *runner, const vr_note *note) {
  runner->only_looking = true;
  vr_value value = vr_vm_run(runner->vm, note->program);
  runner->only_looking = false;
  return value;
}

static bool is_wording(const vr_pack *pack, const vr_note *note) {
  return vr_text_is(vr_pack_text(pack, note->label), VR_WORDING_LABEL);
}

static vr_value take_notes(vr_rule_runner *runner, const vr_statement *check) {
  const vr_pack *pack = runner->scanner->pack;
  vr_value *pairs = VR_NEW_ARRAY(&runner->vm->arena, vr_value, 2 * (size_t)check->notes.count);
  size_t count = 0;
  for (size_t i = 0; i < check->notes.count; i++) {
    const vr_note *note = &pack->notes.items[vr_pack_link(pack, check->notes, i)];
    if (is_wording(pack, note)) continue;
    pairs[2 * count] = pack->constants.items[note->label];
    pairs[2 * count + 1] = look_at(runner, note);
    count += !vr_is_absent(pairs[2 * count + 1]);
  }
  return count ? vr_value_clone(runner->arena, vr_record(pairs, count)) : vr_missing();
}

// Says what each comparison that came out wrong expected, and what it got.
static vr_text describe_comparisons(vr_rule_runner *runner, const vr_statement *check) {
  const vr_pack *pack = runner->scanner->pack;
  vr_buffer out = {0};
  for (size_t i = 0; i < check->notes.count; i++) {
    const vr_note *note = &pack->notes.items[vr_pack_link(pack, check->notes, i)];
    vr_value said = is_wording(pack, note) ? look_at(runner, note) : vr_missing();
    if (said.kind != VR_LIST || said.len < 3 || said.items[0].kind != VR_BOOL ||
        vr_is_true(said.items[0]) == vr_is_true(said.items[1]))
      continue;
    for (size_t at = out.len ? 2 : 3; at < said.len; at++)
      vr_print(&out, said.items[at], at > 2 && at % 2 == 0 ? VR_PRINT_BRIEF : VR_PRINT_PLAIN);
  }
  return out.len ? vr_buffer_finish(&out, &runner->vm->arena) : VR_TEXT_OF(VR_PLAIN_FAILURE);
}

static void add_examples(const vr_rule_runner *runner, const vr_bound_query *bound, vr_finding *finding) {
  const vr_pack *pack = runner->scanner->pack;
  uint32_t headings = pack->queries.items[bound->query].headings;
  finding->headings =
      headings == VR_NONE ? vr_list(NULL, 0) : vr_value_clone(runner->arena, pack->constants.items[headings]);
  finding->offenders = bound->accumulator.offenders;
  finding->example_count = bound->accumulator.kept ? bound->accumulator.kept->entries.count : 0;
  vr_example_row *examples = VR_NEW_ARRAY(runner->arena, vr_example_row, finding->example_count);
  for (size_t i = 0; i < finding->example_count; i++) {
    const vr_entry *row = &bound->accumulator.kept->entries.items[i];
    vr_value blanks =
        vr_list(VR_NEW_ARRAY(runner->arena, vr_value, finding->headings.len), finding->headings.len);
    examples[i].cells = row->value.kind == VR_LIST ? vr_value_clone(runner->arena, row->value) : blanks;
    examples[i].is_timed = bound->format != VR_FORMAT_NONE && row->key.start != INT64_MAX;
    examples[i].process = row->key.process;
    examples[i].start = row->key.start;
    examples[i].record_number = row->key.record;
    examples[i].file = vr_text_copy(
        runner->arena, vr_text_from(runner->scanner->traces->run->inputs.items[row->key.file].shown));
    examples[i].record = vr_text_format(runner->arena, "%s %lld", row->key.noun, (long long)row->key.record);
  }
  finding->examples = examples;
}

static vr_finding new_finding(const vr_rule_runner *runner, uint32_t check, vr_verdict verdict,
                              vr_text summary) {
  const vr_pack *pack = runner->scanner->pack;
  vr_place place = pack->statements.items[check].place;
  return (vr_finding){.verdict = verdict,
                      .format = runner->format,
                      .location = vr_location_of(pack, runner->arena, place),
                      .source = vr_text_copy(runner->arena, vr_place_text(pack, place)),
                      .summary = vr_text_copy(runner->arena, summary)};
}

// An `else` speaks of a failure, so it is no help when nothing could be checked.
static void report(vr_rule_runner *runner, uint32_t index, vr_verdict verdict, vr_text summary,
                   const vr_bound_query *bound, bool with_message) {
  const vr_statement *check = &runner->scanner->pack->statements.items[index];
  vr_statement_state *state = state_of(runner, index);
  state->is_made = true;
  worsen(runner->verdict, verdict);
  runner->turn_has_failed |= verdict == VR_VERDICT_FAIL;
  vr_shown_turns *turns = verdict == VR_VERDICT_FAIL ? &state->failed : &state->unchecked;
  uint64_t spent = runner->vm->budget.spent;
  size_t most = runner->spent_on_findings < SPARE_STEPS ? MAX_TURNS_DESCRIBED : VR_MOST_FINDINGS_OF_A_CHECK;
  if (turns->count++ >= most) {
    runner->findings.items[turns->last_finding].more_turns++;
    return;
  }
  turns->last_finding = runner->findings.count;
  if (verdict == VR_VERDICT_FAIL && !summary.len) summary = describe_comparisons(runner, check);
  vr_finding finding = new_finding(runner, index, verdict, summary);
  finding.loop_marker = runner->loop_marker;
  finding.loop_marker.name = vr_text_copy(runner->arena, runner->loop_marker.name);
  finding.turn = describe_turn(runner);
  if (with_message) finding.message = vr_text_copy(runner->arena, vr_runner_text(runner, check->message));
  finding.values = take_notes(runner, check);
  if (bound) add_examples(runner, bound, &finding);
  VR_PUSH(runner->findings, finding);
  runner->spent_on_findings += runner->vm->budget.spent - spent;
}

void vr_runner_pass(vr_rule_runner *runner, uint32_t check) {
  vr_statement_state *state = state_of(runner, check);
  state->is_made = state->has_passed = true;
  worsen(runner->verdict, VR_VERDICT_PASS);
}

void vr_runner_fail(vr_rule_runner *runner, uint32_t check, vr_text summary, const vr_bound_query *bound) {
  report(runner, check, VR_VERDICT_FAIL, summary, bound, true);
}

static void leave_out(vr_rule_runner *runner, uint32_t check, vr_text reason) {
  vr_statement_state *state = state_of(runner, check);
  if (state->is_left_out) return;
  state->is_left_out = true;
  VR_PUSH(runner->findings, new_finding(runner, check, VR_VERDICT_SKIP, reason));
  VR_PUSH(runner->left_out, (vr_left_out){runner->findings.count - 1, check, runner->verdict});
}

void vr_runner_absent(vr_rule_runner *runner, uint32_t check, vr_value absent, bool is_header) {
  const vr_statement *statement = &runner->scanner->pack->statements.items[check];
  if (absent.kind == VR_PENDING) {
    runner->is_pending = true;
    // Whatever the message asks for is then answered in the same pass.
    if (!is_header) vr_runner_text(runner, statement->message);
  } else if (absent.kind == VR_LEFT_OUT) {
    leave_out(runner, check, vr_text_of(absent));
  } else if (absent.kind == VR_EMPTY && statement->allow_empty) {
    vr_runner_pass(runner, check);
  } else {
    vr_buffer reason = {0};
    vr_print_absence(&reason, absent);
    bool fails = absent.kind == VR_MISSING || absent.kind == VR_FAULT;
    report(runner, check, fails ? VR_VERDICT_FAIL : VR_VERDICT_UNCHECKED, vr_buffer_text(&reason), NULL,
           fails && !is_header);
    vr_buffer_free(&reason);
  }
}

// What passed before it is only part of the rule, so the rule is skipped. After a failure, or for one turn of
// a loop, the verdict stands, and a finding says what was passed over.
void vr_runner_skip(vr_rule_runner *runner, uint32_t check) {
  vr_statement_state *state = state_of(runner, check);
  if (state->has_skipped) return;
  state->has_skipped = true;
  vr_text reason = vr_runner_text(runner, runner->scanner->pack->statements.items[check].message);
  if (runner->loops.count || runner->verdict->verdict > VR_VERDICT_PASS) {
    vr_finding finding = new_finding(runner, check, VR_VERDICT_SKIP, reason);
    finding.turn = describe_turn(runner);
    VR_PUSH(runner->findings, finding);
    return;
  }
  runner->verdict->verdict = VR_VERDICT_SKIP;
  runner->verdict->reason = vr_text_copy(runner->arena, reason);
}

void vr_runner_enter(vr_rule_runner *runner, uint32_t check) {
  state_of(runner, check)->is_made = true;
}

// The header of a `for` is listed too, since the checks in its body may read no rows but the loop's own.
void vr_runner_count(vr_rule_runner *runner) {
  bool is_wanted = runner->scanner->job->with_counts && runner->verdict->verdict != VR_VERDICT_SKIP;
  for (size_t i = 0; is_wanted && i < runner->checks.count; i++) {
    const vr_statement_state *state = &runner->checks.items[i];
    if (!state->is_made || state->is_left_out || state->failed.count || state->unchecked.count) continue;
    vr_check_counts counts =
        vr_counts_of(&runner->counter, runner->scanner->pack, state->check, runner->arena);
    counts.format = runner->format;
    if (state->has_passed || counts.selection_count) VR_PUSH(runner->counts, counts);
  }
  vr_counter_free(&runner->counter);
}

void vr_runner_close(vr_rule_runner *runner, vr_outcome *outcome) {
  for (size_t i = 0; i < runner->left_out.count; i++) {
    const vr_left_out *left = &runner->left_out.items[i];
    if (state_of(runner, left->check)->was_whole) continue;
    vr_finding *finding = &runner->findings.items[left->finding];
    finding->verdict = VR_VERDICT_UNCHECKED;
    if (outcome->format_count > 1)
      finding->summary = vr_text_format(runner->arena, "%.*s\nnor was this checked in another format",
                                        VR_SHOW(finding->summary));
    worsen(left->verdict, VR_VERDICT_UNCHECKED);
    left->verdict->reason = VR_TEXT_OF("");
  }
  // A warning softens a failure, but a check that looked at nothing still fails the run.
  for (size_t i = 0; outcome->is_warning && i < outcome->format_count; i++) {
    vr_format_verdict *format = &outcome->formats[i];
    if (format->verdict == VR_VERDICT_FAIL) format->verdict = VR_VERDICT_WARN;
    for (size_t j = 0; j < runner->findings.count; j++)
      if (runner->findings.items[j].verdict == VR_VERDICT_UNCHECKED &&
          runner->findings.items[j].format == format->format)
        worsen(format, VR_VERDICT_UNCHECKED);
  }
  for (size_t i = 0; i < outcome->format_count; i++) {
    vr_format_verdict *format = &outcome->formats[i];
    if (format->verdict == VR_VERDICT_SKIP && !format->reason.len)
      format->reason = VR_TEXT_OF("none of its checks applies");
    if (outcome->verdict < format->verdict) outcome->verdict = format->verdict;
  }
  outcome->measure_count = runner->measures.count;
  outcome->measures =
      vr_arena_copy(runner->arena, runner->measures.items, runner->measures.count * sizeof(vr_measure));
  outcome->check_count = runner->counts.count;
  outcome->checks =
      vr_arena_copy(runner->arena, runner->counts.items, runner->counts.count * sizeof(vr_check_counts));
  outcome->finding_count = runner->findings.count;
  outcome->findings =
      vr_arena_copy(runner->arena, runner->findings.items, runner->findings.count * sizeof(vr_finding));
}
