//! The catalog's entries, once [`super::check`] has checked them. `docs/catalog.md` is their manual.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::fix_row::Symptom;
pub use super::kind::{Kind, Notation};
use super::measured::Row;
pub use super::measured::{Operation, Phase, Trigger};
use super::pattern::Glob;
use super::source::Source;
pub use super::trigger::{PerpetualTest, Relation, Samples, Spelling, ValueTest};
use crate::model::version::{Constraint, Version};

/// Declares an entry: the fields that all have, then its own. One that is `written` is read from TOML.
/// serde's `flatten` would lose unknown-key errors and their lines.
macro_rules! entry {
    ($(#[$about:meta])* written $name:ident { $($(#[$meta:meta])* $field:ident: $type:ty,)* }) => {
        #[derive(Clone, Debug, Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields, rename_all = "kebab-case")]
        $(#[$about])*
        pub struct $name {
            /// A unique name, for `tfphantom explain`.
            pub id: String,
            /// Resource types; `*` is any text and `{a,b}` either.
            pub types: Vec<Glob>,
            /// Dotted paths without list indexes; `**` is any number of steps.
            #[serde(default)]
            pub paths: Vec<String>,
            /// Paths, and the values that they must have.
            #[serde(default)]
            pub when: Conditions,
            /// The provider's name or `NAMESPACE/NAME`, where `types` does not settle it.
            pub provider: Option<String>,
            /// One sentence for findings: why this is so.
            pub note: Option<String>,
            #[serde(default)]
            pub evidence: Evidence,
            /// Where the evidence is.
            pub source: Option<String>,
            $($(#[$meta])* pub $field: $type,)*
        }

        entry!(head of $name);
    };
    ($(#[$about:meta])* checked $name:ident { $($(#[$meta:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$about])*
        #[derive(Clone, Debug, Default)]
        pub struct $name {
            pub id: String,
            pub types: Vec<Glob>,
            pub paths: Vec<String>,
            pub when: Conditions,
            pub provider: Option<String>,
            pub note: Option<String>,
            pub evidence: Evidence,
            pub source: Option<String>,
            $($(#[$meta])* pub $field: $type,)*
        }

        entry!(head of $name);
    };
    (head of $name:ident) => {
        impl Entry for $name {
            fn head(&self) -> Head<'_> {
                Head {
                    id: &self.id,
                    types: &self.types,
                    paths: &self.paths,
                    provider: self.provider.as_deref(),
                    evidence: self.evidence,
                    source: self.source.as_deref(),
                }
            }
        }
    };
}
pub(super) use entry;

pub trait Entry {
    fn head(&self) -> Head<'_>;
}

pub struct Head<'a> {
    pub id: &'a str,
    pub types: &'a [Glob],
    pub paths: &'a [String],
    pub provider: Option<&'a str>,
    pub evidence: Evidence,
    pub source: Option<&'a str>,
}

impl Head<'_> {
    /// `provider` is a source address, or a tail of one.
    pub fn covers(&self, provider: &str, resource_type: &str) -> bool {
        self.provider.is_none_or(|named| Source::parse(named).covers(Source::parse(provider)))
            && self.types.iter().any(|glob| glob.matches(resource_type))
    }

    /// `reported: https://…`.
    pub fn citation(&self) -> Option<String> {
        let evidence = match self.evidence {
            Evidence::Measured => "measured",
            Evidence::Reported => "reported",
            Evidence::Documented => "documented",
            Evidence::Weak => "weak evidence",
        };
        self.source.map(|source| format!("{evidence}: {source}"))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    Measured,
    Reported,
    #[default]
    Documented,
    Weak,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Conditions(pub(super) BTreeMap<String, Accepted>);

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields, expecting = "a string, a list of strings, or a table with `any-key` or `not`")]
pub(super) enum Accepted {
    One(Glob),
    Any(Vec<Glob>),
    /// A map with a key that is accepted. The last pattern that matches decides, and one that starts with `!` refuses.
    Keys {
        #[serde(rename = "any-key")]
        any_key: Vec<String>,
    },
    /// Any other value, and one that is not known yet.
    Not {
        not: Box<Accepted>,
    },
}

entry! {
    /// Two spellings that mean the same at a path.
    checked Equivalence {
        kind: Kind,
        /// The provider release that stops showing the difference.
        fixed_in: Option<Version>,
        /// Sibling attributes that must be the same before and after.
        unchanged: Vec<String>,
        /// What to do, where writing the stored value is not it.
        fix: Option<String>,
    }
}

entry! {
    /// A value that crashes the provider.
    checked Crash {
        test: ValueTest,
        phase: Phase,
        /// Where only one of them crashes.
        action: Option<Operation>,
        /// The provider's functions at the top of the trace.
        frames: Vec<String>,
        seen_in: Vec<Version>,
        safe_in: Vec<Version>,
        introduced_in: Option<Version>,
        fixed_in: Option<Version>,
        fix: Option<String>,
        /// What the crash leaves behind.
        aftermath: Option<String>,
    }
}

impl Crash {
    pub fn trigger(&self) -> Trigger {
        self.test.trigger()
    }

    /// `None` where the row's trigger is not one that the sweep measures.
    pub fn measured(row: Row<'_>) -> Option<Self> {
        let test = match row.trigger {
            Trigger::EmptyBlock => ValueTest::EmptyBlock { except: Vec::new() },
            Trigger::LaterEmptyBlock => ValueTest::LaterEmptyBlock { except: Vec::new() },
            Trigger::EmptyElement => ValueTest::EmptyElement,
            Trigger::NullElement => ValueTest::NullElement,
            _ => return None,
        };
        Some(Self::of_row(row, test))
    }

    /// A row of `catalog/measured/reads/`, whose path names the answer.
    pub fn measured_read(row: Row<'_>) -> Self {
        let answer = match row.path {
            "empty-body" => "an empty body",
            "not-found" => "\"not found\"",
            other => other,
        };
        let note = Some(format!("a read that a test server answers with {answer}"));
        Self { note, paths: Vec::new(), action: None, ..Self::of_row(row, ValueTest::ServerAnswer) }
    }

    fn of_row(row: Row<'_>, test: ValueTest) -> Self {
        Self {
            id: format!("{}.{}", row.resource_type, row.path),
            types: vec![Glob(row.resource_type.to_owned())],
            paths: vec![row.path.to_owned()],
            evidence: Evidence::Measured,
            test,
            // What crashes a create also crashes an update that brings it in.
            action: Some(row.action).filter(|action| *action == Operation::Update),
            phase: row.phase,
            frames: row.frames.into_iter().map(str::to_owned).collect(),
            seen_in: row.crashing,
            safe_in: row.safe,
            ..Self::default()
        }
    }
}

entry! {
    /// A value that comes back after every apply.
    checked Perpetual {
        test: PerpetualTest,
        stored_is: Option<Relation>,
        /// Sibling attributes that must be the same before and after.
        unchanged: Vec<String>,
        /// The provider versions that are affected.
        versions: Constraint,
        /// Apply ends in an error, which makes the finding one.
        fails_apply: bool,
        basis: Basis,
        fixed_in: Option<Version>,
        fix: Option<String>,
    }
}

/// What is known of a fault, from the least exact to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    /// A row of `catalog/fixes/` that gives only the path.
    Changelog,
    /// A row that also says how the fault shows.
    Fix(Symptom),
    #[default]
    Written,
}

impl Perpetual {
    pub fn trigger(&self) -> Trigger {
        self.test.trigger()
    }
}

entry! {
    /// A field that another resource or a controller writes too.
    written Owner {
        #[serde(default)]
        others: Vec<Glob>,
        /// The other resource's paths, and the paths here that they must equal.
        #[serde(default)]
        link: BTreeMap<String, String>,
        #[serde(default)]
        other_when: Conditions,
        /// Arguments of the provider block that can end the fight, such as `ignore_tags`.
        #[serde(default)]
        unless_provider_sets: Vec<String>,
        /// What writes the field outside Terraform.
        controller: Option<String>,
        fix: Option<String>,
    }
}

entry! {
    /// An unknown block that is worth a warning.
    written MisleadingBlock {
        fixed_in: Option<Version>,
    }
}

entry! {
    /// What applying even a phantom difference does.
    written Effect {
        /// Paths and values, any of which rules the effect out.
        #[serde(default)]
        unless: Conditions,
        /// Applying sends content that the plan does not show, such as a local file as it is then.
        #[serde(default)]
        ships_content: bool,
    }
}

entry! {
    /// An attribute that takes values from the provider block.
    written Inherited {
        from: String,
        /// Arguments of the provider block that can hide a value, such as `ignore_tags`.
        #[serde(default)]
        unless_provider_sets: Vec<String>,
    }
}

/// Each entry is shared by all the resource types that it covers, and by the results that cite it.
#[derive(Debug, Default)]
pub struct Entries {
    pub equivalence: Vec<Arc<Equivalence>>,
    pub crash: Vec<Arc<Crash>>,
    pub perpetual: Vec<Arc<Perpetual>>,
    pub owner: Vec<Arc<Owner>>,
    pub misleading_block: Vec<Arc<MisleadingBlock>>,
    pub effect: Vec<Arc<Effect>>,
    pub inherited: Vec<Arc<Inherited>>,
}

impl Entries {
    pub fn heads(&self) -> impl Iterator<Item = Head<'_>> {
        fn of<E: Entry>(entries: &[Arc<E>]) -> impl Iterator<Item = Head<'_>> {
            entries.iter().map(|entry| entry.head())
        }
        of(&self.equivalence)
            .chain(of(&self.crash))
            .chain(of(&self.perpetual))
            .chain(of(&self.owner))
            .chain(of(&self.misleading_block))
            .chain(of(&self.effect))
            .chain(of(&self.inherited))
    }
}
