//! The part of `perpetual-diff` that knows a difference by its path. It never changes a verdict.

mod finding;
mod matching;
mod symptom;

use rustc_hash::FxHashMap;

use self::matching::KnownFault;
use super::perpetual_diff::certainty;
use super::{Claim, Subject};
use crate::analysis::Resource;
use crate::analysis::recurrence::Return;
use crate::catalog::entry::{Basis, Entry, Perpetual, Trigger};
use crate::catalog::fixes::Symptom;
use crate::catalog::sample::is_blank;
use crate::diff::Difference;
use crate::diff::noise::{Shape, shape};
use crate::model::Severity;
use crate::model::path::{ByPath, Path};
use crate::model::version::{Constraint, Version};
use crate::plan::change::Action;

/// A changelog does not say when a fault began, so it is only taken to be this many minor releases old.
const CHANGELOG_REACH: u32 = 12;

/// The differences that one finding speaks for.
struct Group<'r> {
    entry: &'r Perpetual,
    severity: Severity,
    /// It was seen to come back, and so has its own warning, to which this adds the cause.
    is_proved: bool,
    differences: Vec<&'r Difference>,
}

#[derive(PartialEq, Eq, Hash)]
enum GroupKey<'r> {
    /// One fix has a row for each field that it mended, and one upgrade ends them all.
    Fix(Symptom, Option<&'r str>, Option<Version>, Severity),
    /// The advice names no path, so one finding serves for all of the entry's.
    Entry(*const Perpetual),
    /// One path, through any members of a list.
    Path(*const Perpetual, String, Severity),
}

impl<'r> GroupKey<'r> {
    fn of(KnownFault { entry, difference }: &KnownFault<'r>, severity: Severity) -> Self {
        match (entry.basis, entry.trigger()) {
            (Basis::Fix(symptom), _) if symptom != Symptom::Order => {
                Self::Fix(symptom, entry.source.as_deref(), entry.fixed_in, severity)
            }
            (_, Trigger::Differs) => Self::Entry(*entry),
            _ => Self::Path(*entry, difference.path.dotted(), severity),
        }
    }
}

/// Whether something better than the catalog says why `path` differs.
fn is_accounted_for(subject: &Subject<'_, '_>, path: &Path) -> bool {
    subject.resource.is_ignored(path) || subject.is_edited_at(path)
}

pub(super) fn check(subject: &Subject<'_, '_>, findings: &mut Vec<Claim>) {
    let resource = subject.resource;
    let faults = matching::find(resource);
    let proved: ByPath<&Path> = match subject.returned {
        Some(Return::Same(paths)) if !faults.is_empty() => paths.iter().collect(),
        _ => ByPath::default(),
    };
    let loud = findings.iter().enumerate().filter(|(_, claim)| !faults.is_empty() && claim.severity > Severity::Note);
    let warned: FxHashMap<Path, usize> = loud.map(|(place, claim)| (claim.path.clone(), place)).collect();
    let (mut groups, mut places) = (Vec::new(), FxHashMap::default());
    for faults in faults.chunk_by(|one, other| std::ptr::eq(one.difference, other.difference)) {
        let difference = faults[0].difference;
        let is_proved = proved.overlaps(&difference.path);
        if !is_proved && is_accounted_for(subject, &difference.path) {
            continue;
        }
        let adds_something = |fault: &&KnownFault<'_>| {
            let named = difference.entries().iter().filter_map(|entry| entry.fixed_in).max();
            !difference.is_respelling() || fault.entry.fixed_in > named
        };
        let rated = faults.iter().filter(adds_something).filter_map(|fault| Some((fault, severity(resource, fault)?)));
        // Of several fixes at one path, only the newest is sure to end the difference.
        let best = rated.max_by_key(|(KnownFault { entry, .. }, severity)| {
            (entry.basis != Basis::Changelog, *severity, entry.basis == Basis::Written, entry.fixed_in)
        });
        let Some((fault, severity)) = best else { continue };
        let proof =
            warned.get(&difference.path).filter(|_| difference.is_respelling() && fault.entry.basis != Basis::Written);
        if let (Some(&proof), Some(fixed)) = (proof, fault.entry.fixed_in) {
            add_release(&mut findings[proof], resource, fault, fixed);
            continue;
        }
        let key = GroupKey::of(fault, severity);
        let takes_any_path = matches!(key, GroupKey::Fix(..));
        let place = *places.entry(key).or_insert_with(|| {
            groups.push(Group { entry: fault.entry, severity, is_proved, differences: Vec::new() });
            groups.len() - 1
        });
        let members = &mut groups[place].differences;
        if takes_any_path || members.first().is_none_or(|first| first.path.dotted() == difference.path.dotted()) {
            members.push(difference);
        }
    }
    findings.extend(groups.iter().map(|group| finding::of(resource, group)));
}

