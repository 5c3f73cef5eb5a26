// Compares the kernels of two builds, from the measures of std/code.
#include "driver/diff/quantities.h"

#include <math.h>

// In the order in which they are ranked. A change for the worse in those before REGISTERS is a regression.
typedef enum { SPILLS, SCRATCH, OCCUPANCY, SCALAR_SPILLS, REGISTERS, LDS, RESOURCES } resource;

static const char *const KINDS[RESOURCES] = {"spills",        "scratch",   "occupancy",
                                             "scalar spills", "registers", "lds"};
static const vr_change_reason WORSE[RESOURCES] = {VR_REASON_MORE_SPILLS,     VR_REASON_MORE_SCRATCH,
                                                  VR_REASON_LOWER_OCCUPANCY, VR_REASON_MORE_SPILLS,
                                                  VR_REASON_MORE_REGISTERS,  VR_REASON_MORE_LDS};

// One kernel on one architecture. Every kernel has its REGISTERS; the others are NULL if they are not known.
typedef struct {
  vr_text name, arch;
  vr_quantity *of[RESOURCES];
  const char *whose[RESOURCES]; // for a line of the report, if the values are not those of the worst copy
} kernel;

typedef VR_ARRAY(kernel) kernel_list;

static resource resource_of(const vr_quantity *quantity) {
  resource which = 0;
  while (which < RESOURCES && !vr_text_is(quantity->kind, KINDS[which]))
    which++;
  return which;
}

// The name up to its parameters, which are in the last pair of brackets.
static vr_text without_parameters(vr_text name) {
  size_t depth = 0;
  for (size_t at = name.len; at--;) {
    depth += name.ptr[at] == ')';
    if (name.ptr[at] == '(' && depth && --depth == 0) return vr_text_slice(name, 0, at);
  }
  return name;
}

// Overloads of one function end up side by side.
static int by_kernel(const void *left, const void *right) {
  const vr_quantity *a = *(vr_quantity *const *)left, *b = *(vr_quantity *const *)right;
  int order = vr_text_compare(a->view, b->view);
  if (!order) order = vr_text_compare(without_parameters(a->name), without_parameters(b->name));
  return order ? order : vr_text_compare(a->name, b->name);
}

static kernel_list gather_kernels(const vr_comparison *comparison) {
  vr_arena *arena = &comparison->diff->arena;
  VR_ARRAY(vr_quantity *) sorted = {0};
  for (size_t i = 0; i < comparison->quantities.count; i++)
    if (resource_of(comparison->quantities.items[i]) < RESOURCES)
      VR_APPEND(arena, sorted, comparison->quantities.items[i]);
  vr_sort(sorted.items, sorted.count, sizeof(vr_quantity *), by_kernel);
  kernel_list kernels = {0};
  for (size_t first = 0, end = 0; first < sorted.count; first = end) {
    kernel next = {.name = sorted.items[first]->name, .arch = sorted.items[first]->view};
    for (; end < sorted.count && by_kernel(&sorted.items[first], &sorted.items[end]) == 0; end++)
      next.of[resource_of(sorted.items[end])] = sorted.items[end];
    if (next.of[REGISTERS]) VR_APPEND(arena, kernels, next);
  }
  return kernels;
}

static bool is_new(const kernel *k) {
  return !k->of[REGISTERS]->old_measure;
}

static bool is_gone(const kernel *k) {
  return !k->of[REGISTERS]->new_measure;
}

// Gives the new kernel the past of the one that is gone, which then needs no line of its own.
static void join(const vr_comparison *comparison, const kernel *gone, const kernel *added) {
  for (resource which = 0; which < RESOURCES; which++) {
    vr_quantity *from = gone->of[which], *to = added->of[which];
    if (!from || !to) continue;
    memcpy(to->values, from->values, comparison->old_count * sizeof *to->values);
    to->old_measure = from->old_measure;
    to->old = from->old;
    from->is_listed = true;
  }
}

// A kernel whose parameters changed is still the same one, unless overloads leave a doubt about which it is.
static void join_renamed(const vr_comparison *comparison, const kernel_list *kernels) {
  for (size_t first = 0, end = 0; first < kernels->count; first = end) {
    const kernel *head = &kernels->items[first], *gone = NULL, *added = NULL;
    size_t unmatched = 0;
    for (; end < kernels->count; end++) {
      const kernel *k = &kernels->items[end];
      if (!vr_text_equal(k->arch, head->arch) ||
          !vr_text_equal(without_parameters(k->name), without_parameters(head->name)))
        break;
      if (is_gone(k)) gone = k;
      if (is_new(k)) added = k;
      unmatched += is_gone(k) || is_new(k);
    }
    if (gone && added && unmatched == 2) join(comparison, gone, added);
  }
}

