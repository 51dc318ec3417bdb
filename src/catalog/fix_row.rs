//! A row of `catalog/fixes/`, whose columns `docs/catalog.md` describes.

use crate::model::version::Version;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trouble {
    /// A difference that returns, of which no more is known.
    Diff,
    Shown(Symptom),
    Crash,
}

/// How a fault shows in the plan after an apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Symptom {
    FilledIn,
    NotReadBack,
    Off,
    Order,
    Respelled,
    NotRemoved,
    NotApplied,
}

impl Symptom {
    /// The two sides say nearly the same, as they seldom do after an edit.
    pub fn is_likeness(self) -> bool {
        matches!(self, Self::Off | Self::Order | Self::Respelled)
    }

    pub fn in_words(self) -> &'static str {
        match self {
            Self::FilledIn => "a difference where the value is left out",
            Self::NotReadBack => "a value that is not read back",
            Self::Off => "a difference between off and absent",
            Self::Order => "a difference in order",
            Self::Respelled => "a difference in spelling",
            Self::NotRemoved => "a value that cannot be removed",
            Self::NotApplied => "a value that is not applied",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fix<'a> {
    /// Dotted, and empty where the changelog names none.
    pub path: &'a str,
    pub trouble: Trouble,
    pub release: Version,
    pub link: &'a str,
    /// The first release with the fault, where it is younger than the argument.
    pub since: Option<Version>,
}

impl<'a> Fix<'a> {
    /// Reads the columns after the resource type.
    pub fn parse(row: &'a str) -> Option<Self> {
        let &[path, trouble, release, link, ref rest @ ..] = &row.split('\t').collect::<Vec<_>>()[..] else {
            return None;
        };
        let trouble = match trouble {
            "diff" => Trouble::Diff,
            "crash" => Trouble::Crash,
            _ if path.is_empty() => return None,
            "filled-in" => Trouble::Shown(Symptom::FilledIn),
            "not-read-back" => Trouble::Shown(Symptom::NotReadBack),
            "off" => Trouble::Shown(Symptom::Off),
            "order" => Trouble::Shown(Symptom::Order),
            "respelled" => Trouble::Shown(Symptom::Respelled),
            "not-removed" => Trouble::Shown(Symptom::NotRemoved),
            "not-applied" => Trouble::Shown(Symptom::NotApplied),
            _ => return None,
        };
        let release = release.parse().ok()?;
        let since = match rest {
            [] => None,
            [since] => Some(since.parse().ok().filter(|since| *since < release)?),
            _ => return None,
        };
        Some(Self { path, trouble, release, link, since })
    }
}
