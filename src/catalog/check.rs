//! From written entries to typed ones. Each kind and trigger takes the fields that it uses, and any that is left is unused.

use std::fmt;
use std::mem::take;
use std::sync::Arc;

use super::entry::{
    Basis, Crash, Entries, Entry, Equivalence, Kind, Notation, Owner, Perpetual, PerpetualTest, Samples, Spelling,
    Trigger, ValueTest,
};
use super::pattern::Glob;
use super::written::{KindName, WrittenCrash, WrittenEntries, WrittenEquivalence, WrittenPerpetual};

/// Whose entries are checked.
#[derive(Clone, Copy, PartialEq)]
pub enum Author {
    /// Stored files must keep opening, so a field that the kind or trigger does not use is passed over.
    User,
    Project,
}

#[derive(Debug, PartialEq)]
enum Flaw {
    Lacks(&'static str),
    Unused(&'static str),
}

#[derive(Debug)]
pub struct BadEntry {
    pub id: String,
    flaw: Flaw,
}

impl fmt::Display for BadEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.flaw {
            Flaw::Lacks(field) => write!(f, "the entry `{}` needs `{field}`", self.id),
            Flaw::Unused(field) => {
                write!(f, "the entry `{}` has `{field}`, which its kind or trigger does not use", self.id)
            }
        }
    }
}

impl std::error::Error for BadEntry {}

/// A typed entry with the fields that all entries have, and those that are given.
macro_rules! typed {
    ($name:ident from $written:ident { $($own:tt)* }) => {
        $name {
            id: $written.id,
            types: $written.types,
            paths: $written.paths,
            when: $written.when,
            provider: $written.provider,
            note: $written.note,
            evidence: $written.evidence,
            source: $written.source,
            $($own)*
        }
    };
}

impl WrittenEntries {
    pub fn check(self, author: Author) -> Result<Entries, BadEntry> {
        Ok(Entries {
            equivalence: each(self.equivalence, |entry| entry.check(author))?,
            crash: each(self.crash, |entry| entry.check(author))?,
            perpetual: each(self.perpetual, |entry| entry.check(author))?,
            owner: each(self.owner, check_owner)?,
            misleading_block: each(self.misleading_block, Ok)?,
            effect: each(self.effect, Ok)?,
            inherited: each(self.inherited, Ok)?,
        })
    }
}

fn each<W: Entry, T>(written: Vec<W>, check: impl Fn(W) -> Result<T, Flaw>) -> Result<Vec<Arc<T>>, BadEntry> {
    let checked = |entry: W| {
        let id = entry.head().id.to_owned();
        check(entry).map(Arc::new).map_err(|flaw| BadEntry { id, flaw })
    };
    written.into_iter().map(checked).collect()
}

fn needed<T: Default + PartialEq>(field: &mut T, name: &'static str) -> Result<T, Flaw> {
    Some(take(field)).filter(|value| *value != T::default()).ok_or(Flaw::Lacks(name))
}