/// Where a finding has proved the two values equal, a fix only adds a release to try.
fn add_release(proof: &mut Claim, resource: &Resource<'_>, fault: &KnownFault<'_>, fixed: Version) {
    let provider = resource.kind.provider.short_source();
    proof.fix = format!("{}. Upgrading {provider} to {fixed} or later may end it too", proof.fix);
    proof.details.push(format!("{fixed} fixes a lasting difference here"));
    proof.details.extend(fault.entry.head().citation());
}

fn severity(resource: &Resource<'_>, fault: &KnownFault<'_>) -> Option<Severity> {
    let mut severity = certainty(resource, fault.entry)?;
    // Many faults are in the update alone, and an object that is made anew for another reason is rid of them.
    if resource.action == Action::Replace && !resource.forces_replacement(&fault.difference.path) {
        severity = Severity::Note;
    }
    let is_doubtful = |fixed| {
        let is_likely = is_shortly_before(&resource.kind.provider.versions, fixed) && !looks_edited(fault.difference);
        !is_likely && !looks_alike(fault.difference)
    };
    match fault.entry.basis {
        Basis::Changelog if fault.entry.fixed_in.is_some_and(is_doubtful) => Some(Severity::Note),
        // Any edit looks like these, so they are not worth a note on the chance of an old release.
        Basis::Fix(Symptom::NotReadBack | Symptom::NotRemoved | Symptom::NotApplied) => {
            (severity > Severity::Note && fault.difference.is_real()).then_some(severity)
        }
        _ => Some(severity),
    }
}

fn is_shortly_before(versions: &Constraint, fixed: Version) -> bool {
    let oldest = Version([fixed.major(), fixed.0[1].saturating_sub(CHANGELOG_REACH), 0]);
    versions.samples([oldest]).iter().all(|&version| version >= oldest)
}

/// The two values say nearly the same, as they seldom do after an edit.
fn looks_alike(difference: &Difference) -> bool {
    let is_likeness = |shape| !matches!(shape, Shape::Removed | Shape::NotKept);
    difference.is_real() && !difference.secret && shape(difference).is_some_and(is_likeness)
}

/// One value gives way to another, or to one that is not known yet, or a list gains a member.
fn looks_edited(difference: &Difference) -> bool {
    let Difference { before, after, .. } = difference;
    let only_case = before.as_str().zip(after.as_str()).is_some_and(|(old, new)| old.eq_ignore_ascii_case(new));
    let gains_member = difference.path.is_member() && before.is_missing() && after.scalar().is_some();
    let is_replaced = !is_blank(before) && !after.is_empty() && !only_case;
    difference.is_unknown() || (difference.is_real() && (is_replaced || gains_member))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changelog_reaches_back_a_few_minor_releases_of_its_own_major() {
        let reaches = |versions: &str| is_shortly_before(&versions.parse().unwrap(), Version([6, 20, 0]));
        assert!(reaches("6.19.1") && reaches("6.8.0") && reaches("~> 6.10.0"));
        assert!(!reaches("6.7.9") && !reaches("5.19.0") && !reaches("< 6.20") && !reaches(""));
    }
}
