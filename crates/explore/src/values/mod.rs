//! Where values come from, and which may be made up.

pub(crate) mod date;
pub(crate) mod literals;
pub(crate) mod name;
pub(crate) mod number;
pub(crate) mod numeric;
pub(crate) mod pool;
pub(crate) mod regex;
pub(crate) mod safe;
pub(crate) mod text;