// Positive if it got worse. A new kernel had no spills before, but it had no waves to lose either.
static double loss_of(const kernel *k, resource which) {
  const vr_quantity *quantity = k->of[which];
  if (!quantity || !quantity->new_measure) return 0;
  if (!quantity->old_measure && (!is_new(k) || which == OCCUPANCY || which >= REGISTERS)) return 0;
  return which == OCCUPANCY ? quantity->old - quantity->new : quantity->new - quantity->old;
}

typedef VR_ARRAY(double) value_list;

// The value of each copy, the least first. Empty for a single copy, and in a report that has only totals.
static value_list copies_of(vr_arena *arena, const vr_measure *measure) {
  value_list values = {0};
  char *end = NULL;
  for (const char *at = vr_text_copy(arena, vr_label_text(measure, "each")).ptr; at && *at; at = end) {
    double value = (double)strtoll(at, &end, 10);
    if (end == at) break;
    VR_APPEND(arena, values, value);
  }
  return values;
}

// Copies have no names, so they are paired in the kindest way: those that came are taken to be the worst of
// the new ones, and those that went the best of the old ones. If a pair is worse even so, some copy got
// worse.
static bool find_worse_copy(vr_arena *arena, vr_quantity *quantity, bool more_is_better) {
  value_list old = copies_of(arena, quantity->old_measure), new = copies_of(arena, quantity->new_measure);
  bool from_least = (new.count > old.count) != more_is_better;
  for (size_t i = 0; i < old.count && i < new.count; i++) {
    double before = old.items[from_least ? i : old.count - 1 - i];
    double after = new.items[from_least ? i : new.count - 1 - i];
    if (more_is_better ? after >= before : after <= before) continue;
    quantity->old = before;
    quantity->new = after;
    return true;
  }
  return false;
}

// Totals of different numbers of copies say nothing.
static bool find_worse_total(vr_quantity *quantity, bool more_is_better) {
  const vr_measure *before = quantity->old_measure, *after = quantity->new_measure;
  if (vr_label_number(before, "copies") != vr_label_number(after, "copies")) return false;
  double old = vr_label_number(before, "total"), new = vr_label_number(after, "total");
  if (more_is_better ? new >= old : new <= old) return false;
  quantity->old = old;
  quantity->new = new;
  return true;
}

// A kernel that is there several times is measured by its worst copy, unless only the others got worse.
static void weigh_copies(vr_arena *arena, kernel *k) {
  for (resource which = 0; which < REGISTERS; which++) {
    vr_quantity *quantity = k->of[which];
    if (!quantity || !quantity->old_measure || !quantity->new_measure || loss_of(k, which) > 0) continue;
    if (find_worse_total(quantity, which == OCCUPANCY))
      k->whose[which] = "of all copies together ";
    else if (find_worse_copy(arena, quantity, which == OCCUPANCY))
      k->whose[which] = "of one copy ";
  }
}

// Such as "spills 0, now 12; scratch 0 B, now 52 B".
static vr_text describe_changes(vr_arena *arena, const kernel *k) {
  vr_buffer text = {0};
  for (resource which = 0; which < RESOURCES; which++) {
    if (loss_of(k, which) == 0) continue;
    const vr_quantity *quantity = k->of[which];
    const char *unit = quantity->new_measure->unit.len ? " B" : "";
    vr_buffer_printf(&text, "%s%s ", text.len ? "; " : "", KINDS[which]);
    if (k->whose[which]) vr_buffer_puts(&text, k->whose[which]);
    if (!is_new(k)) vr_buffer_printf(&text, "%.0f%s, now ", quantity->old, unit);
    vr_buffer_printf(&text, "%.0f%s", quantity->new, unit);
  }
  return vr_buffer_finish(&text, arena);
}

// The resource that a kernel's line shows: the first that got worse, or else the first that changed.
static resource main_change(const kernel *k) {
  for (resource which = 0; which < RESOURCES; which++)
    if (loss_of(k, which) > 0) return which;
  for (resource which = 0; which < RESOURCES; which++)
    if (loss_of(k, which) < 0) return which;
  return REGISTERS;
}

