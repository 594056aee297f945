//! A method and a path, such as `POST /v1/charges/{charge}/refunds`.

use std::fmt;
use std::str::FromStr;

use percent_encoding::percent_decode_str;

const METHODS: [&str; 5] = ["GET", "POST", "PUT", "PATCH", "DELETE"];
/// The longest part of a path that may be a version, such as `v1beta2`.
const LONGEST_VERSION: usize = 8;

/// The method and the path at which a tool is served as an outside API.
///
/// ```
/// use dryturn_bridge::Route;
///
/// assert!("POST /v1/charges/{charge}/refunds".parse::<Route>().is_ok());
/// assert!("/v1/refunds".parse::<Route>().is_err());
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Route {
    method: String,
    segments: Vec<Segment>,
}

/// What stands between two slashes.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Segment {
    Fixed(String),
    Argument {
        prefix: String,
        name: String,
        suffix: String,
    },
}

impl FromStr for Route {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        parse(text).map_err(|why| format!("the route {text:?} {why}"))
    }
}

fn parse(text: &str) -> Result<Route, String> {
    let words: Vec<&str> = text.split_whitespace().collect();
    let [method, path] = words[..] else {
        return Err("must be a method and a path, as in `POST /v1/refunds`".to_owned());
    };
    if !METHODS.contains(&method) {
        return Err(format!("must begin with one of {}", METHODS.join(", ")));
    }
    if !path.starts_with('/') {
        return Err("must have a path that begins with `/`, and no host".to_owned());
    }
    if path.contains(['?', '#']) {
        return Err("must have no query; a request's query gives arguments".to_owned());
    }
    let mut segments: Vec<Segment> = Vec::new();
    for text in split(path) {
        let segment = Segment::parse(text)?;
        if let Some(name) = segment.name()
            && segments.iter().any(|earlier| earlier.name() == Some(name))
        {
            return Err(format!("has `{{{name}}}` twice"));
        }
        segments.push(segment);
    }
    Ok(Route {
        method: method.to_owned(),
        segments,
    })
}

impl Route {
    /// The value of each `{name}`, if a request fits.
    pub(super) fn fit(&self, method: &str, path: &str) -> Option<Vec<(&str, String)>> {
        if method != self.method || split(path).count() != self.segments.len() {
            return None;
        }
        let mut values = Vec::new();
        for (segment, text) in self.segments.iter().zip(split(path)) {
            let text = percent_decode_str(text).decode_utf8().ok()?;
            let value = segment.fit(&text)?;
            if let Some(name) = segment.name() {
                values.push((name, value.to_owned()));
            }
        }
        Some(values)
    }

    /// Whether some request fits both.
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        let mut pairs = self.segments.iter().zip(&other.segments);
        self.method == other.method
            && self.segments.len() == other.segments.len()
            && pairs.all(|(ours, theirs)| ours.overlaps(theirs))
    }
}

impl Segment {
    fn parse(text: &str) -> Result<Self, String> {
        if text == "." || text == ".." || text.contains('*') {
            return Err(format!(
                "has `{text}`, which no request would; write `{{name}}` for a part that varies"
            ));
        }
        if let Some(name) = text.strip_prefix(':') {
            return Err(format!("has `{text}`; write `{{{name}}}`"));
        }
        if !text.contains(['{', '}']) {
            let decoded = percent_decode_str(text).decode_utf8_lossy();
            return Ok(Self::Fixed(decoded.into_owned()));
        }
        let malformed = || format!("has `{text}`, where a part may hold one `{{name}}`");
        let (prefix, rest) = text.split_once('{').ok_or_else(malformed)?;
        let (name, suffix) = rest.split_once('}').ok_or_else(malformed)?;
        let is_allowed = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '-');
        let is_a_name = !name.is_empty() && name.chars().all(is_allowed);
        if !is_a_name || prefix.contains('}') || suffix.contains(['{', '}']) {
            return Err(malformed());
        }
        Ok(Self::Argument {
            prefix: prefix.to_owned(),
            name: name.to_owned(),
            suffix: suffix.to_owned(),
        })
    }

    fn name(&self) -> Option<&str> {
        match self {
            Self::Fixed(_) => None,
            Self::Argument { name, .. } => Some(name),
        }
    }

    /// `text` without any prefix and suffix, if it fits.
    fn fit<'t>(&self, text: &'t str) -> Option<&'t str> {
        match self {
            Self::Fixed(fixed) => (fixed == text).then_some(text),
            Self::Argument { prefix, suffix, .. } => {
                let value = text.strip_prefix(prefix)?.strip_suffix(suffix)?;
                (!value.is_empty()).then_some(value)
            }
        }
    }

    fn overlaps(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Fixed(text), segment) | (segment, Self::Fixed(text)) => {
                segment.fit(text).is_some()
            }
            (
                Self::Argument { prefix, suffix, .. },
                Self::Argument {
                    prefix: other_prefix,
                    suffix: other_suffix,
                    ..
                },
            ) => {
                (prefix.starts_with(other_prefix) || other_prefix.starts_with(prefix))
                    && (suffix.ends_with(other_suffix) || other_suffix.ends_with(suffix))
            }
        }
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.method)?;
        if self.segments.is_empty() {
            return f.write_str("/");
        }
        for segment in &self.segments {
            match segment {
                Segment::Fixed(text) => write!(f, "/{text}")?,
                Segment::Argument {
                    prefix,
                    name,
                    suffix,
                } => write!(f, "/{prefix}{{{name}}}{suffix}")?,
            }
        }
        Ok(())
    }
}

