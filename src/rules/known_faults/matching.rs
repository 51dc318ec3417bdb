//! Where a change's differences are those that the catalog knows to come back.

use super::symptom::{Sighting, Symptoms};
use crate::analysis::Resource;
use crate::analysis::changes::walk::walk;
use crate::catalog::entry::{Basis, Perpetual, Trigger};
use crate::catalog::fixes::Symptom;
use crate::catalog::sample::is_blank;
use crate::diff::Difference;
use crate::diff::verdict::Verdict;
use crate::equivalence::relation;
use crate::model::path::Path;
use crate::model::value::Value;
use crate::plan::change::Action;

pub struct KnownFault<'r> {
    pub entry: &'r Perpetual,
    pub difference: &'r Difference,
}

/// In the order of the differences, whatever the provider's version.
pub fn find<'r>(resource: &'r Resource<'_>) -> Vec<KnownFault<'r>> {
    if resource.kind.facts.known_faults.is_empty() {
        return Vec::new();
    }
    let any = |test: fn(&Difference) -> bool| resource.differences.iter().any(test);
    let is_undriven = resource.action == Action::Update && !any(Difference::is_driving);
    let mut search = Search { resource, symptoms: Symptoms::of(resource) };
    let mut found = Vec::new();
    for difference in &resource.differences {
        // Any edit, and any replacement, drags along computed values and the SDK's zero values.
        let is_the_change = is_undriven && (difference.is_computed() || resource.verdict == Verdict::Phantom);
        if difference.is_driving() || is_the_change || resource.forces_replacement(&difference.path) {
            found.extend(search.entries_for(difference).into_iter().map(|entry| KnownFault { entry, difference }));
        }
    }
    found
}

struct Search<'r, 'a> {
    resource: &'r Resource<'a>,
    symptoms: Symptoms<'r, 'a>,
}

impl<'r> Search<'r, '_> {
    fn entries_for(&mut self, difference: &Difference) -> Vec<&'r Perpetual> {
        let path = Path([&difference.path[..], &difference.inside[..]].concat());
        let (before, after) = match difference.is_computed() {
            true => (self.resource.before.at(&path), self.resource.after.at(&path)),
            false => (&difference.before, &difference.after),
        };
        let sighting = Sighting { path: &path, before, after, is_secret: difference.secret };
        let mut entries = self.firing(sighting);
        if difference.is_real() && (before.is_empty() || after.is_empty()) {
            match is_blank(before) && is_blank(after) {
                true => entries.extend(self.firing_on_a_switch(sighting)),
                false => entries.extend(self.firing_on_all_inside(sighting)),
            }
        }
        entries
    }

    /// A whole block that comes or goes is the fault's doing only if all that is set in it is.
    fn firing_on_all_inside(&mut self, sighting: Sighting<'_>) -> Vec<&'r Perpetual> {
        let Sighting { path, before, after, is_secret } = sighting;
        let block = if before.is_empty() { after } else { before };
        let mut common: Option<Vec<&'r Perpetual>> = None;
        walk(block, self.resource.kind.root().at(path), &mut |visit| {
            if visit.value.children().next().is_some() || is_blank(visit.value) {
                return;
            }
            let leaf = [path, &Path::of(visit.path)[..]].concat();
            let (before, after) = (before.at(visit.path), after.at(visit.path));
            let here = self.firing(Sighting { path: &leaf, before, after, is_secret });
            match &mut common {
                Some(common) => common.retain(|entry| here.iter().any(|other| is_one_fault(entry, other))),
                None => common = Some(here),
            }
        });
        common.unwrap_or_default()
    }

    /// A fix may name `enabled`, where the plan shows the whole disabled block coming or going.
    fn firing_on_a_switch(&mut self, sighting: Sighting<'_>) -> Vec<&'r Perpetual> {
        let Sighting { path, before, after, is_secret } = sighting;
        let block = if before.is_empty() { after } else { before };
        let mut entries = Vec::new();
        walk(block, self.resource.kind.root().at(path), &mut |visit| {
            if *visit.value == Value::Bool(false) {
                let leaf = [path, &Path::of(visit.path)[..]].concat();
                let (before, after) = (before.at(visit.path), after.at(visit.path));
                entries.extend(self.firing(Sighting { path: &leaf, before, after, is_secret }));
            }
        });
        entries.retain(|entry| matches!(entry.basis, Basis::Changelog | Basis::Fix(Symptom::Off)));
        entries
    }

    /// The entries at or around the path that describe this pair of values.
    fn firing(&mut self, sighting: Sighting<'_>) -> Vec<&'r Perpetual> {
        let (resource, path) = (self.resource, sighting.path);
        let mut entries = Vec::new();
        for (holder, _) in path.iter().enumerate().filter(|(_, step)| step.name().is_some()) {
            let named = &path[..=holder];
            let fires = |entry: &&Perpetual| match entry.basis {
                Basis::Fix(symptom) => self.symptoms.shows(symptom, named, sighting),
                Basis::Changelog | Basis::Written => describes(entry, resource, holder, sighting),
            };
            entries.extend(resource.kind.facts.known_faults.at(named).map(AsRef::as_ref).filter(fires));
        }
        entries
    }
}

/// One fix has a row for each field that it mended.
fn is_one_fault(one: &Perpetual, other: &Perpetual) -> bool {
    let are_rows = matches!(one.basis, Basis::Fix(_)) && one.basis == other.basis;
    std::ptr::eq(one, other) || (are_rows && one.fixed_in == other.fixed_in)
}

/// `holder` is the number of steps to the block that holds what the entry names.
fn describes(entry: &Perpetual, resource: &Resource<'_>, holder: usize, sighting: Sighting<'_>) -> bool {
    let Sighting { path, before, after, .. } = sighting;
    let has_shape = match entry.trigger() {
        Trigger::FilledIn => !before.is_empty() && after.is_empty(),
        Trigger::NotReadBack => is_blank(before) && !after.is_empty() && !after.is_unknown(),
        Trigger::NotInForce => !after.is_empty() && !after.is_unknown(),
        _ => true,
    };
    let (stored, planned) = (resource.before.at(&path[..holder]), resource.after.at(&path[..holder]));
    // A block that is removed has its siblings only in what is stored.
    let parent = if *planned == Value::Absent { stored } else { planned };
    let is_unchanged = |name: &String| {
        let (old, new) = (stored.get(name), planned.get(name));
        old == new || (old.is_empty() && new.is_empty())
    };
    has_shape
        && entry.test.samples().is_some_and(|samples| samples.accept(before, after))
        && entry.stored_is.is_none_or(|wanted| relation::holds(wanted, before, after))
        && entry.unchanged.iter().all(is_unchanged)
        && entry.when.hold(&resource.after, parent)
}
