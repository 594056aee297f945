//! The marker with which a simulated user ends a conversation.

pub(super) const STOP: &str = "###STOP###";

/// Whether `text` has the marker.
pub(super) fn is_in(text: &str) -> bool {
    text.contains(STOP)
}

/// `text` with other words in the marker's place, so that a model which quotes it ends nothing.
pub(super) fn hidden_in(text: &str) -> String {
    text.replace(STOP, "[marker]")
}

/// What `text` says besides the marker, if anything.
pub(super) fn words_beside(text: &str) -> Option<String> {
    // Models put the marker in quotes or in bold, or a full stop after it.
    let is_decoration = |letter: char| letter.is_whitespace() || "\"'`*#.".contains(letter);
    let has_words = |part: &&str| !part.chars().all(is_decoration);
    let parts: Vec<_> = text.split(STOP).filter(has_words).map(str::trim).collect();
    (!parts.is_empty()).then(|| parts.join(" "))
}
