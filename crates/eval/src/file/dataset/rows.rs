//! One scenario for each row of a file.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::cells::{CHECKS, Cells, Row, Spellings};
use super::table::{read_as_typed, read_rows};
use super::template::Template;
use crate::plan::RowSource;
use crate::scenario::{Case, RustDataset, Setup};
use crate::{LoadError, LoadErrors, Place, Planned, Scenario};

pub(crate) struct Dataset {
    file: PathBuf,
    rows: Vec<Row>,
    spellings: Spellings,
    maker: Maker,
    setup: Setup,
}

/// What makes a scenario of a row.
enum Maker {
    Template(Box<Template>),
    Function(RustDataset),
}

impl Dataset {
    pub(crate) fn read(file: PathBuf, template: Template, setup: Setup) -> Result<Self, LoadError> {
        let columns: Vec<_> = template.columns.iter().map(String::as_str).collect();
        let (rows, spellings) = read_as_typed(&file, &columns)?;
        refuse_misspelt_checks(&rows, &columns).map_err(|why| Place::whole(&file).error(why))?;
        Ok(Self {
            rows,
            spellings,
            file,
            maker: Maker::Template(Box::new(template)),
            setup,
        })
    }

    pub(crate) fn read_for_rust(dataset: &RustDataset, setup: Setup) -> Result<Self, LoadError> {
        Ok(Self {
            rows: read_rows(&dataset.file, dataset.columns)?,
            spellings: Spellings::new(),
            file: dataset.file.clone(),
            maker: Maker::Function(dataset.clone()),
            setup,
        })
    }

    fn scenario(&self, position: usize) -> Result<Scenario, LoadError> {
        let row = &self.rows[position];
        match &self.maker {
            Maker::Template(template) => {
                let typed = self.spellings.get(&position).map_or(&[][..], Vec::as_slice);
                let filled = template.filled(Cells { row, typed });
                filled.map_err(|why| template.place.error(why))
            }
            Maker::Function(dataset) => {
                (dataset.scenario)(row).map_err(|why| dataset.place.error(why))
            }
        }
    }

    /// Gives `add` each row, as far as the first that is at fault: the rest would mostly repeat it.
    pub(crate) fn plan(self, add: &mut dyn FnMut(Result<Planned, LoadErrors>)) {
        let dataset = Arc::new(self);
        for position in 0..dataset.rows.len() {
            let planned = Planned::row(dataset.clone(), position);
            let is_faulty = planned.is_err();
            add(planned);
            if is_faulty {
                return;
            }
        }
    }
}

/// Fails if checks stand in a column that nothing reads, whose name is nearly `expected`.
fn refuse_misspelt_checks(rows: &[Row], used: &[&str]) -> Result<(), String> {
    let mut cleared = BTreeSet::new();
    for (number, row) in (1..).zip(rows) {
        for (column, cell) in row {
            let may_be_checks = cell.is_object()
                || cell.is_array()
                || cell
                    .as_str()
                    .is_some_and(|text| text.trim_start().starts_with(['{', '[']));
            if !may_be_checks || !cleared.insert(column) || used.contains(&column.as_str()) {
                continue;
            }
            if (1..=2).contains(&strsim::osa_distance(column, CHECKS)) {
                return Err(format!(
                    "row {number} has `{column}`, which nothing reads; \
                     name it `{CHECKS}` if it holds checks, or less like that if it does not"
                ));
            }
        }
    }
    Ok(())
}

impl RowSource for Dataset {
    fn cells(&self, position: usize) -> String {
        format!("{:?}", self.rows[position])
    }

    fn case(&self, position: usize) -> Result<Case, LoadErrors> {
        let make = || {
            let mut scenario = self.scenario(position)?;
            scenario.name = format!("{} [row {}]", scenario.name, position + 1);
            Case::new(scenario, &self.setup)
        };
        let in_row = |LoadError { place, cause }| {
            place.error(format!(
                "row {} of {}: {cause}",
                position + 1,
                self.file.display()
            ))
        };
        make().map_err(|LoadErrors(errors)| LoadErrors(errors.into_iter().map(in_row).collect()))
    }
}
