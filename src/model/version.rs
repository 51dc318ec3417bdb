//! Provider versions and Terraform's constraints on them, which are not Cargo's.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Version(pub [u32; 3]);

impl Version {
    /// The version and how many of its parts were written. A pre-release counts as its release.
    fn parse_partial(text: &str) -> Result<(Self, usize), String> {
        let invalid = || format!("`{text}` is not a version such as 2.4.1");
        let release = text.trim().trim_start_matches('v');
        let release = release.split(['-', '+']).next().unwrap_or_default();
        let (mut parts, mut written) = ([0; 3], 0);
        for part in release.split('.') {
            *parts.get_mut(written).ok_or_else(invalid)? = part.parse().map_err(|_| invalid())?;
            written += 1;
        }
        Ok((Self(parts), written))
    }

    pub fn major(self) -> u32 {
        self.0[0]
    }

    /// This version and its neighbours on both sides.
    pub fn surroundings(self) -> [Self; 3] {
        let [major, minor, patch] = self.0;
        let previous = match (minor, patch) {
            (0, 0) => [major.saturating_sub(1), u32::MAX, u32::MAX],
            (_, 0) => [major, minor - 1, u32::MAX],
            _ => [major, minor, patch - 1],
        };
        let next = [major, minor, patch.saturating_add(1)];
        [Self(previous), self, Self(next)]
    }
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse_partial(text).map(|(version, _)| version)
    }
}

impl TryFrom<String> for Version {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(f, "{major}.{minor}.{patch}")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Operator {
    Equal,
    NotEqual,
    Above,
    AtLeast,
    Below,
    AtMost,
    /// `~>`: at least the version, with this many leading parts held.
    Compatible(usize),
}

/// The versions that could be in use. With no terms, any.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Constraint(Vec<(Operator, Version)>);

impl Constraint {
    pub fn exactly(version: Version) -> Self {
        Self(vec![(Operator::Equal, version)])
    }

    pub fn at_least(version: Version) -> Self {
        Self(vec![(Operator::AtLeast, version)])
    }

    pub fn exact(&self) -> Option<Version> {
        let pinned = self.0.iter().find(|term| term.0 == Operator::Equal);
        pinned.map(|term| term.1)
    }

    pub fn narrow(&mut self, other: Self) {
        for term in other.0 {
            if !self.0.contains(&term) {
                self.0.push(term);
            }
        }
    }

    pub fn allows(&self, version: Version) -> bool {
        self.0.iter().all(|&(operator, bound)| match operator {
            Operator::Equal => version == bound,
            Operator::NotEqual => version != bound,
            Operator::Above => version > bound,
            Operator::AtLeast => version >= bound,
            Operator::Below => version < bound,
            Operator::AtMost => version <= bound,
            Operator::Compatible(held) => version >= bound && version.0[..held] == bound.0[..held],
        })
    }

    pub fn bounds(&self) -> impl Iterator<Item = Version> {
        self.0.iter().map(|term| term.1)
    }

    /// Allowed versions that stand for all the others: one in each stretch that `marks` cut out.
    pub fn samples(&self, marks: impl IntoIterator<Item = Version>) -> Vec<Version> {
        let marks = marks.into_iter().chain(self.bounds());
        let marks = marks.chain([Version::default()]);
        let near = marks.flat_map(Version::surroundings);
        near.filter(|&version| self.allows(version)).collect()
    }
}

impl FromStr for Constraint {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let term = |term: &str| {
            let number = term.trim_start_matches(['=', '!', '<', '>', '~', ' ']);
            let (version, written) = Version::parse_partial(number)?;
            let operator = match term[..term.len() - number.len()].trim() {
                "" | "=" => Operator::Equal,
                "!=" => Operator::NotEqual,
                ">" => Operator::Above,
                ">=" => Operator::AtLeast,
                "<" => Operator::Below,
                "<=" => Operator::AtMost,
                "~>" => Operator::Compatible((written - 1).max(1)),
                other => return Err(format!("`{other}` is not a version operator")),
            };
            Ok((operator, version))
        };
        let terms = text.split(',').map(str::trim).filter(|t| !t.is_empty());
        terms.map(term).collect::<Result<_, _>>().map(Self)
    }
}

impl TryFrom<String> for Constraint {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constraints_follow_terraform() {
        for (constraint, version, allowed) in [
            ("3.1.0", "3.5.0", false),
            ("~> 3.1", "3.5.0", true),
            ("~> 3.1", "4.0.0", false),
            ("~> 3.1.2", "3.1.9", true),
            ("~> 3.1.2", "3.2.0", false),
            (">= 2.0, != 2.4.1, < 3", "2.4.1", false),
            (">= 2.0, != 2.4.1, < 3", "2.5.0", true),
            ("=v1.44.0", "1.44.0", true),
            ("", "9.9.9", true),
        ] {
            let parsed: Constraint = constraint.parse().unwrap();
            assert_eq!(parsed.allows(version.parse().unwrap()), allowed);
        }
        assert!("=> 1".parse::<Constraint>().is_err());
        assert!("1.2.3.4".parse::<Version>().is_err());
    }
}
