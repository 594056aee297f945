//! The application's SQL, with `:name` parameters and JSON going in and out.

use std::borrow::Cow;
use std::error::Error;
use std::pin::pin;
use std::sync::LazyLock;

use dryturn_messages::json_text;
use futures_util::TryStreamExt;
use regex::Regex;
use serde_json::{Map, Value, json};
use tokio_postgres::Transaction;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::private::BytesMut;
use tokio_postgres::types::{Format, IsNull, ToSql, Type, to_sql_checked};

use super::explain;
use crate::Table;
use crate::defect::{Defect, WorkError};
use crate::table::{MAX_ROWS, TableSize};
use crate::work::{NOT_A_QUERY, argument};

/// This fails once the transaction has ended, and with it the cursor that `work` declares.
const FIND_GUARD: &str = "MOVE FORWARD 0 IN dryturn_guard";

/// A parameter, the end of a statement, or something in which neither can be.
#[expect(
    clippy::expect_used,
    reason = "the pattern is a constant, and the tests compile it"
)]
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let alternatives = [
        r"\b[eE]'(?:\\.|[^'\\])*'", // a string with escapes
        r"'[^']*'",                 // a string
        r#""[^"]*""#,               // a quoted name
        r"--[^\n]*",                // a line comment
        r"/\*.*?\*/",               // a block comment
        r"\$\$.*?\$\$",             // a dollar-quoted string
        r"::",                      // a cast
        r":[A-Za-z_][A-Za-z0-9_]*", // a parameter
        r";",
    ];
    Regex::new(&format!("(?s){}", alternatives.join("|"))).expect("a constant pattern is valid")
});

/// A value sent as text, so that the server reads it as whichever type the statement needs.
#[derive(Debug)]
struct Literal<'a>(Option<Cow<'a, str>>);

impl ToSql for Literal<'_> {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Result<IsNull, Box<dyn Error + Sync + Send>> {
        self.0.to_sql(&Type::TEXT, out)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        Format::Text
    }

    to_sql_checked!();
}

/// Each statement with numbered parameters, and their values.
fn split<'a>(sql: &str, arguments: &'a Value) -> Result<Vec<(String, Vec<Literal<'a>>)>, Defect> {
    let mut statements = Vec::new();
    let mut text = String::new();
    let mut values = Vec::new();
    let mut from = 0;
    for token in TOKEN.find_iter(sql) {
        text += &sql[from..token.start()];
        from = token.end();
        match token.as_str() {
            ";" => statements.push((std::mem::take(&mut text), std::mem::take(&mut values))),
            comment if comment.starts_with(['-', '/']) => text.push(' '),
            name if name.starts_with(':') && name != "::" => {
                let value = argument(arguments, name)?;
                values.push(Literal((!value.is_null()).then(|| json_text(value))));
                text += &format!("${}", values.len());
            }
            other => text += other,
        }
    }
    statements.push((text + &sql[from..], values));
    statements.retain(|(text, _)| !text.trim().is_empty());
    Ok(statements)
}

/// The class of an error from the server, which is the first two characters of its SQLSTATE.
fn class(error: &tokio_postgres::Error) -> Option<&str> {
    error.code()?.code().get(..2)
}

/// Tells a defect in a statement from its failure.
fn failed(error: tokio_postgres::Error) -> WorkError {
    // Bad syntax or an unknown name, an unsupported feature, an unknown schema.
    let is_invalid = matches!(class(&error), Some("42" | "0A" | "3F"));
    // A denied privilege shares the first class, but is a refusal as a constraint's is.
    if is_invalid && error.code() != Some(&SqlState::INSUFFICIENT_PRIVILEGE) {
        Defect::Invalid(explain(&error)).into()
    } else {
        explain(&error).into()
    }
}

/// No argument has been sent yet, so bad data (class 22) is in the statement's own text.
fn not_prepared(error: tokio_postgres::Error) -> WorkError {
    if class(&error) == Some("22") {
        return Defect::Invalid(explain(&error)).into();
    }
    failed(error)
}

