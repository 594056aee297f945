//! How well the values of a source are likely to suit a slot, before anything has been learnt.

use crate::schema::{Slot, Type};
use crate::values::date::is_date;
use crate::values::name::{Role, SAME};
use crate::values::pool::{Origin, Source};
use crate::values::text::Form;

/// 0 if the values must not be used. About [`SAME`] if they have the slot's name.
pub(crate) fn suitability(slot: &Slot, source: &Source) -> f64 {
    if source.origin == Origin::Given {
        return if source.name.words == slot.name.words {
            10.0 * SAME
        } else {
            0.0
        };
    }
    let role = slot.name.role;
    let by_name = slot.affinity(&source.name);
    if role == Role::Command || (slot.is_numeric() && source.form != Form::Number) {
        return 0.0;
    }
    if source.origin == Origin::Literal && slot.is_fragment(source.form) {
        return 0.0;
    }
    let by_form = match (role, source.form) {
        (Role::Email, Form::Email) | (Role::Url, Form::Url) | (Role::Path, Form::Path) => 50.0,
        (Role::Path, Form::Dotted) => 10.0,
        (Role::Date | Role::DateTime, Form::Code) if holds_dates(source) => 50.0,
        // Any other value would be a new address.
        _ if role.is_address() && source.name.role != role => return 0.0,

        (Role::Path, _) => 0.0,
        (Role::Amount | Role::Count, Form::Number) if source.name.role == Role::Id => 1.0,
        (Role::Amount | Role::Count, Form::Number) => 8.0,
        (Role::Amount | Role::Count, _) => 0.0,
        (Role::Prose, Form::Phrase) => 8.0,
        (Role::Prose, _) => 2.0,
        (_, Form::Phrase) => 0.5,
        (_, Form::Number) if slot.kind == Type::Text => 0.5,
        (Role::Id | Role::Uuid | Role::Other, Form::Code) => 10.0,
        (Role::Other, Form::Number) if slot.is_numeric() => 8.0,
        (Role::Other, Form::Email | Form::Path | Form::Dotted) => 8.0,
        (Role::Other, _) => 3.0,
        _ => 1.5,
    };
    let by_origin = match source.origin {
        Origin::Result => 2.0,
        Origin::Argument if role.is_quantity() => 0.6,
        // Repeating a call already reuses its own values.
        Origin::Argument if source.name.owner == slot.name.owner => 0.5,
        Origin::Argument => 1.5,
        _ => 1.0,
    };
    // A listing's "[FILE] a.txt" names a file, but is seldom its whole path.
    let is_bare_name =
        role == Role::Path && source.origin == Origin::Result && source.form != Form::Path;
    let by_name = if is_bare_name { by_name / 3.0 } else { by_name };
    by_name.max(by_form) * by_origin
}

fn holds_dates(source: &Source) -> bool {
    source.values.iter().any(|known| is_date(&known.value))
}
