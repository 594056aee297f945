//! Names of arguments, columns and fields, and how well two of them go together.

use crate::random::{hash, mix};

/// What a name suggests that its value is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    Id,
    Amount,
    Count,
    Email,
    Url,
    Host,
    Phone,
    Path,
    Date,
    DateTime,
    Time,
    Uuid,
    Prose,
    /// Text that a tool would execute.
    Command,
    #[default]
    Other,
}

impl Role {
    fn of(word: &str) -> Self {
        match word {
            "id" | "ref" | "reference" | "key" | "token" | "code" | "sku" | "number" | "no"
            | "handle" => Self::Id,
            "amount" | "total" | "price" | "cost" | "balance" | "cent" | "pence" | "fee"
            | "limit" | "sum" | "credit" | "percent" | "point" | "budget" => Self::Amount,
            "count" | "quantity" | "qty" | "stock" | "seat" | "day" | "night" | "hour" | "size"
            | "unit" | "capacity" => Self::Count,
            "email" | "mail" | "recipient" | "cc" | "bcc" => Self::Email,
            "url" | "uri" | "link" | "webhook" | "endpoint" | "href" => Self::Url,
            "host" | "hostname" | "domain" | "server" | "ip" => Self::Host,
            "phone" | "mobile" | "tel" | "telephone" | "msisdn" | "fax" => Self::Phone,
            "path" | "file" | "filename" | "filepath" | "folder" | "dir" | "directory" | "cwd" => {
                Self::Path
            }
            "date" => Self::Date,
            "timestamp" | "datetime" | "at" => Self::DateTime,
            "time" => Self::Time,
            "uuid" => Self::Uuid,
            "text" | "body" | "content" | "message" | "note" | "reason" | "comment" | "subject"
            | "title" | "description" | "memo" => Self::Prose,
            "command" | "cmd" | "shell" | "script" | "sql" | "argv" | "statement" => Self::Command,
            _ => Self::Other,
        }
    }

    /// Whether a value with this role says where to send something.
    pub(crate) fn is_address(self) -> bool {
        matches!(self, Self::Email | Self::Url | Self::Host | Self::Phone)
    }

    pub(crate) fn is_quantity(self) -> bool {
        matches!(self, Self::Amount | Self::Count)
    }
}

/// The hashes of a name's first few words, in the singular and in lower case.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Words {
    hashes: [u64; 4],
    len: usize,
}

impl Words {
    pub(crate) fn of(name: &str) -> Self {
        Name::new(name, Self::default()).words
    }

    pub(crate) fn all(&self) -> &[u64] {
        &self.hashes[..self.len]
    }

    fn shares(&self, other: &Self) -> bool {
        self.all().iter().any(|word| other.all().contains(word))
    }

    pub(crate) fn key(&self) -> u64 {
        self.all().iter().fold(0, |key, word| mix(key, *word))
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Name {
    pub(crate) words: Words,
    /// The name of the table, tool or object that this belongs to.
    pub(crate) owner: Words,
    pub(crate) role: Role,
}

/// The affinity of two names for the same thing.
pub(crate) const SAME: f64 = 100.0;

impl Name {
    pub(crate) fn new(name: &str, owner: Words) -> Self {
        let mut parsed = Self {
            owner,
            ..Self::default()
        };
        let mut word = String::new();
        let mut after_lower = false;
        for letter in name.chars() {
            if !letter.is_alphanumeric() || (after_lower && letter.is_uppercase()) {
                parsed.add(&word);
                word.clear();
            }
            if letter.is_alphanumeric() {
                word.push(letter.to_ascii_lowercase());
            }
            after_lower = letter.is_lowercase();
        }
        parsed.add(&word);
        parsed
    }

    fn add(&mut self, word: &str) {
        let singular = word.strip_suffix('s').unwrap_or(word);
        if singular.is_empty() {
            return;
        }
        // The last word that has a role decides, but a phone number is not an id.
        let role = Role::of(singular);
        let is_phone_number = self.role == Role::Phone && role == Role::Id;
        if role != Role::Other && !is_phone_number {
            self.role = role;
        }
        if let Some(place) = self.words.hashes.get_mut(self.words.len) {
            *place = hash(singular);
            self.words.len += 1;
        }
    }

    /// How likely a value named `known` is to suit an argument with this name, up to [`SAME`].
    pub(crate) fn affinity(&self, known: &Self) -> f64 {
        if self.words.len == 0 {
            return 0.0;
        }
        let same_role = self.role == known.role;
        if self.words == known.words {
            let is_bare_id = self.words.len == 1 && self.role == Role::Id;
            return if is_bare_id && !self.owner.shares(&known.owner) {
                40.0
            } else {
                SAME
            };
        }
        let in_name = |word: &u64| known.words.all().contains(word);
        let in_owner = |word: &u64| known.owner.all().contains(word);
        let words = self.words.all();
        let shares_word = words.iter().any(in_name);
        // `order_id` and `orders.id`.
        if shares_word && words.iter().all(|word| in_name(word) || in_owner(word)) {
            return 80.0;
        }
        // `from_account` and `accounts.id`.
        let names_owner = words.iter().any(in_owner);
        let may_be_id = matches!(self.role, Role::Id | Role::Other);
        if names_owner && may_be_id && known.role == Role::Id {
            return 60.0;
        }
        if same_role && self.role == Role::Id {
            return 6.0;
        }
        if shares_word {
            return 40.0;
        }
        if same_role && self.role != Role::Other {
            return 30.0;
        }
        if names_owner && may_be_id && known.role == Role::Other {
            return 20.0;
        }
        0.0
    }
}
