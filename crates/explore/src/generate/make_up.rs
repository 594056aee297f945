//! Values that no source has.

use serde_json::Value;

use super::draw::Draw;
use crate::schema::{Slot, Type};
use crate::values::name::Role;
use crate::values::pool::{Origin, Source};
use crate::values::text::Form;
use crate::values::{number, safe};

impl<'a> Draw<'a> {
    pub(super) fn made_up(&mut self, slot: &Slot) -> Value {
        let role = slot.name.role;
        let is_number = match slot.kind {
            Type::Integer | Type::Number => role != Role::Phone,
            Type::Text => role.is_quantity(),
            Type::Unknown => {
                role.is_quantity()
                    || (matches!(role, Role::Id | Role::Other) && self.random.chance(0.5))
            }
        };
        if is_number {
            return slot.number(number::made_up(self.random, role == Role::Amount));
        }
        if slot.is_numeric() {
            return safe::RESERVED_PHONE.into();
        }
        let may_follow_regex = match role {
            Role::Path | Role::Command => false,
            // What fits a date's pattern is seldom a day of the calendar.
            Role::Date | Role::DateTime => self.random.chance(0.2),
            _ => !role.is_address(),
        };
        let regex = slot.regex.as_ref().filter(|_| may_follow_regex);
        let sample = regex.and_then(|regex| regex.sample(self.random));
        sample
            .unwrap_or_else(|| slot.sized(safe::made_up(self.random, role, &self.hints.scratch)))
            .into()
    }

    pub(super) fn joined_path(&mut self) -> Option<String> {
        let path = self.known_text(|source| match source.form {
            Form::Path => 1.0,
            Form::Word | Form::Code if source.name.role == Role::Path => 0.5,
            _ => 0.0,
        })?;
        let folder = match path.rsplit_once('/') {
            Some((parent, last)) if last.contains('.') || self.random.chance(0.15) => parent,
            _ => path,
        };
        let known_name = self.known_text(|source| match source.form {
            Form::Dotted => 1.0,
            Form::Path => 0.3,
            Form::Word | Form::Code if source.origin == Origin::Result => 0.3,
            _ => 0.0,
        });
        let file = match known_name.and_then(|name| name.rsplit('/').next()) {
            Some(name) if self.random.chance(0.7) => name.to_owned(),
            _ => format!("{}.txt", self.random.one_of(safe::WORDS)),
        };
        safe::join(folder, &file, &self.hints.scratch)
    }

    fn known_text(&mut self, weight: impl Fn(&Source) -> f64) -> Option<&'a str> {
        let sources = self.sources().map(|source| (source, weight(source)));
        let source = self.random.weighted(sources)?;
        self.random.pick(&source.values)?.value.as_str()
    }
}
