//! Rows of a spreadsheet that describe the data and are no part of it: totals, units, the header.

use rust_decimal::Decimal;

use super::cells::Row;

/// Totals, averages and counts are looked for in this many rows at the end.
const LAST_ROWS: usize = 3;
const TOTAL_LABELS: &str = "total,totals,grand total,subtotal,sub-total,sum,average,avg,mean,count,\
                            summe,gesamt,gesamtergebnis,totaal,totale,total général,suma,合計,合计,итого";
const UNITS: &str = "- % £ $ € ¥ gbp usd eur p pence cents ms s sec seconds min minutes h hours days \
                     g kg mm cm m km l ml pcs unit units count tokens words chars \
                     text string number integer int float";

/// The position of the first row that is not data, and what it is. `columns` are in their order.
pub(super) fn find(rows: &[Row], columns: &[String]) -> Option<(usize, &'static str)> {
    let table = Table { rows, columns };
    if rows.len() < 2 {
        return None;
    }
    let near_the_end = rows.len().saturating_sub(LAST_ROWS);
    let mut is_the_first_label = true;
    for position in 0..rows.len() {
        let is_at_the_end = position >= near_the_end;
        if table.repeats_the_header(position) {
            return Some((position, "the header again"));
        }
        if (position == 0 || is_at_the_end) && table.has_units(position) {
            return Some((position, "a row of units"));
        }
        if position > 0 && (is_the_first_label || is_at_the_end) && table.has_a_label(position) {
            is_the_first_label = false;
            if table.has_labelled_totals(position) {
                return Some((position, "a row of totals"));
            }
        }
    }
    let last = rows.len() - 1;
    table
        .has_bare_totals(last)
        .then_some((last, "a row of totals"))
}

struct Table<'a> {
    rows: &'a [Row],
    columns: &'a [String],
}

impl Table<'_> {
    /// The cells of a row that are not blank, each with its column.
    fn filled(&self, position: usize) -> impl Iterator<Item = (&str, &str)> {
        let cells = self.columns.iter();
        cells
            .map(move |column| (column.as_str(), text(&self.rows[position], column)))
            .filter(|(_, cell)| !cell.is_empty())
    }

    fn repeats_the_header(&self, position: usize) -> bool {
        let row = &self.rows[position];
        let is_its_name = |column: &String| text(row, column).eq_ignore_ascii_case(column);
        self.columns.len() > 1 && self.columns.iter().all(is_its_name)
    }

    /// Whether it has only units, and one of them is in a column of numbers.
    fn has_units(&self, position: usize) -> bool {
        let is_in_numbers = |column: &str| {
            let others = (0..self.rows.len()).filter(|other| *other != position);
            let mut cells = others
                .map(|other| text(&self.rows[other], column))
                .filter(|cell| !cell.is_empty())
                .peekable();
            cells.peek().is_some() && cells.all(|cell| number(cell).is_some())
        };
        self.filled(position).all(|(_, cell)| is_a_unit(cell))
            && self
                .filled(position)
                .any(|(column, _)| is_in_numbers(column))
    }

    fn has_a_label(&self, position: usize) -> bool {
        let first = self.filled(position).next();
        first.is_some_and(|(_, cell)| is_a_label(cell))
    }

    /// After the label it has only numbers, and either one sums its column or a cell is missing.
    fn has_labelled_totals(&self, position: usize) -> bool {
        let mut after_the_label = self.filled(position).skip(1);
        let is_in_numbers = |(column, _)| number(text(&self.rows[0], column)).is_some();
        after_the_label.all(|(_, cell)| number(cell).is_some())
            && (self.has_a_sum(position)
                || self.lacks_a_cell(position)
                || self.filled(position).take(1).any(is_in_numbers))
    }

    /// It is blank where a label would stand, and sums the rows above.
    fn has_bare_totals(&self, position: usize) -> bool {
        let is_blank = |column: &String| text(&self.rows[position], column).is_empty();
        position > 1
            && self.columns.first().is_some_and(is_blank)
            && self
                .filled(position)
                .all(|(_, cell)| number(cell).is_some())
            && self.lacks_a_cell(position)
            && self.has_a_sum(position)
    }

    /// Whether it is blank in a column that every row above fills.
    fn lacks_a_cell(&self, position: usize) -> bool {
        self.columns.iter().any(|column| {
            let is_blank = |row: &Row| text(row, column).is_empty();
            is_blank(&self.rows[position]) && !self.rows[..position].iter().any(is_blank)
        })
    }

    /// Whether one of its numbers is the sum or the mean of those above it.
    fn has_a_sum(&self, position: usize) -> bool {
        self.filled(position).any(|(column, cell)| {
            let Some(stated) = number(cell) else {
                return false;
            };
            let mut sum = Decimal::ZERO;
            for row in &self.rows[..position] {
                sum = sum.saturating_add(number(text(row, column)).unwrap_or_default());
            }
            let mean = sum / Decimal::from(position);
            let is_stated = |exact: Decimal| exact.round_dp(stated.scale()) == stated;
            !sum.is_zero() && (is_stated(sum) || is_stated(mean))
        })
    }
}

fn text<'r>(row: &'r Row, column: &str) -> &'r str {
    let cell = row.get(column).and_then(|cell| cell.as_str());
    cell.unwrap_or_default().trim()
}

fn is_a_label(cell: &str) -> bool {
    if cell.len() > 30 {
        return false;
    }
    let before_a_note = cell.split('(').next().unwrap_or_default();
    let bare = before_a_note.trim_end_matches([' ', ':']);
    let is_it = |label: &str| label.eq_ignore_ascii_case(bare);
    TOTAL_LABELS.split(',').any(is_it)
}

fn is_a_unit(cell: &str) -> bool {
    let is_in_brackets = cell.starts_with(['(', '[']) && cell.ends_with([')', ']']);
    let is_a_note = is_in_brackets && !cell.contains(|it: char| it.is_ascii_digit() || it == '"');
    is_a_note || UNITS.split(' ').any(|unit| unit.eq_ignore_ascii_case(cell))
}

/// A number as a spreadsheet shows it: `1,250.00`, `£42` or `12,5 %`.
fn number(cell: &str) -> Option<Decimal> {
    let bare = cell.trim_matches(|letter: char| letter.is_whitespace() || "£$€¥%".contains(letter));
    let has_a_decimal_comma = bare
        .rsplit_once(',')
        .is_some_and(|(_, decimals)| decimals.len() != 3 && !decimals.contains('.'));
    let plain = if has_a_decimal_comma {
        bare.replace(['.', ' '], "").replace(',', ".")
    } else {
        bare.replace([',', ' '], "")
    };
    plain.parse().ok()
}
