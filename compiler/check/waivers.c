// Checks `waive`, and works out which rules and workloads each waiver covers.
#include "common/regex.h"
#include "compiler/check/check.h"

#include <time.h>

static int digits_at(vr_text text, size_t from, size_t count) {
  int number = 0;
  for (size_t i = from; i < from + count; i++) {
    if (text.ptr[i] < '0' || text.ptr[i] > '9') return -1;
    number = 10 * number + text.ptr[i] - '0';
  }
  return number;
}

static bool is_date(vr_text text) {
  if (text.len != strlen("YYYY-MM-DD") || text.ptr[4] != '-' || text.ptr[7] != '-') return false;
  int year = digits_at(text, 0, 4), month = digits_at(text, 5, 2), day = digits_at(text, 8, 2);
  // timegm() moves a day that the calendar lacks into another month.
  struct tm date = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
  return year > 0 && timegm(&date) != -1 && date.tm_mon == month - 1 && date.tm_mday == day;
}

// False after an error.
static bool written_text(vr_checker *c, const vr_node *node, const char *what, vr_text *text) {
  if (node->count == 1)
    *text = vr_text_of(node->children[0]->value);
  else
    vr_refuse(c->b, node->place, "a waiver's %s cannot hold `${...}`", what);
  return node->count == 1;
}

static vr_expr *needing_no_run(vr_checker *c, vr_expr *expr, const vr_node *node) {
  if (vr_failed(expr) || expr->level <= VR_LEVEL_STATIC) return expr;
  vr_refuse(c->b, node->place, "a waiver cannot depend on what a run holds");
  return vr_advise(c->b, "it may use parameters, `env(...)`, `os` and `nproc`");
}

static vr_expr *check_reason(vr_checker *c, const vr_node *node) {
  if (node->count > 1 || vr_text_trim(vr_text_of(node->children[0]->value)).len)
    return needing_no_run(c, vr_check_message(c, node), node);
  vr_refuse(c->b, node->place, "a waiver needs a reason");
  return vr_advise(c->b, "say why the failure is accepted, or where it is tracked");
}

void vr_check_waiver(vr_checker *c, const vr_node *node) {
  const vr_node *condition = node->children[2], *date = node->children[3];
  vr_checked_waiver waiver = {.module = c->scope.module, .place = node->children[0]->place};
  bool has_pattern = written_text(c, node->children[0], "pattern", &waiver.pattern);
  waiver.reason = check_reason(c, node->children[1]);
  waiver.condition = condition ? needing_no_run(c, vr_check_condition(c, condition), condition)
                               : vr_make_constant(c->b, node->place, vr_bool(true));
  if (date && written_text(c, date, "date", &waiver.until) && !is_date(waiver.until)) {
    vr_refuse(c->b, date->place, "this is no date");
    vr_advise(c->b, "write a day of the calendar as YYYY-MM-DD");
  }
  if (has_pattern) VR_APPEND(c->b->arena, c->pack->waivers, waiver);
}

typedef VR_ARRAY(const vr_module *) module_set;

static bool has_module(const module_set *set, const vr_module *module) {
  for (size_t i = 0; i < set->count; i++)
    if (set->items[i] == module) return true;
  return false;
}

static void add_with_used(vr_arena *arena, module_set *set, const vr_module *module) {
  if (has_module(set, module)) return;
  VR_APPEND(arena, *set, module);
  for (size_t i = 0; i < module->used.count; i++)
    add_with_used(arena, set, module->used.items[i]);
}

typedef struct {
  vr_arena *arena;
  vr_suggestion suggestion; // its word is the pattern
  VR_ARRAY(vr_value) names;
} matching;

// The pattern does not see the prefix under which its own pack is used.
static void offer(matching *m, vr_text name, size_t prefix) {
  vr_text own = vr_text_slice(name, prefix, name.len);
  vr_suggest(&m->suggestion, own);
  if (vr_glob_matches(m->suggestion.word, own, false)) VR_APPEND(m->arena, m->names, vr_string(name));
}

// Whether it is a file of the command line, or the block of one of their workloads.
static bool is_outermost(const vr_modules *modules, const vr_module *module) {
  return module->workload ? modules->workloads.items[module->workload - 1] == module
                          : module->names == modules->list.items[0]->names;
}

static void resolve(vr_checker *c, vr_checked_waiver *waiver) {
  const vr_module *module = waiver->module;
  bool reaches_all = is_outermost(c->modules, module);
  module_set own = {0};
  add_with_used(c->b->arena, &own, module);
  matching m = {.arena = c->b->arena, .suggestion.word = waiver->pattern};
  for (size_t i = 0; i < c->pack->rules.count; i++) {
    const vr_checked_rule *rule = &c->pack->rules.items[i];
    bool shares_cells = !module->workload || !rule->workload || rule->workload == module->workload;
    if (reaches_all ? shares_cells : has_module(&own, rule->module))
      offer(&m, rule->name, module->prefix.len);
  }
  waiver->rules = vr_list(m.names.items, m.names.count);
  m = (matching){.arena = m.arena, .suggestion = m.suggestion};
  for (size_t i = 0; reaches_all && i < c->pack->workloads.count; i++)
    if (!module->workload || module->workload == i + 1) offer(&m, c->pack->workloads.items[i].name, 0);
  waiver->workloads = vr_list(m.names.items, m.names.count);
  if (waiver->rules.len || waiver->workloads.len || c->modules->is_partial) return;
  vr_refuse(c->b, waiver->place, "this pattern matches no rule or workload");
  const char *reach = module->workload ? "inside a workload, a waiver reaches only what runs in it" : NULL;
  vr_advise_nearest(c->b, &m.suggestion, reaches_all ? reach : "a used pack can waive only its own rules");
}

void vr_resolve_waivers(vr_checker *c) {
  for (size_t i = 0; i < c->pack->waivers.count; i++)
    resolve(c, &c->pack->waivers.items[i]);
}
