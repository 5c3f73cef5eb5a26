// Reads cells as numbers, and refuses those that a spreadsheet or a locale has made uncertain.
#include "model/number.h"
#include "runtime/syntax/csv/csv.h"
#include "runtime/syntax/csv/groups.h"

static vr_text unsigned_part(vr_text cell) {
  return vr_text_slice(cell, cell.len > 0 && (*cell.ptr == '-' || *cell.ptr == '+'), cell.len);
}

static size_t take_digits(vr_text *rest) {
  size_t count = 0;
  while (count < rest->len && vr_is_digit(rest->ptr[count]))
    count++;
  *rest = vr_text_slice(*rest, count, rest->len);
  return count;
}

static bool take(vr_text *rest, const char *prefix) {
  if (!vr_text_starts(*rest, prefix)) return false;
  *rest = vr_text_slice(*rest, strlen(prefix), rest->len);
  return true;
}

static bool has_decimal_comma(vr_text rest) {
  if (!take_digits(&rest) || !take(&rest, ",") || !take_digits(&rest)) return false;
  if (take(&rest, "e") || take(&rest, "E")) {
    rest = unsigned_part(rest);
    take_digits(&rest);
  }
  return rest.len == 0;
}

// Whether the digits are in groups of three with `mark` between them, as in 1,234,567.
static bool has_groups(vr_text rest, const char *mark) {
  size_t leading = take_digits(&rest);
  size_t groups = 0;
  for (; take(&rest, mark); groups++)
    if (take_digits(&rest) != 3) return false;
  bool has_fraction = (take(&rest, ".") || take(&rest, ",")) && take_digits(&rest);
  bool is_plain = *mark == '.' && groups == 1 && !has_fraction;
  return leading >= 1 && leading <= 3 && groups > 0 && rest.len == 0 && !is_plain;
}

vr_grouping vr_grouping_of(vr_text cell) {
  static const char *const marks[] = {"'", "\u00a0", "\u202f", "\u2019"};
  vr_text digits = unsigned_part(cell);
  vr_text rest = digits;
  if (!take_digits(&rest) || rest.len == 0) return VR_NOT_GROUPED;
  if (*digits.ptr != '0' && has_groups(digits, ","))
    return has_decimal_comma(digits) ? VR_EITHER_COMMA : VR_COMMA_GROUPS;
  if (has_decimal_comma(digits) || has_groups(digits, ".")) return VR_DECIMAL_COMMA;
  for (size_t i = 0; i < VR_COUNT(marks); i++)
    if (has_groups(digits, marks[i]))
      return vr_text_contains(digits, ",") ? VR_DECIMAL_COMMA : VR_OTHER_GROUPS;
  return VR_NOT_GROUPED;
}

vr_text vr_without_groups(vr_text cell, vr_buffer *buffer) {
  buffer->len = 0;
  for (size_t i = 0; i < cell.len; i++)
    if (vr_is_digit(cell.ptr[i]) || cell.ptr[i] == '.' || cell.ptr[i] == '-')
      vr_buffer_putc(buffer, cell.ptr[i]);
  return vr_buffer_text(buffer);
}

// A spreadsheet shows a number of twelve digits or more with six at most, and saves what it shows.
static bool was_rounded(vr_text rest) {
  enum { MAX_DECIMALS = 5 };
  if (take_digits(&rest) != 1 || (take(&rest, ".") && take_digits(&rest) > MAX_DECIMALS)) return false;
  return take(&rest, "E+") && rest.len == 2 && vr_text_compare(rest, VR_TEXT_OF("11")) >= 0 &&
         take_digits(&rest) == 2;
}

// Returns why the cell cannot be read as a number for certain, or NULL if there is no such reason.
static const char *ambiguity_of(vr_text cell) {
  static const char *const marks[] = {",", ".", " ", "'", "\u00a0", "\u202f", "\u2019"};
  vr_text digits = unsigned_part(cell);
  vr_text rest = digits;
  if (!take_digits(&rest) || rest.len == 0) return NULL;
  if (was_rounded(digits)) return "which a spreadsheet has rounded; use the file as it was first written";
  bool is_grouped = has_decimal_comma(digits);
  for (size_t i = 0; !is_grouped && i < VR_COUNT(marks); i++)
    is_grouped = *rest.ptr == *marks[i] && has_groups(digits, marks[i]);
  return is_grouped ? "which has a decimal comma or thousands separators; write numbers like 1234.5" : NULL;
}

