//! A reply as its reader sees it, without the markup that may part a number from its currency.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use unicode_normalization::UnicodeNormalization;

/// Tags that leave no gap where they stand.
const INLINE_TAGS: [&str; 8] = ["a", "b", "code", "em", "i", "span", "strong", "u"];

static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    let tag = r#"</?(?<tag>[a-zA-Z][a-zA-Z0-9]*)(?: +(?:class|style|href|id)="[^"<>]*")* */?>"#;
    let entity = "&(?<entity>nbsp|dollar|pound|euro|yen|#[0-9]{1,6});";
    let full_width = "(?<wide>[０-９Ａ-Ｚ＄﹩￠￡￥￦])";
    super::constant_regex(&format!("{tag}|{entity}|{full_width}|`"))
});

/// `text` without HTML and backticks, and with `＄９９` as `$99`.
pub(super) fn removed(text: &str) -> std::borrow::Cow<'_, str> {
    MARKUP.replace_all(text, |found: &Captures<'_>| {
        if let Some(wide) = found.name("wide") {
            return wide.as_str().nfkc().collect();
        }
        if let Some(entity) = found.name("entity") {
            return character(entity.as_str()).unwrap_or(' ').to_string();
        }
        match found.name("tag") {
            Some(tag) if !INLINE_TAGS.contains(&tag.as_str()) => " ".to_owned(),
            _ => String::new(),
        }
    })
}

fn character(entity: &str) -> Option<char> {
    match entity {
        "dollar" => Some('$'),
        "pound" => Some('£'),
        "euro" => Some('€'),
        "yen" => Some('¥'),
        _ => char::from_u32(entity.strip_prefix('#')?.parse().ok()?),
    }
}
