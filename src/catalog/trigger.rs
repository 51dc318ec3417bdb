//! What sets off a crash or a perpetual diff. Each trigger carries the fields that it uses.

use schemars::JsonSchema;
use serde::Deserialize;

use super::measured::Trigger;
use super::pattern::Glob;
use super::sample::Sample;

/// A trigger on the planned value.
#[derive(Clone, Debug, Default)]
pub enum ValueTest {
    /// `except` names the attributes that may be set.
    EmptyBlock {
        except: Vec<String>,
    },
    LaterEmptyBlock {
        except: Vec<String>,
    },
    EmptyElement,
    NullElement,
    Set,
    Unset,
    Removed,
    Value(Vec<Glob>),
    Respelled(Spelling),
    #[default]
    ServerAnswer,
}

impl ValueTest {
    pub fn trigger(&self) -> Trigger {
        match self {
            Self::EmptyBlock { .. } => Trigger::EmptyBlock,
            Self::LaterEmptyBlock { .. } => Trigger::LaterEmptyBlock,
            Self::EmptyElement => Trigger::EmptyElement,
            Self::NullElement => Trigger::NullElement,
            Self::Set => Trigger::Set,
            Self::Unset => Trigger::Unset,
            Self::Removed => Trigger::Removed,
            Self::Value(_) => Trigger::Value,
            Self::Respelled(_) => Trigger::Respelled,
            Self::ServerAnswer => Trigger::ServerAnswer,
        }
    }

    /// The attributes that a block may set and still count as empty.
    pub fn except(&self) -> &[String] {
        match self {
            Self::EmptyBlock { except } | Self::LaterEmptyBlock { except } => except,
            _ => &[],
        }
    }
}

/// A trigger on the planned value, or on a difference between what is stored and what is planned.
#[derive(Clone, Debug)]
pub enum PerpetualTest {
    Value(ValueTest),
    Differs(Samples),
    FilledIn(Samples),
    NotReadBack(Samples),
    NotInForce(Samples),
}

impl Default for PerpetualTest {
    fn default() -> Self {
        Self::Differs(Samples::default())
    }
}

impl PerpetualTest {
    pub fn trigger(&self) -> Trigger {
        match self {
            Self::Value(test) => test.trigger(),
            Self::Differs(_) => Trigger::Differs,
            Self::FilledIn(_) => Trigger::FilledIn,
            Self::NotReadBack(_) => Trigger::NotReadBack,
            Self::NotInForce(_) => Trigger::NotInForce,
        }
    }

    /// `None` unless it fires on a difference.
    pub fn samples(&self) -> Option<&Samples> {
        match self {
            Self::Value(_) => None,
            Self::Differs(samples)
            | Self::FilledIn(samples)
            | Self::NotReadBack(samples)
            | Self::NotInForce(samples) => Some(samples),
        }
    }

    pub fn spelling(&self) -> Option<Spelling> {
        match self {
            Self::Value(ValueTest::Respelled(spelling)) => Some(*spelling),
            _ => None,
        }
    }
}

/// What the two sides of a difference must look like.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Samples {
    pub stored: Sample,
    pub planned: Sample,
}

/// What the stored value is, beside the planned one.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Relation {
    /// The planned text and more, as `1.25.6` is to `1.25`.
    Extended,
    /// The same text but for case, white space, quotes and XML's escapes.
    Reformatted,
    /// The same name but for a Google project's number against its id.
    ProjectAlias,
    /// A larger number.
    Larger,
    /// A later version, as `15.12` is to `15.9`.
    Newer,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Spelling {
    Quantity,
    Seconds,
    GoDuration,
    ShortDuration,
    LowerCase,
    UpperCase,
    Ip,
}
