//! Questions in JSON with their positions, by which they are answered.
//!
//! A [`Question`] alone is the arguments of `ask_user`, and those have no position.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Question;

#[derive(Serialize, Deserialize)]
struct Positioned<Q> {
    call: usize,
    #[serde(flatten)]
    question: Q,
}

pub(crate) fn serialize<S: Serializer>(
    questions: &[Question],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(questions.iter().map(|question| Positioned {
        call: question.call,
        question,
    }))
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<Question>, D::Error> {
    let read = Vec::<Positioned<Question>>::deserialize(deserializer)?;
    let place = |Positioned { call, question }| Question { call, ..question };
    Ok(read.into_iter().map(place).collect())
}