/// `fields` says of each name whether it still has a value.
fn refuse_unused(author: Author, fields: &[(&'static str, bool)]) -> Result<(), Flaw> {
    match fields.iter().find(|(_, is_left)| *is_left) {
        Some((name, _)) if author == Author::Project => Err(Flaw::Unused(name)),
        _ => Ok(()),
    }
}

fn require_paths(paths: &[String], trigger: Trigger) -> Result<(), Flaw> {
    if paths.is_empty() && trigger != Trigger::ServerAnswer { Err(Flaw::Lacks("paths")) } else { Ok(()) }
}

impl WrittenEquivalence {
    fn check(mut self, author: Author) -> Result<Equivalence, Flaw> {
        if self.paths.is_empty() {
            return Err(Flaw::Lacks("paths"));
        }
        let kind = self.take_kind()?;
        if kind == Kind::Duration(Notation::Any) && author == Author::Project {
            return Err(Flaw::Lacks("notation"));
        }
        refuse_unused(
            author,
            &[
                ("value", self.value.is_given()),
                ("notation", self.notation.is_some()),
                ("values", !self.values.is_empty()),
                ("by", !self.by.is_empty()),
                ("of", self.of.is_some()),
                ("stored", self.stored.is_given()),
                ("planned", self.planned.is_given()),
                ("off", self.off.is_given()),
                ("numbers-by-value", self.numbers_by_value),
            ],
        )?;
        Ok(typed!(Equivalence from self { kind, fixed_in: self.fixed_in, unchanged: self.unchanged, fix: self.fix }))
    }

    fn take_kind(&mut self) -> Result<Kind, Flaw> {
        Ok(match self.kind {
            KindName::Json => Kind::Json { numbers_by_value: take(&mut self.numbers_by_value) },
            KindName::Yaml => Kind::Yaml,
            KindName::IamPolicy => Kind::IamPolicy,
            KindName::EventPattern => Kind::EventPattern,
            KindName::Hcl => Kind::Hcl,
            KindName::Case => Kind::Case,
            KindName::TrailingSpace => Kind::TrailingSpace,
            KindName::Number => Kind::Number,
            KindName::Integer => Kind::Integer,
            KindName::Quantity => Kind::Quantity,
            KindName::FileMode => Kind::FileMode,
            KindName::Base64 => Kind::Base64,
            KindName::Duration => Kind::Duration(self.notation.take().unwrap_or(Notation::Any)),
            KindName::Instant => Kind::Instant,
            KindName::LocalTime => Kind::LocalTime,
            KindName::TimeOfDay => Kind::TimeOfDay,
            KindName::IpProtocol => Kind::IpProtocol,
            KindName::Ip => Kind::Ip,
            KindName::DnsName => Kind::DnsName,
            KindName::OctalEscapes => Kind::OctalEscapes,
            KindName::Uuid => Kind::Uuid,
            KindName::AzureId => Kind::AzureId,
            KindName::AzureLocation => Kind::AzureLocation,
            KindName::GoogleLink => Kind::GoogleLink,
            KindName::ArnName => Kind::ArnName,
            KindName::Synonyms => Kind::Synonyms(needed(&mut self.values, "values")?),
            KindName::Empty => Kind::Empty,
            KindName::Default => Kind::Default(needed(&mut self.value, "value")?),
            KindName::EmptyBlock => Kind::EmptyBlock,
            KindName::ServerSet => Kind::ServerSet,
            KindName::FilledIn => Kind::FilledIn { stored: take(&mut self.stored) },
            KindName::Ignored => {
                Kind::Ignored(Samples { stored: take(&mut self.stored), planned: take(&mut self.planned) })
            }
            KindName::Off => Kind::Off(take(&mut self.off)),
            KindName::Unordered => Kind::Unordered { by: take(&mut self.by) },
            KindName::Ordered => Kind::Ordered,
            KindName::Split => Kind::Split { by: needed(&mut self.by, "by")? },
            KindName::Mirror => Kind::Mirror { of: self.of.take().ok_or(Flaw::Lacks("of"))? },
            KindName::AlreadyStored => Kind::AlreadyStored { of: self.of.take().ok_or(Flaw::Lacks("of"))? },
            KindName::StoredAs => Kind::StoredAs { of: self.of.take().ok_or(Flaw::Lacks("of"))? },
            KindName::DefaultFrom => Kind::DefaultFrom { of: self.of.take().ok_or(Flaw::Lacks("of"))? },
        })
    }
}

fn take_value_test(
    trigger: Trigger,
    values: &mut Vec<Glob>,
    except: &mut Vec<String>,
    spelling: &mut Option<Spelling>,
) -> Result<ValueTest, Flaw> {
    Ok(match trigger {
        Trigger::EmptyBlock => ValueTest::EmptyBlock { except: take(except) },
        Trigger::LaterEmptyBlock => ValueTest::LaterEmptyBlock { except: take(except) },
        Trigger::EmptyElement => ValueTest::EmptyElement,
        Trigger::NullElement => ValueTest::NullElement,
        Trigger::Set => ValueTest::Set,
        Trigger::Unset => ValueTest::Unset,
        Trigger::Removed => ValueTest::Removed,
        Trigger::Value => ValueTest::Value(needed(values, "values")?),
        Trigger::Respelled => ValueTest::Respelled(spelling.take().ok_or(Flaw::Lacks("spelling"))?),
        Trigger::ServerAnswer => ValueTest::ServerAnswer,
        Trigger::Differs | Trigger::FilledIn | Trigger::NotReadBack | Trigger::NotInForce => {
            return Err(Flaw::Lacks("[[perpetual]]"));
        }
    })
}

impl WrittenCrash {
    fn check(mut self, author: Author) -> Result<Crash, Flaw> {
        let test = take_value_test(self.trigger, &mut self.values, &mut self.except, &mut None)?;
        require_paths(&self.paths, self.trigger)?;
        refuse_unused(author, &[("values", !self.values.is_empty()), ("except", !self.except.is_empty())])?;
        Ok(typed!(Crash from self {
            test,
            phase: self.phase,
            action: self.action,
            frames: self.frames,
            seen_in: self.seen_in,
            safe_in: self.safe_in,
            introduced_in: self.introduced_in,
            fixed_in: self.fixed_in,
            fix: self.fix,
            aftermath: self.aftermath,
        }))
    }
}

impl WrittenPerpetual {
    fn check(mut self, author: Author) -> Result<Perpetual, Flaw> {
        require_paths(&self.paths, self.trigger)?;
        let mut samples = || Samples { stored: take(&mut self.stored), planned: take(&mut self.planned) };
        let test = match self.trigger {
            Trigger::Differs => PerpetualTest::Differs(samples()),
            Trigger::FilledIn => PerpetualTest::FilledIn(samples()),
            Trigger::NotReadBack => PerpetualTest::NotReadBack(samples()),
            Trigger::NotInForce => PerpetualTest::NotInForce(samples()),
            other => {
                PerpetualTest::Value(take_value_test(other, &mut self.values, &mut self.except, &mut self.spelling)?)
            }
        };
        let has_two_values = matches!(self.trigger, Trigger::Differs | Trigger::NotInForce);
        let stored_is = self.stored_is.take_if(|_| has_two_values);
        let unchanged = if test.samples().is_some() { take(&mut self.unchanged) } else { Vec::new() };
        refuse_unused(
            author,
            &[
                ("values", !self.values.is_empty()),
                ("except", !self.except.is_empty()),
                ("spelling", self.spelling.is_some()),
                ("stored", self.stored.is_given()),
                ("planned", self.planned.is_given()),
                ("stored-is", self.stored_is.is_some()),
                ("unchanged", !self.unchanged.is_empty()),
            ],
        )?;
        Ok(typed!(Perpetual from self {
            test,
            stored_is,
            unchanged,
            versions: self.versions,
            fails_apply: self.fails_apply,
            basis: Basis::Written,
            fixed_in: self.fixed_in,
            fix: self.fix,
        }))
    }
}

fn check_owner(entry: Owner) -> Result<Owner, Flaw> {
    if !entry.others.is_empty() && entry.link.is_empty() { Err(Flaw::Lacks("link")) } else { Ok(entry) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flaw(table: &str, fields: &str, author: Author) -> Option<Flaw> {
        let text = format!("[[{table}]]\nid = 'x'\ntypes = ['t']\npaths = ['p']\n{fields}");
        toml::from_str::<WrittenEntries>(&text).unwrap().check(author).err().map(|bad| bad.flaw)
    }

    #[test]
    fn an_unused_field_is_refused_in_the_catalog_and_passed_over_in_a_users_file() {
        for (table, fields, unused) in [
            ("equivalence", "kind = 'case'\nby = ['name']", "by"),
            ("equivalence", "kind = 'yaml'\nnumbers-by-value = true", "numbers-by-value"),
            ("equivalence", "kind = 'filled-in'\nplanned = 1", "planned"),
            ("equivalence", "kind = 'empty'\nvalue = false", "value"),
            ("crash", "trigger = 'set'\nvalues = ['a']", "values"),
            ("perpetual", "trigger = 'differs'\nspelling = 'ip'", "spelling"),
            ("perpetual", "trigger = 'unset'\nstored = 'a'", "stored"),
            ("perpetual", "trigger = 'filled-in'\nstored-is = 'larger'", "stored-is"),
            ("perpetual", "trigger = 'set'\nunchanged = ['a']", "unchanged"),
        ] {
            assert_eq!(flaw(table, fields, Author::Project), Some(Flaw::Unused(unused)), "{fields}");
            assert_eq!(flaw(table, fields, Author::User), None, "{fields}");
        }
    }

    #[test]
    fn only_a_user_may_leave_out_the_notation() {
        assert_eq!(flaw("equivalence", "kind = 'duration'", Author::Project), Some(Flaw::Lacks("notation")));
        assert_eq!(flaw("equivalence", "kind = 'duration'", Author::User), None);
    }

    #[test]
    fn a_missing_field_is_refused_everywhere() {
        for (table, fields, missing) in [
            ("equivalence", "kind = 'default'", "value"),
            ("equivalence", "kind = 'synonyms'", "values"),
            ("equivalence", "kind = 'split'", "by"),
            ("equivalence", "kind = 'mirror'", "of"),
            ("crash", "trigger = 'value'", "values"),
            ("crash", "trigger = 'differs'", "[[perpetual]]"),
            ("perpetual", "trigger = 'respelled'", "spelling"),
            ("owner", "others = ['u']", "link"),
        ] {
            for author in [Author::Project, Author::User] {
                assert_eq!(flaw(table, fields, author), Some(Flaw::Lacks(missing)), "{fields}");
            }
        }
    }
}
