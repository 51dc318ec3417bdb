//! The shapes that noise has. A shape raises a suspicion and proves nothing: order, case and white space are
//! noise at one path, and the whole change at the next.

use sha1::Digest;

use super::Difference;
use crate::catalog::entry::{Kind, Notation};
use crate::equivalence::{document, normal_form};
use crate::model::value::Value;
use crate::model::{hexadecimal, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    Case,
    WhiteSpace,
    /// The same document, number or duration, written or quoted otherwise.
    Spelling,
    /// One is a longer form of the other: an id and a name, or a name and its final dot.
    FormOfId,
    Order,
    /// Something that is off or empty, against nothing.
    OffAgainstNothing,
    /// A stored value goes, and nothing takes its place.
    Removed,
    /// A value comes where nothing is stored.
    NotKept,
}

pub fn shape(difference: &Difference) -> Option<Shape> {
    shape_of(&difference.before, &difference.after)
}

pub fn shape_of(before: &Value<'_>, after: &Value<'_>) -> Option<Shape> {
    match (before.scalar(), after.scalar()) {
        _ if is_off(before) && is_off(after) => Some(Shape::OffAgainstNothing),
        _ if after.is_empty() => Some(Shape::Removed),
        _ if before.is_empty() => Some(Shape::NotKept),
        (Some(before), Some(after)) => {
            shape_of_texts(before, after).or_else(|| loses_only(before, after).then_some(Shape::Removed))
        }
        _ => is_reordered(before, after).then_some(Shape::Order),
    }
}

/// Empty, zero, false or a word for those, or a block that holds only such values.
pub fn is_off(value: &Value<'_>) -> bool {
    const WORDS: [&str; 5] = ["none", "disabled", "off", "false", "0"];
    match value.scalar() {
        Some(text) => text.is_empty() || WORDS.iter().any(|word| word.eq_ignore_ascii_case(text)),
        None => value.is_unset() || (!value.is_unknown() && value.children().all(is_off)),
    }
}

/// Whether the two hold the same, once the order of every list and all that is off or empty are left aside.
pub fn is_reordered(one: &Value<'_>, other: &Value<'_>) -> bool {
    sorted(one) == sorted(other)
}

fn sorted<'v>(value: &Value<'v>) -> Value<'v> {
    match value {
        Value::List(items) => {
            let mut items: Vec<_> = items.iter().map(sorted).collect();
            items.sort();
            Value::List(items)
        }
        Value::Map(entries) => {
            let set = entries.iter().filter(|(_, inner)| !inner.is_unset() && !inner.is_zero());
            Value::Map(set.map(|(key, inner)| (key.clone(), sorted(inner))).collect())
        }
        scalar => scalar.clone(),
    }
}

/// Whether the new document is the old one with some fields taken out, as where a server fills in defaults.
fn loses_only(before: &str, after: &str) -> bool {
    fn holds(whole: &Value<'_>, part: &Value<'_>) -> bool {
        match part {
            Value::Map(entries) => entries.iter().all(|(key, inner)| holds(whole.get(key), inner)),
            Value::List(items) => {
                items.len() == whole.items().len() && whole.items().iter().zip(items).all(|(a, b)| holds(a, b))
            }
            _ => part.scalar() == whole.scalar(),
        }
    }
    let documents = [Kind::Json { numbers_by_value: true }, Kind::Yaml]
        .into_iter()
        .find_map(|kind| document::read(&kind, before, after));
    documents.is_some_and(|read| read.after.children().next().is_some() && holds(&read.before, &read.after))
}

fn shape_of_texts(one: &str, other: &str) -> Option<Shape> {
    fn visible(text: &str) -> impl Iterator<Item = char> {
        text.chars().filter(|character| !character.is_whitespace())
    }
    let unquoted =
        |text| visible(text).filter(|character| !matches!(character, '"' | '\'')).flat_map(char::to_lowercase);
    if one == other {
        Some(Shape::Spelling)
    } else if one.eq_ignore_ascii_case(other) {
        Some(Shape::Case)
    } else if visible(one).eq(visible(other)) {
        Some(Shape::WhiteSpace)
    } else if unquoted(one).eq(unquoted(other)) || has_one_normal_form(one, other) {
        Some(Shape::Spelling)
    } else if let (Ok(one), Ok(other)) = (json::parse(one), json::parse(other)) {
        (one == other).then_some(Shape::Spelling).or(is_reordered(&one, &other).then_some(Shape::Order))
    } else {
        (is_longer_form(one, other) || is_longer_form(other, one)).then_some(Shape::FormOfId)
    }
}

fn has_one_normal_form(one: &str, other: &str) -> bool {
    let durations =
        [Notation::Go, Notation::Vault, Notation::Iso8601, Notation::Seconds, Notation::OneUnit, Notation::Any]
            .map(Kind::Duration);
    [Kind::Number, Kind::Quantity, Kind::Instant, Kind::Ip].into_iter().chain(durations).any(|kind| {
        let form = |text: &str| normal_form(&kind, &Value::text(text));
        form(one).is_some_and(|own| Some(own) == form(other))
    }) || (one.trim_start_matches('0') == other.trim_start_matches('0')
        && one.bytes().all(|byte| byte.is_ascii_digit()))
}

fn is_longer_form(long: &str, short: &str) -> bool {
    let (long, short) = (long.to_lowercase(), short.to_lowercase());
    long.strip_prefix(&short).is_some_and(|rest| matches!(rest, "." | "/"))
        || (!short.is_empty()
            && long.strip_suffix(&short).is_some_and(|start| start.ends_with(['/', ':']) || short.starts_with('/')))
}

/// Whether a provider or a server may have made one text of the other.
pub fn reads_alike(written: &str, kept: &str) -> bool {
    shape_of_texts(written, kept).is_some() || (kept.len() == 40 && hexadecimal(&sha1::Sha1::digest(written)) == kept)
}
