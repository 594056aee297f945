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

    fn parse(text: &str) -> Option<Self> {
        let (index, of) = text.split_once('/')?;
        let index = index.parse().ok()?;
        let of = of.parse().ok()?;
        (1..=of).contains(&index).then_some(Self { index, of })
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::parse(&text).ok_or_else(|| "expected I/N with I from 1 to N, such as 2/3".to_owned())
    }
}

impl From<Shard> for String {
    fn from(Shard { index, of }: Shard) -> Self {
        format!("{index}/{of}")
    }
}
