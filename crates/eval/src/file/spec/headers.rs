//! The `headers` of a service or of an MCP server.

use crate::LoadError;
use crate::file::yaml::{At, Form, NoKeys, Source};

/// The value of the header `name`, which must be one text.
pub(super) fn template(
    name: &str,
    value: At<Form<NoKeys>>,
    source: &Source,
) -> Result<String, LoadError> {
    let place = source.place(&value);
    let Ok([template]) = <[String; 1]>::try_from(source.list(value)) else {
        return Err(place.error(format!("the header `{name}` takes one text")));
    };
    Ok(template)
}
