//! A golden holds no secret, so both it and the calls are masked before they are matched.

use std::borrow::Cow;

use dryturn_model::redacted;
use dryturn_trajectory::{Golden, Trajectory};

/// `trajectory` as a golden holds it and is matched with it: with no secret in any call's arguments.
pub fn calls_without_secrets(trajectory: &Trajectory) -> Cow<'_, Trajectory> {
    let mut clean = Cow::Borrowed(trajectory);
    for (position, call) in trajectory.calls.iter().enumerate() {
        if let Some(Cow::Owned(arguments)) = redacted(&call.arguments) {
            clean.to_mut().calls[position].arguments = arguments;
        }
    }
    clean
}

/// A golden that was written with a secret in it still matches, and an update removes the secret.
pub fn golden_without_secrets(golden: Golden) -> Golden {
    match redacted(&golden) {
        Some(Cow::Owned(clean)) => clean,
        Some(Cow::Borrowed(_)) | None => golden,
    }
}