/// A statement's rows, and how many it changed if it has no columns.
async fn table(
    transaction: &Transaction<'_>,
    sql: &str,
    values: &[Literal<'_>],
) -> Result<(Table, u64), WorkError> {
    let statement = transaction.prepare(sql).await.map_err(not_prepared)?;
    if statement.params().len() != values.len() {
        let why = "a parameter has a number; write it as `:name`";
        return Err(Defect::Invalid(why.to_owned()).into());
    }
    let values: Vec<_> = values
        .iter()
        .map(|value| value as &(dyn ToSql + Sync))
        .collect();
    let columns: Vec<String> = statement
        .columns()
        .iter()
        .map(|column| column.name().to_owned())
        .collect();
    if columns.is_empty() {
        let changed = transaction.execute(&statement, &values).await;
        return Ok((Table::default(), changed.map_err(failed)?));
    }
    // The server knows how every one of its types is written as JSON.
    let aliases: Vec<String> = (0..columns.len())
        .map(|position| format!("c{position}"))
        .collect();
    let as_json = format!(
        "WITH q ({}) AS ({sql}) SELECT to_json(q)::text FROM q LIMIT {}",
        aliases.join(", "),
        MAX_ROWS + 1
    );
    let query = transaction.query_raw(&as_json, values).await;
    let mut query = pin!(query.map_err(failed)?);
    let mut rows = Vec::new();
    let mut size = TableSize::default();
    while let Some(row) = query.try_next().await.map_err(failed)? {
        let json: &str = row.try_get(0).map_err(failed)?;
        size.add_row(json.len())?;
        let mut object: Map<String, Value> =
            serde_json::from_str(json).map_err(|cause| cause.to_string())?;
        rows.push(
            aliases
                .iter()
                .map(|alias| object.remove(alias).unwrap_or_default())
                .collect(),
        );
    }
    Ok((Table { columns, rows }, 0))
}

pub(super) async fn run(
    transaction: &Transaction<'_>,
    sql: &str,
    arguments: &Value,
) -> Result<Value, WorkError> {
    let mut result = Err(Defect::Empty.into());
    for (sql, values) in split(sql, arguments)? {
        if result.is_ok() {
            // The statement before may have been a `ROLLBACK`.
            let still_open = transaction.batch_execute(FIND_GUARD).await;
            still_open.map_err(|_| "it ended the transaction".to_owned())?;
        }
        let (table, changed) = table(transaction, &sql, &values).await?;
        result = Ok(table.into_result(changed));
    }
    result
}

pub(super) async fn query(transaction: &Transaction<'_>, sql: &str) -> Result<Value, WorkError> {
    transaction
        .batch_execute("SET TRANSACTION READ ONLY")
        .await
        .map_err(|cause| explain(&cause))?;
    let [(sql, _)] = &split(sql, &Value::Null)?[..] else {
        return Err(NOT_A_QUERY.to_owned().into());
    };
    let (table, _) = table(transaction, sql, &[]).await?;
    if table.columns.is_empty() {
        Err(NOT_A_QUERY.to_owned().into())
    } else {
        Ok(json!(table))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(10), failure_persistence: None, ..Config::default() })]

        #[test]
        fn nothing_in_quotes_is_a_parameter_a_comment_or_an_end(text in "(:a|--|/\\*|\\$\\$|[;'\"\\\\\n]|\\PC){0,8}") {
            let literal = text.replace('\'', "''");
            let name = text.replace('"', "\"\"");
            let sql = |parameter| format!("SELECT '{literal}'::text AS \"{name}\", {parameter}");
            let arguments = serde_json::json!({"a": text});
            let statements = super::split(&(sql(":a") + "; -- :b;"), &arguments)?;
            let read: Vec<_> = statements.iter().map(|(sql, values)| (sql.clone(), values.len())).collect();
            prop_assert_eq!(read, [(sql("$1"), 1)]);
        }
    }
}
