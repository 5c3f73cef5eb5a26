# Prepares the manual's pages for lowdown. Each table becomes a list, since most are too wide for a terminal.

# Splits a row of a table into `cells`, and returns their number. A bar after a backslash is part of its cell.
function split_row(row, cells,    count, i) {
  gsub(/\\\|/, "\001", row)
  sub(/^\|/, "", row)
  sub(/\| *$/, "", row)
  count = split(row, cells, "|")
  for (i = 1; i <= count; i++) {
    gsub(/^ +| +$/, "", cells[i])
    gsub(/\001/, "|", cells[i])
  }
  return count
}

function join(list, separator, item) {
  return list == "" ? item : list separator item
}

# The first cell is the term. With more than two columns, the other cells need their headings, and the headings
# of the cells that only say "yes" share one line.
function print_row(    cells, i, text, yes) {
  split_row($0, cells)
  if (cells[1] != "") term = cells[1]
  for (i = 2; i <= columns; i++) {
    if (columns > 2 && cells[i] == "yes") yes = join(yes, ", ", headings[i])
    else if (cells[i] != "") text = join(text, "  \n    ", (columns > 2 ? headings[i] ": " : "") cells[i])
  }
  if (yes != "") text = join(text, "  \n    ", "Yes: " yes)
  print term (text == "" ? "" : "\n: " text) "\n"
}

FNR == 1 { print "" }
/^```/ { in_code = !in_code }
in_code || !/^\|/ {
  columns = 0
  # The mark "(glob)" in an example is only for the test that runs it.
  sub(/ \(glob\)$/, "")
  print
  next
}
!columns {
  columns = split_row($0, headings)
  next
}
!/^[-|: ]+$/ { print_row() }