// Returns whether the kernel makes a regression, a gain or neither.
static vr_trend compare_kernel(vr_comparison *comparison, const kernel *k) {
  resource which = main_change(k);
  vr_quantity *quantity = k->of[which];
  double loss = loss_of(k, which);
  if (quantity->is_listed || (loss == 0 && !is_new(k) && !is_gone(k))) return VR_TREND_SAME;
  bool is_exempt = !is_gone(k) && !vr_is_absent(vr_record_member(quantity->new_measure->labels, "exempt"));
  bool is_cause = loss > 0 && which < REGISTERS && !is_exempt;
  // The resource decides the rank. The size, which stays below 1, orders the changes of one resource.
  double size = fabs(loss) / (fabs(loss) + (which == OCCUPANCY || which >= REGISTERS ? quantity->old : 1));
  double weight = loss == 0 ? 0 : (loss > 0 ? 2 * RESOURCES : RESOURCES) - (double)which + size;
  vr_arena *arena = &comparison->diff->arena;
  vr_change *change = vr_add_change(comparison, quantity, weight, is_cause);
  change->place = vr_text_copy(arena, k->arch);
  change->detail = describe_changes(arena, k);
  change->is_worse = loss > 0;
  if (!is_new(k) && !is_gone(k)) change->reason = loss > 0 ? WORSE[which] : VR_REASON_BETTER;
  if (!change->unit.len) change->unit = vr_text_from(which == OCCUPANCY ? "waves" : "regs");
  if (!k->of[OCCUPANCY] && !is_exempt && (loss_of(k, REGISTERS) > 0 || loss_of(k, LDS) > 0))
    comparison->unknown_arch = k->arch;
  if (is_cause) return VR_TREND_REGRESSION;
  for (resource other = 0; other < REGISTERS; other++)
    if (loss_of(k, other) < 0) return VR_TREND_GAIN;
  return VR_TREND_SAME;
}

static vr_text count_kernels(vr_arena *arena, const kernel_list *kernels, bool (*is_absent)(const kernel *)) {
  size_t count = 0, archs = 0;
  const kernel *last = NULL;
  for (size_t i = 0; i < kernels->count; i++) {
    const kernel *k = &kernels->items[i];
    if (is_absent(k)) continue;
    count++;
    archs += !last || !vr_text_equal(last->arch, k->arch);
    last = k;
  }
  if (archs != 1) return vr_text_format(arena, "%zu kernels in all, for %zu architectures", count, archs);
  return vr_text_format(arena, "%zu kernel%s for %.*s", count, count == 1 ? "" : "s", VR_SHOW(last->arch));
}

bool vr_compare_code(vr_comparison *comparison, vr_error *error) {
  vr_diff *diff = comparison->diff;
  kernel_list kernels = gather_kernels(comparison);
  diff->old.basis = count_kernels(&diff->arena, &kernels, is_new);
  diff->new.basis = count_kernels(&diff->arena, &kernels, is_gone);
  join_renamed(comparison, &kernels);
  size_t with_trend[VR_TREND_REGRESSION + 1] = {0}, common = 0;
  for (size_t i = 0; i < kernels.count; i++) {
    common += !is_new(&kernels.items[i]) && !is_gone(&kernels.items[i]);
    weigh_copies(&diff->arena, &kernels.items[i]);
    with_trend[compare_kernel(comparison, &kernels.items[i])]++;
  }
  if (!common) return VR_FAIL(error, "the builds have no kernel in common on any architecture");
  size_t worse = with_trend[VR_TREND_REGRESSION], better = with_trend[VR_TREND_GAIN];
  if (!worse && comparison->unknown_arch.len)
    return VR_FAIL(
        error,
        "a kernel takes more registers or LDS on %.*s, whose occupancy is not known, so it may have "
        "lost a wave; -D exempt=REGEX accepts that",
        VR_SHOW(comparison->unknown_arch));
  if (worse)
    vr_add_grounds(comparison, VR_TREND_REGRESSION, INFINITY,
                   "%zu kernel%s more spills, more scratch or fewer waves.", worse,
                   worse == 1 ? " has" : "s have");
  else if (better)
    vr_add_grounds(comparison, VR_TREND_GAIN, INFINITY,
                   "%zu kernel%s fewer spills, less scratch or more waves.", better,
                   better == 1 ? " has" : "s have");
  else
    vr_add_grounds(comparison, VR_TREND_SAME, 0,
                   "No kernel has a new spill or a lost wave, unless it is exempt.");
  return true;
}
