//! The application's SQL, with JSON going in and out.

use rusqlite::config::DbConfig;
use rusqlite::fallible_iterator::FallibleIterator;
use rusqlite::types::{Value as Sql, ValueRef};
use rusqlite::{Batch, Connection, ErrorCode, Statement};
use serde_json::{Value, json};

use crate::Table;
use crate::defect::{Defect, WorkError};
use crate::table::TableSize;
use crate::work::{Job, NOT_A_QUERY, argument};

/// Runs `job` as [`run`] does, but keeps a single statement prepared for the next time. Its errors
/// do not tell a defect from a failure, since a kept statement may have outlived its tables.
pub(super) fn run_cached(connection: &Connection, job: &Job) -> Result<Value, WorkError> {
    let (Job::Query(sql) | Job::Statements { sql, .. }) = job else {
        return run(connection, job);
    };
    let sql = sql.trim_end().trim_end_matches(';');
    if sql.contains([';', '"']) {
        return run(connection, job);
    }
    // The comment keeps it apart from the ledger's own statements, which no authorizer has seen.
    let marked = format!("/* work */ {sql}");
    let mut statement = connection.prepare_cached(&marked).map_err(explain)?;
    match job {
        Job::Statements { arguments, .. } => execute(connection, &mut statement, arguments),
        _ => query(&mut statement),
    }
}

pub(super) fn run(connection: &Connection, job: &Job) -> Result<Value, WorkError> {
    let (Job::Query(sql) | Job::Statements { sql, .. }) = job else {
        return perform(connection, job);
    };
    with_strict_quotes(connection, sql, || perform(connection, job))
}

/// Prepares each statement of `sql`, and runs none.
pub(super) fn prepare_each(connection: &Connection, sql: &str) -> Result<(), WorkError> {
    with_strict_quotes(connection, sql, || {
        let mut batch = Batch::new(connection, sql);
        let mut result = Err(Defect::Empty.into());
        while batch.next().map_err(not_prepared)?.is_some() {
            result = Ok(());
        }
        result
    })
}

/// Does `task`, which prepares `sql`, with double quotes only ever around names.
fn with_strict_quotes<T>(
    connection: &Connection,
    sql: &str,
    task: impl FnOnce() -> Result<T, WorkError>,
) -> Result<T, WorkError> {
    if !sql.contains('"') {
        return task();
    }
    // SQLite takes a name in double quotes for text if no column has it, which hides a misspelling.
    // Changing this setting makes it prepare every statement again, so that is done only here.
    let setting = DbConfig::SQLITE_DBCONFIG_DQS_DML;
    let usual = connection.db_config(setting).map_err(explain)?;
    connection.set_db_config(setting, false).map_err(explain)?;
    let result = task();
    connection.set_db_config(setting, usual).map_err(explain)?;
    result
}

fn perform(connection: &Connection, job: &Job) -> Result<Value, WorkError> {
    match job {
        Job::Done(result) => Ok(result.clone()?),
        Job::Bodies {
            sqlite: Some(body), ..
        } => Ok(body(connection)?),
        Job::Bodies { .. } => Err("it has no body for SQLite".to_owned().into()),
        Job::Script(sql) => {
            connection.execute_batch(sql).map_err(explain)?;
            Ok(Value::Null)
        }
        Job::Query(sql) => query(&mut connection.prepare(sql).map_err(not_prepared)?),
        Job::Statements { sql, arguments } => {
            let mut batch = Batch::new(connection, sql);
            let mut result = Err(Defect::Empty.into());
            while let Some(mut statement) = batch.next().map_err(not_prepared)? {
                result = Ok(execute(connection, &mut statement, arguments)?);
            }
            result
        }
    }
}

fn query(statement: &mut Statement<'_>) -> Result<Value, WorkError> {
    if !statement.readonly() || statement.column_count() == 0 {
        return Err(NOT_A_QUERY.to_owned().into());
    }
    bind(statement, &Value::Null)?;
    Ok(json!(table(statement)?))
}

fn execute(
    connection: &Connection,
    statement: &mut Statement<'_>,
    arguments: &Value,
) -> Result<Value, WorkError> {
    bind(statement, arguments)?;
    Ok(table(statement)?.into_result(connection.changes()))
}

/// A statement that cannot be prepared is defective, unless the database was busy or failed.
fn not_prepared(error: rusqlite::Error) -> WorkError {
    // `Unknown` is SQLITE_ERROR, which stands for bad syntax and for names that do not exist.
    let is_defect = matches!(error, rusqlite::Error::SqlInputError { .. })
        || matches!(
            error.sqlite_error_code(),
            Some(ErrorCode::Unknown | ErrorCode::AuthorizationForStatementDenied)
        );
    if is_defect {
        Defect::Invalid(explain(error)).into()
    } else {
        explain(error).into()
    }
}

fn explain(error: rusqlite::Error) -> String {
    if error.sqlite_error_code() == Some(ErrorCode::AuthorizationForStatementDenied) {
        return "it may not end the ledger's transaction or write to a dryturn_ table".to_owned();
    }
    error.to_string()
}

fn bind(statement: &mut Statement<'_>, arguments: &Value) -> Result<(), WorkError> {
    for position in 1..=statement.parameter_count() {
        let name = statement.parameter_name(position).unwrap_or("?");
        let value = match argument(arguments, name)? {
            Value::Null => Sql::Null,
            Value::Bool(flag) => Sql::Integer((*flag).into()),
            Value::String(text) => Sql::Text(text.clone()),
            Value::Number(number) => {
                if let Some(whole) = number.as_i64() {
                    Sql::Integer(whole)
                } else if number.is_f64()
                    && let Some(float) = number.as_f64()
                {
                    Sql::Real(float)
                } else {
                    return Err(format!("{number} is too large for `{name}`").into());
                }
            }
            nested => Sql::Text(nested.to_string()),
        };
        statement
            .raw_bind_parameter(position, value)
            .map_err(explain)?;
    }
    Ok(())
}

fn table(statement: &mut Statement<'_>) -> Result<Table, WorkError> {
    let mut query = statement.raw_query();
    let mut rows = Vec::new();
    let mut so_far = TableSize::default();
    while let Some(row) = query.next().map_err(explain)? {
        let cells = (0..row.as_ref().column_count()).map(|column| row.get_ref(column));
        let cells: Vec<_> = cells.collect::<Result<_, _>>().map_err(explain)?;
        so_far.add_row(cells.iter().map(size).sum())?;
        rows.push(cells.into_iter().map(cell).collect());
    }
    drop(query);
    // Running a kept statement prepares it again if the schema has changed, so these are read last.
    let names = (0..statement.column_count()).map(|column| statement.column_name(column));
    let columns = names.map(|name| name.map(str::to_owned));
    let columns = columns.collect::<Result<_, _>>().map_err(explain)?;
    Ok(Table { columns, rows })
}

/// Roughly its size as JSON, in which a blob is a list of numbers.
fn size(value: &ValueRef<'_>) -> usize {
    match value {
        ValueRef::Text(text) => text.len(),
        ValueRef::Blob(bytes) => 4 * bytes.len(),
        _ => 4,
    }
}

fn cell(value: ValueRef<'_>) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(whole) => whole.into(),
        ValueRef::Real(float) => float.into(),
        ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
        ValueRef::Blob(bytes) => bytes.into(),
    }
}
