//! What a finding says of a known fault.

use super::Group;
use crate::analysis::Resource;
use crate::catalog::entry::{Basis, Entry, Evidence, Perpetual, Trigger};
use crate::catalog::fixes::Symptom;
use crate::catalog::path_index::steps_of;
use crate::model::path::Path;
use crate::model::{Severity, counted};
use crate::rules::Claim;
use crate::rules::noise_wording::for_each;
use crate::rules::perpetual_diff::{RULE, UNSURE_OF_VERSION, certainty};
use crate::rules::wording::{
    clause, last_resort, last_resort_for, not_in_force_fix, or_upgrade, short_name, write_stored,
};

/// A finding describes this many members of a list, and counts the others.
const MOST_DESCRIBED: usize = 5;

pub(super) fn of(resource: &Resource<'_>, group: &Group<'_>) -> Claim {
    let &Group { entry, severity, is_proved, ref differences } = group;
    let path = &differences[0].path;
    let cause = cause(
        entry,
        &short_name(resource, reordered_list(entry, path).as_ref().unwrap_or(path)),
        &resource.kind.provider.label(),
    );
    let is_inferred = matches!(entry.basis, Basis::Fix(_));
    let will = match severity {
        Severity::Note => "may",
        _ if is_inferred => "will probably",
        _ => "will",
    };
    let outcome = match differences.iter().any(|found| resource.forces_replacement(&found.path)) {
        true => "replace the object on every apply",
        false => "show as a change after every apply",
    };
    let unless =
        if entry.trigger() == Trigger::Differs && !is_inferred { "; unless this is your edit," } else { ", so" };
    let is_unsure = entry.evidence != Evidence::Weak && certainty(resource, entry) == Some(Severity::Note);
    let described = differences.iter().take(MOST_DESCRIBED).map(|found| found.describe(resource.secrets));
    let others = differences.len().saturating_sub(MOST_DESCRIBED);
    let details = [
        (others > 0)
            .then(|| format!("also: {}", counted(others, if is_inferred { "other value" } else { "other member" }))),
        entry.note.as_deref().map(|note| format!("why: {}", clause(note))),
        entry.fixed_in.and_then(|fixed| match entry.basis {
            Basis::Changelog => {
                Some(format!("why: the changelog of {fixed} names a lasting difference here, but not when it began"))
            }
            Basis::Fix(symptom) => Some(format!("why: {fixed} has a fix here for {}", symptom.in_words())),
            Basis::Written => None,
        }),
        entry.head().citation(),
        is_unsure.then(|| UNSURE_OF_VERSION.to_owned()),
    ];
    let claim = RULE
        .finding(path, format!("{cause}{unless} it {will} {outcome}"), fix(resource, group))
        .severity(if is_proved { Severity::Note } else { severity })
        .details(described.chain(details.into_iter().flatten()));
    let other_members = differences[1..].iter().map(|found| found.path.clone()).collect();
    Claim { other_members, is_inferred, ..claim }
}

/// Every field of a moved member differs, so what is said of order is said of the list that the row names.
fn reordered_list(entry: &Perpetual, path: &Path) -> Option<Path> {
    let named = entry.paths.first().filter(|_| entry.basis == Basis::Fix(Symptom::Order))?;
    let mut names = path.iter().enumerate().filter(|(_, step)| step.name().is_some());
    names.nth(steps_of(named).len() - 1).map(|(end, _)| Path::of(&path[..=end]))
}

fn cause(entry: &Perpetual, name: &str, provider: &str) -> String {
    match (entry.basis, entry.trigger()) {
        (Basis::Fix(Symptom::FilledIn), _) | (_, Trigger::FilledIn) => {
            format!("the server fills in `{name}`, which the configuration leaves out")
        }
        (Basis::Fix(Symptom::NotReadBack), _) | (_, Trigger::NotReadBack) => format!("`{name}` is never read back"),
        (Basis::Fix(Symptom::NotApplied), _) | (_, Trigger::NotInForce) => {
            format!("`{name}` is not in force: applying does not set it")
        }
        (Basis::Fix(Symptom::NotRemoved), _) => format!("applying does not remove `{name}` or turn it off"),
        (Basis::Fix(Symptom::Off), _) => format!("{provider} tells an empty or disabled `{name}` from none"),
        (Basis::Fix(Symptom::Order), _) => {
            format!("{provider} compares the order of `{name}`, which the server does not keep")
        }
        (Basis::Fix(Symptom::Respelled), _) => format!("the server spells `{name}` in another way"),
        _ => format!("`{name}` has a known fault in {provider}"),
    }
}

fn fix(resource: &Resource<'_>, Group { entry, differences, .. }: &Group<'_>) -> String {
    let difference = differences[0];
    let upgrade = or_upgrade(&resource.kind.provider, entry.fixed_in);
    let hide = || match (reordered_list(entry, &difference.path), &differences[..]) {
        (Some(list), _) => last_resort(resource, &list),
        (None, [only]) => last_resort(resource, &only.path),
        _ => last_resort_for(resource, differences.iter().map(|found| &found.path)),
    };
    let only_upgrade = upgrade.strip_prefix(", or ");
    let follow_server =
        || format!("{}{upgrade}. {}", for_each(differences, |found| write_stored(resource, found)), hide());
    match (entry.basis, only_upgrade) {
        (Basis::Fix(Symptom::FilledIn | Symptom::Respelled), _) => return follow_server(),
        // To hide the difference would drop what the user asked for.
        (Basis::Fix(Symptom::NotRemoved | Symptom::NotApplied), Some(upgrade)) => return upgrade.to_owned(),
        _ => {}
    }
    match (&entry.fix, entry.trigger(), only_upgrade) {
        (Some(fix), ..) => format!("{}{upgrade}", clause(fix)),
        (None, Trigger::FilledIn, _) => follow_server(),
        // `ignore_changes` has no effect on what only the provider sets.
        (None, _, Some(upgrade)) if difference.is_computed() => upgrade.to_owned(),
        (None, _, None) if difference.is_computed() => "no release is known to end it; see the source".to_owned(),
        (None, _, Some(upgrade)) => format!("{upgrade}. {}", hide()),
        (None, Trigger::NotInForce, None) => for_each(differences, |found| not_in_force_fix(resource, found)),
        (None, Trigger::NotReadBack, None) => format!("apply once, so that the value is sent. {}", hide()),
        (None, _, None) => format!("no release is known to end it. {}", hide()),
    }
}