static bool refuse(vr_csv *csv, size_t column, const char *why) {
  enum { MAX_SHOWN = 60 };
  vr_text cell = vr_csv_cell(csv, column);
  bool is_long = cell.len > MAX_SHOWN;
  if (is_long) cell.len = MAX_SHOWN;
  return vr_csv_fail(csv, "`%.*s` is \"%.*s%s\", %s", VR_SHOW(vr_csv_name(csv, column)), VR_SHOW(cell),
                     is_long ? "..." : "", why);
}

// 12.000 is twelve thousand in a row that writes its fractions with a comma.
static bool has_thousands_point(const vr_csv *csv, vr_text rest) {
  size_t leading = take_digits(&rest);
  if (leading < 1 || leading > 3 || !take(&rest, ".") || take_digits(&rest) != 3 || rest.len > 0)
    return false;
  for (size_t i = 0; i < vr_csv_width(csv); i++)
    if (has_decimal_comma(unsigned_part(vr_csv_cell(csv, i)))) return true;
  return false;
}

bool vr_csv_require_unambiguous(vr_csv *csv, size_t column) {
  vr_text cell = vr_csv_cell(csv, column);
  const char *ambiguity = ambiguity_of(cell);
  if (vr_csv_separator(csv) != ',' && has_thousands_point(csv, unsigned_part(cell)))
    ambiguity =
        "whose point may mark thousands, since the row has a decimal comma; write numbers like 1234.5";
  return !ambiguity || refuse(csv, column, ambiguity);
}

static bool is_not_finite(vr_text cell) {
  cell = unsigned_part(cell);
  return vr_text_is_any_case(cell, "nan") || vr_text_is_any_case(cell, "nan(ind)") ||
         vr_text_is_any_case(cell, "inf") || vr_text_is_any_case(cell, "infinity");
}

// Reads a count that printf's %f wrote, such as 3564.000000, without the cost of strtod().
static bool parse_whole_float(vr_text cell, vr_value *number) {
  const vr_text zeroes = VR_TEXT_OF(".000000");
  uint64_t whole = 0;
  if (!vr_text_ends(cell, zeroes.ptr) ||
      !vr_parse_digits(vr_text_slice(cell, 0, cell.len - zeroes.len), &whole))
    return false;
  *number = vr_float((double)whole);
  return true;
}

vr_value vr_csv_number(vr_csv *csv, size_t column) {
  vr_text cell = vr_csv_cell(csv, column);
  vr_value number = vr_missing();
  if (cell.len == 0 || parse_whole_float(cell, &number) || vr_parse_number(cell, &number)) return number;
  if (!is_not_finite(cell) && vr_csv_require_unambiguous(csv, column))
    refuse(csv, column, "which is not a number");
  return vr_missing();
}

// Whether it is written with an exponent, but down to its last digit, as 4.096E+3 is.
static bool spells_every_digit(vr_text rest) {
  size_t decimals = take_digits(&rest) && take(&rest, ".") ? take_digits(&rest) : 0;
  vr_value exponent;
  return (take(&rest, "E+") || take(&rest, "e+")) && vr_parse_number(rest, &exponent) &&
         vr_real_of(exponent) == (long double)decimals;
}

// The rare forms: a sign, hexadecimal, an exponent, or the `.0` that pandas adds to a column with gaps.
static vr_value unusual_integer(vr_csv *csv, size_t column, vr_kind kind) {
  vr_text cell = vr_csv_cell(csv, column);
  if (vr_text_ends(cell, ".0")) cell.len -= strlen(".0");
  vr_value number;
  if (vr_parse_number(cell, &number) && vr_is_integer(number)) return vr_integer(kind, vr_wide_of(number));
  vr_wide exact = 0;
  if (spells_every_digit(cell) && vr_parse_scaled(cell, 0, &exact) && vr_wide_fits(exact))
    return vr_integer(kind, exact);
  if (vr_csv_require_unambiguous(csv, column)) refuse(csv, column, "which is not an exact whole number");
  return vr_missing();
}

vr_value vr_csv_integer(vr_csv *csv, size_t column, vr_kind kind) {
  vr_text cell = vr_csv_cell(csv, column);
  if (cell.len == 0) return vr_missing();
  uint64_t number = 0;
  return vr_parse_digits(cell, &number) ? vr_integer(kind, number) : unusual_integer(csv, column, kind);
}
