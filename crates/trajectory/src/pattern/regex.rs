//! Users' regular expressions, each compiled once.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use regex::{Regex, RegexBuilder};

const MAX_COMPILED_BYTES: usize = 10 << 20;
/// How many are remembered. A dataset repeats a few in every row, or has a new one in each.
const REMEMBERED: usize = 256;

/// The regular expression that `text` spells, or why it cannot be used. Matching it takes time in
/// proportion to the text that is searched.
pub fn compile_regex(text: &str) -> Result<Arc<Regex>, String> {
    static COMPILED: Mutex<BTreeMap<String, Arc<Regex>>> = Mutex::new(BTreeMap::new());
    let mut compiled = COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(regex) = compiled.get(text) {
        return Ok(regex.clone());
    }
    let regex = Arc::new(compile(text)?);
    if compiled.len() == REMEMBERED {
        compiled.clear();
    }
    compiled.insert(text.to_owned(), regex.clone());
    Ok(regex)
}

fn compile(text: &str) -> Result<Regex, String> {
    match RegexBuilder::new(text)
        .size_limit(MAX_COMPILED_BYTES)
        .build()
    {
        Ok(regex) => Ok(regex),
        Err(regex::Error::CompiledTooBig(limit)) => Err(format!(
            "the regular expression is over the limit of {} MiB once compiled",
            limit >> 20
        )),
        Err(cause) => Err(cause.to_string()),
    }
}