/// SDKs join a base URL and a path with more or fewer slashes, so empty parts do not count.
fn split(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|text| !text.is_empty())
}

/// A route that would fit a request. It leaves out what looks like an id, which may be a credential.
pub(crate) fn suggest(method: &str, path: &str) -> String {
    let mut segments = Vec::new();
    let mut ids = 0;
    for text in split(path) {
        if !is_an_id(text) {
            segments.push(text.to_owned());
            continue;
        }
        ids += 1;
        segments.push(match ids {
            1 => "{id}".to_owned(),
            _ => format!("{{id{ids}}}"),
        });
    }
    format!("{method} /{}", segments.join("/"))
}

fn is_an_id(text: &str) -> bool {
    let is_of_a_version = |letter: char| matches!(letter, 'a'..='z' | '0'..='9' | '.');
    let is_a_version = text.len() <= LONGEST_VERSION
        && (text.starts_with('v') || text.starts_with("oauth"))
        && text.chars().all(is_of_a_version);
    let is_of_a_word = |letter: char| letter.is_ascii_alphabetic() || "_-.".contains(letter);
    !is_a_version && !text.chars().all(is_of_a_word)
}

#[cfg(test)]
mod tests {
    use super::{Route, suggest};

    fn route(text: &str) -> Route {
        text.parse().unwrap()
    }

    #[test]
    fn a_malformed_route_says_what_to_write() {
        for (text, saying) in [
            ("/v1/refunds", "a method and a path"),
            ("post /v1/refunds", "one of GET, POST"),
            ("POST https://api.example/v1", "no host"),
            ("GET /v1/refunds?limit=1", "no query"),
            ("GET /v1/:id", "write `{id}`"),
            ("GET /v1/*", "write `{name}`"),
            ("GET /{a}/{a}", "twice"),
            ("GET /{a}{b}", "one `{name}`"),
            ("GET /{}", "one `{name}`"),
            ("GET /{a", "one `{name}`"),
        ] {
            let why = text.parse::<Route>().unwrap_err();
            assert!(why.contains(saying), "{why}");
        }
    }

    #[test]
    fn routes_overlap_only_if_one_request_fits_both() {
        for (one, other, overlap) in [
            ("GET /a/{x}", "GET /a/search", true),
            ("GET /a/{x}", "GET /{y}/b/", true),
            ("GET /a{x}", "GET /{x}.json", true),
            ("GET /{x}:start", "GET /{x}:stop", false),
            ("GET /a/{x}", "POST /a/{x}", false),
            ("GET /a/{x}", "GET /a", false),
        ] {
            assert_eq!(route(one).overlaps(&route(other)), overlap, "{one} {other}");
            assert_eq!(route(other).overlaps(&route(one)), overlap, "{other} {one}");
        }
    }

    #[test]
    fn a_suggestion_fits_its_request_and_hides_ids() {
        let path = "v1/bot123:ABC/charges/ch_1/refunds";
        let suggested = suggest("POST", path);
        assert_eq!(suggested, "POST /v1/{id}/charges/{id2}/refunds");
        assert!(route(&suggested).fit("POST", path).is_some());
    }
}
