use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::wording::{chain, clause, or_upgrade, short_name};
use super::{Claim, Rule, Subject, known_faults};
use crate::analysis::Resource;
use crate::analysis::causes::Root;
use crate::analysis::hazards::{Fault, Hits};
use crate::analysis::recurrence::Return;
use crate::catalog::entry::{Entry, Evidence, Perpetual, Trigger};
use crate::diff::Difference;
use crate::diff::describe::{is_brief, show};
use crate::diff::verdict::Verdict;
use crate::equivalence::respell;
use crate::model::Severity;
use crate::model::path::Path;
use crate::model::quoted;
use crate::plan::change::Action;

pub static RULE: Rule = Rule {
    id: "perpetual-diff",
    severity: Severity::Warning,
    summary: "The change came back after an apply, or is known to come back.",
    documentation: include_str!("perpetual_diff.md"),
    check,
};

pub(super) const UNSURE_OF_VERSION: &str =
    "not certain: only some versions are affected; give --lock-file or --provider-version";

/// Whether the next plan will have this same change, and so all that follows from it.
pub(super) fn recurs(resource: &Resource<'_>, hits: &Hits, returned: Option<&Return>) -> bool {
    let drives = |path: &Path| resource.action == Action::Update || resource.forces_replacement(path);
    let foreseen = hits
        .perpetual
        .iter()
        .any(|(path, entry)| drives(path) && certainty(resource, entry) == Some(Severity::Warning));
    match returned {
        Some(Return::Same(paths)) => paths.is_empty() || paths.iter().any(drives),
        Some(Return::Vanished | Return::Alternates(_)) => true,
        Some(Return::Secret(_)) | None => foreseen && resource.verdict == Verdict::Phantom,
    }
}

fn check(subject: &Subject<'_, '_>, findings: &mut Vec<Claim>) {
    let resource = subject.resource;
    findings.extend(unreported(subject).into_iter().filter_map(|(path, entry)| foreseen(resource, path, entry)));
    known_faults::check(subject, findings);
    for cause in &resource.causes {
        if let Root::Change(index) = cause.root
            && subject.recurring[index]
            && (cause.deferral.is_none() || subject.returned.is_none())
        {
            let other = &subject.analysis.resources[index].keyless;
            let message =
                format!("a value is unknown because of the change to {other}, which comes back on every plan");
            findings.push(
                RULE.finding(&cause.path, message, format!("fix {other}; this ends with it")).details(chain(cause)),
            );
        }
    }
}

/// What the catalog expects to come back, and no other finding covers.
fn unreported<'s>(subject: &Subject<'s, '_>) -> Vec<&'s (Path, Arc<Perpetual>)> {
    let Subject { resource, hits, .. } = *subject;
    if hits.perpetual.is_empty() {
        return Vec::new();
    }
    let is_certain =
        |fault: &&Fault| fault.history().severity(&resource.kind.provider.versions) == Some(Severity::Error);
    let crashing: FxHashSet<&Path> = hits.faults.iter().filter(is_certain).map(|fault| &fault.path).collect();
    let [respelled, driving] =
        [Difference::is_respelling, Difference::is_driving].map(|test| resource.differences_where(test));
    // A provider's copy of a value, such as `object` of `manifest`, may be all that differs.
    let below_top: FxHashSet<_> = resource
        .differences
        .iter()
        .filter(|found| found.is_driving())
        .filter_map(|found| found.path.get(1..))
        .collect();
    let unreported = hits.perpetual.iter().filter(|(path, entry)| {
        if entry.fails_apply {
            let is_copied = path.len() > 1 && below_top.contains(&path[1..]);
            return resource.action != Action::Update || driving.overlaps(path) || is_copied;
        }
        // Where the value is the whole of a phantom change, the finding about that change says it.
        let cosmetic = resource.verdict == Verdict::Phantom && respelled.overlaps(path);
        // In an update, a value that does not differ has settled, whatever the catalog expects.
        let settled = resource.action == Action::Update && !driving.overlaps(path);
        !(cosmetic || settled || crashing.contains(path) || resource.is_ignored(path))
    });
    unreported.collect()
}

/// A warning where every version that could be in use is affected, and a note where only some are.
pub(super) fn certainty(resource: &Resource<'_>, entry: &Perpetual) -> Option<Severity> {
    let possible = resource.kind.provider.versions.samples(entry.versions.bounds().chain(entry.fixed_in));
    let affected = possible
        .iter()
        .filter(|&&version| entry.versions.allows(version) && entry.fixed_in.is_none_or(|fixed| version < fixed));
    match affected.count() {
        0 => None,
        count if count == possible.len() && entry.evidence != Evidence::Weak => Some(Severity::Warning),
        _ => Some(Severity::Note),
    }
}

fn foreseen(resource: &Resource<'_>, path: &Path, entry: &Perpetual) -> Option<Claim> {
    let severity = match certainty(resource, entry)? {
        Severity::Warning if entry.fails_apply => Severity::Error,
        severity => severity,
    };
    let (name, value) = (short_name(resource, path), resource.after.at(path));
    let public = is_brief(value) && !resource.is_secret(path);
    let written = value.scalar().filter(|_| public);
    let stored = written.zip(entry.test.spelling()).and_then(|(text, spelling)| respell(spelling, text));
    let (subject, remedy) = match (entry.trigger(), &stored) {
        (Trigger::EmptyBlock | Trigger::LaterEmptyBlock, _) => {
            (format!("the empty `{name}` block"), "remove the block".to_owned())
        }
        (_, Some(stored)) => {
            (format!("`{name}` = {}", show(value)), format!("write {}, as the server stores it", quoted(stored)))
        }
        (Trigger::Unset, _) => (format!("leaving `{name}` out"), "write the value that the server fills in".to_owned()),
        _ if public => (format!("`{name}` = {}", show(value)), "write the value as the server stores it".to_owned()),
        _ => (format!("`{name}`"), "write the value as the server stores it".to_owned()),
    };
    let own_fix = entry.fix.as_deref().filter(|_| stored.is_none());
    let upgrade = or_upgrade(&resource.kind.provider, entry.fixed_in);
    let remedy = format!("{}{upgrade}", own_fix.map_or(remedy.as_str(), clause));
    let will = if severity == Severity::Note { "may" } else { "will" };
    let outcome = if entry.fails_apply { "make apply fail" } else { "show as a change after every apply" };
    let unsure = severity == Severity::Note && entry.evidence != Evidence::Weak;
    let details = [
        entry.note.as_deref().map(|note| format!("why: {}", clause(note))),
        entry.head().citation(),
        unsure.then(|| UNSURE_OF_VERSION.to_owned()),
    ];
    let finding = RULE.finding(path, format!("{subject} {will} {outcome}"), remedy);
    let edit = written.map(str::to_owned).zip(stored);
    Some(Claim { edit, ..finding.severity(severity).details(details.into_iter().flatten()) })
}
