//! One part of a plan, for one machine of several.

/// One of several parts of a plan, written `I/N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    index: usize,
    of: usize,
}

impl Shard {
    /// Which part it is, from 1, and of how many.
    pub fn numbers(self) -> (usize, usize) {
        (self.index, self.of)
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(index, of)| {
            Some(Self {
                index: index.parse().ok()?,
                of: of.parse().ok()?,
            })
        });
        numbers
            .filter(|shard| (1..=shard.of).contains(&shard.index))
            .ok_or("expected I/N with I from 1 to N, such as 2/3".to_owned())
    }
}

impl From<Shard> for String {
    fn from(Shard { index, of }: Shard) -> Self {
        format!("{index}/{of}")
    }
}
