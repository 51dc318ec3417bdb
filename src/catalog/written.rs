//! Entries as they are written in `catalog/entries/` and `tfphantom.toml`. Users store these, so fields are only added.

use schemars::JsonSchema;
use serde::Deserialize;

use super::entry::{
    Conditions, Effect, Entry, Evidence, Head, Inherited, MisleadingBlock, Notation, Operation, Owner, Phase, Relation,
    Spelling, Trigger, entry,
};
use super::pattern::Glob;
use super::sample::Sample;
use crate::model::version::{Constraint, Version};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct WrittenEntries {
    pub equivalence: Vec<WrittenEquivalence>,
    pub crash: Vec<WrittenCrash>,
    pub perpetual: Vec<WrittenPerpetual>,
    pub owner: Vec<Owner>,
    pub misleading_block: Vec<MisleadingBlock>,
    pub effect: Vec<Effect>,
    pub inherited: Vec<Inherited>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "Kind")]
pub enum KindName {
    Json,
    Yaml,
    IamPolicy,
    EventPattern,
    Hcl,
    Case,
    TrailingSpace,
    Number,
    Integer,
    Quantity,
    FileMode,
    Base64,
    Duration,
    Instant,
    LocalTime,
    TimeOfDay,
    IpProtocol,
    Ip,
    DnsName,
    OctalEscapes,
    Uuid,
    AzureId,
    AzureLocation,
    GoogleLink,
    ArnName,
    Synonyms,
    Empty,
    Default,
    EmptyBlock,
    ServerSet,
    FilledIn,
    Ignored,
    Off,
    Unordered,
    Ordered,
    Split,
    Mirror,
    AlreadyStored,
    StoredAs,
    DefaultFrom,
}

entry! {
    /// Two spellings that mean the same at a path.
    #[schemars(rename = "Equivalence")]
    written WrittenEquivalence {
        kind: KindName,
        /// The provider release that stops showing the difference.
        fixed_in: Option<Version>,
        /// For `default`: what the service uses when there is no value.
        #[serde(default)]
        #[schemars(with = "Option<serde_json::Value>", skip_serializing)]
        value: Sample,
        /// For `duration`: how the service lets one be written.
        notation: Option<Notation>,
        /// For `synonyms`: lists of spellings.
        #[serde(default)]
        values: Vec<Vec<String>>,
        /// For `unordered`: the fields that identify a member. For `split`: the lists to split.
        #[serde(default)]
        by: Vec<String>,
        /// For `mirror`, `already-stored`, `stored-as` and `default-from`: the sibling attribute.
        of: Option<String>,
        /// For `filled-in` and `ignored`: only these stored values.
        #[serde(default)]
        #[schemars(skip_serializing)]
        stored: Sample,
        /// For `ignored`: only these planned values.
        #[serde(default)]
        #[schemars(skip_serializing)]
        planned: Sample,
        /// For `off`: the values that mean off.
        #[serde(default)]
        #[schemars(skip_serializing)]
        off: Sample,
        /// Sibling attributes that must be the same before and after.
        #[serde(default)]
        unchanged: Vec<String>,
        /// For `json`: the service reads each number into a numeric field, so `1.0` is `1`.
        #[serde(default)]
        numbers_by_value: bool,
        /// What to do, where writing the stored value is not it.
        fix: Option<String>,
    }
}

entry! {
    /// A value that crashes the provider.
    #[schemars(rename = "Crash")]
    written WrittenCrash {
        trigger: Trigger,
        /// For `value`: the values that fire.
        #[serde(default)]
        values: Vec<Glob>,
        /// For `empty-block`: attributes that may be set.
        #[serde(default)]
        except: Vec<String>,
        #[serde(default)]
        phase: Phase,
        /// Where only one of them crashes.
        action: Option<Operation>,
        /// The provider's functions at the top of the trace.
        #[serde(default)]
        frames: Vec<String>,
        #[serde(default)]
        seen_in: Vec<Version>,
        #[serde(default)]
        safe_in: Vec<Version>,
        introduced_in: Option<Version>,
        fixed_in: Option<Version>,
        fix: Option<String>,
        /// What the crash leaves behind.
        aftermath: Option<String>,
    }
}

entry! {
    /// A value that comes back after every apply.
    #[schemars(rename = "Perpetual")]
    written WrittenPerpetual {
        trigger: Trigger,
        /// For `value`: the values that fire.
        #[serde(default)]
        values: Vec<Glob>,
        /// For `empty-block`: attributes that may be set.
        #[serde(default)]
        except: Vec<String>,
        /// For `respelled`: how the server writes the value.
        spelling: Option<Spelling>,
        /// The provider versions that are affected, as a Terraform constraint.
        #[serde(default)]
        #[schemars(skip_serializing)]
        versions: Constraint,
        /// Apply ends in an error, which makes the finding one.
        #[serde(default)]
        fails_apply: bool,
        /// For a trigger on a difference: only these stored values.
        #[serde(default)]
        #[schemars(skip_serializing)]
        stored: Sample,
        /// For a trigger on a difference: only these planned values.
        #[serde(default)]
        #[schemars(skip_serializing)]
        planned: Sample,
        /// For `differs` and `not-in-force`: only a stored value that relates to the planned one in this way.
        stored_is: Option<Relation>,
        /// For a trigger on a difference: sibling attributes that must be the same before and after.
        #[serde(default)]
        unchanged: Vec<String>,
        fixed_in: Option<Version>,
        fix: Option<String>,
    }
}
