//! Which parameters some SQL takes for numbers.

use std::collections::BTreeSet;

use super::literals::{is_one_of, sql_tokens};
use super::name::{Name, Role, Words};

/// A column of one of the application's tables.
#[derive(Clone, Debug)]
pub struct Column {
    /// The name of its table.
    pub table: String,
    /// Its own name.
    pub name: String,
    /// Whether its declared type is a kind of number.
    pub is_numeric: bool,
}

/// The parameters that `sql` uses in arithmetic, or stores in or compares with a numeric column.
/// `columns` has each table's in their order.
pub(crate) fn numeric_parameters(sql: &str, columns: &[Column]) -> BTreeSet<String> {
    let mut tokens = sql_tokens(sql);
    tokens.retain(|token| !matches!(*token, "\"" | "`"));
    let mut numeric = BTreeSet::new();
    for (position, token) in tokens.iter().enumerate() {
        let before = &tokens[..position];
        let after = &tokens[position + 1..];
        if token.eq_ignore_ascii_case("into") {
            let stored = inserted(after, columns).into_iter();
            let stored = stored.filter(|(column, _)| holds_quantities(column));
            numeric.extend(stored.map(|(_, parameter)| parameter.to_owned()));
        } else if let Some(parameter) = token.strip_prefix(':')
            && (is_an_operand(before, after) || meets_a_number(before, after, &tokens, columns))
        {
            numeric.insert(parameter.to_owned());
        }
    }
    numeric
}

/// Ids are left out, since they are found by their names whatever their type.
fn holds_quantities(column: &Column) -> bool {
    column.is_numeric && Name::new(&column.name, Words::default()).role != Role::Id
}

/// Whether the parameter between these tokens is in a sum, or counts rows.
fn is_an_operand(before: &[&str], after: &[&str]) -> bool {
    const OPERATORS: [&str; 5] = ["+", "-", "*", "/", "%"];
    let previous = before.last().copied().unwrap_or_default();
    let next = after.first().copied().unwrap_or_default();
    let reads_json = after.starts_with(&["-", ">"]);
    OPERATORS.contains(&previous)
        || is_one_of(previous, &["limit", "offset"])
        || (OPERATORS.contains(&next) && !reads_json)
}

/// Whether the parameter between these tokens is assigned to a numeric column, or compared with one.
fn meets_a_number(before: &[&str], after: &[&str], all: &[&str], columns: &[Column]) -> bool {
    let is_a_sign = |token: &&str| matches!(*token, "=" | "<" | ">" | "!");
    let is_numeric = |token: &str| {
        let name = token.rsplit('.').next().unwrap_or(token);
        let mut candidates = columns
            .iter()
            .filter(|it| it.name.eq_ignore_ascii_case(name) && is_one_of(&it.table, all))
            .peekable();
        candidates.peek().is_some() && candidates.all(holds_quantities)
    };
    let left = before.iter().rev().find(|token| !is_a_sign(token));
    let right = after.iter().find(|token| !is_a_sign(token));
    (before.last().is_some_and(is_a_sign) && left.is_some_and(|it| is_numeric(it)))
        || (after.first().is_some_and(is_a_sign) && right.is_some_and(|it| is_numeric(it)))
}

/// Each column that gets a bare parameter, in the `INSERT` whose `tokens` follow its `INTO`.
fn inserted<'a>(tokens: &[&'a str], columns: &'a [Column]) -> Vec<(&'a Column, &'a str)> {
    let Some((table, mut rest)) = tokens.split_first() else {
        return Vec::new();
    };
    let own = columns
        .iter()
        .filter(|it| it.table.eq_ignore_ascii_case(table));
    let mut targets: Vec<Option<&Column>> = own.clone().map(Some).collect();
    if let Some(list) = rest.strip_prefix(&["("]) {
        let names = items(list);
        let named = |name: &&[&str]| own.clone().find(|it| is_one_of(&it.name, name));
        targets = names.iter().map(named).collect();
        let end = list.iter().position(|token| *token == ")");
        rest = end.map_or(&[], |end| &list[end + 1..]);
    }
    let values = match rest {
        [word, "(", values @ ..] if word.eq_ignore_ascii_case("values") => items(values),
        [word, values @ ..] if word.eq_ignore_ascii_case("select") => items(values),
        _ => Vec::new(),
    };
    let mut pairs = Vec::new();
    for (target, value) in targets.into_iter().zip(values) {
        if let (Some(column), [token]) = (target, value)
            && let Some(parameter) = token.strip_prefix(':')
        {
            pairs.push((column, parameter));
        }
    }
    pairs
}

/// The items between commas with which `tokens` begin, up to a closing bracket or the next clause.
fn items<'t, 'a>(tokens: &'t [&'a str]) -> Vec<&'t [&'a str]> {
    let mut items = Vec::new();
    let mut start = 0;
    let mut end = tokens.len();
    let mut depth = 0;
    for (position, token) in tokens.iter().enumerate() {
        if depth == 0 && is_one_of(token, &[")", ";", "from", "where", "returning"]) {
            end = position;
            break;
        }
        match *token {
            "(" => depth += 1,
            ")" => depth -= 1,
            "," if depth == 0 => {
                items.push(&tokens[start..position]);
                start = position + 1;
            }
            _ => {}
        }
    }
    items.push(&tokens[start..end]);
    items
}
