//! The shapes of difference, and which of them a function in a schema hides.

use std::fmt;

use super::tokens::spelling;
use super::value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Shape {
    FilledIn,
    Off,
    Order,
    Respelled,
}

/// Parts of a function's name, in lower case. The first shape that has one wins.
const NAMES: [(Shape, &[&str]); 4] = [
    (Shape::FilledIn, &["emptyordefault"]),
    (Shape::Off, &["missingoptionalconfigurationblock", "emptyorunsetblock", "emptyorfalse"]),
    (Shape::Order, &["order", "sorted", "listofmaps"]),
    (
        Shape::Respelled,
        &[
            "case",
            "base64",
            "json",
            "yaml",
            "xml",
            "space",
            "newline",
            "trim",
            "equivalent",
            "equal",
            "normali",
            "canonical",
            "selflink",
            "resourcename",
            "projectnumber",
            "relativepath",
            "duration",
            "rfc3339",
            "cidr",
            "ipv6",
            "ipaddress",
            "trailing",
            "slash",
            "lower",
            "upper",
            "quantity",
            "float",
            "sshkey",
        ],
    ),
];

/// Calls in a function's body, in lower case, for a name that says nothing.
const CALLS: [(Shape, &[&str]); 2] = [
    (Shape::Order, &["sort.strings(", "slices.sort", "sort.slice("]),
    (
        Shape::Respelled,
        &[
            "equalfold(",
            "tolower(",
            "toupper(",
            "strings.trim",
            "json",
            "yaml",
            "parseduration(",
            "time.parse(",
            "parsefloat(",
            "parseip(",
            "parsecidr(",
            "selflink",
            "resourcename",
            "arn.parse(",
            "normali",
        ],
    ),
];

/// The shape that a `DiffSuppressFunc` or a `StateFunc` hides, if its name or body tells.
/// Only a function on text is taken to hide a spelling, since one on a block or a number has other aims.
pub fn hidden_by(function: &Value, is_on_text: bool) -> Option<Shape> {
    let (name, body) = match function {
        Value::Function(function) => (&function.name, spelling(&function.body)),
        Value::Symbol(name) => (name, String::new()),
        _ => return None,
    };
    first_in(name, &NAMES).or_else(|| first_in(&body, &CALLS)).filter(|&shape| is_on_text || shape != Shape::Respelled)
}

fn first_in(text: &str, table: &[(Shape, &[&str])]) -> Option<Shape> {
    let text = text.to_lowercase();
    table.iter().find(|(_, parts)| parts.iter().any(|part| text.contains(part))).map(|&(shape, _)| shape)
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::FilledIn => "filled-in",
            Self::Off => "off",
            Self::Order => "order",
            Self::Respelled => "respelled",
        })
    }
}
