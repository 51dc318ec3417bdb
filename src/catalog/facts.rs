//! The entries for one resource type, arranged for the stages that read them.

use std::sync::Arc;

use super::entry::{
    Basis, Crash, Effect, Entries, Entry, Equivalence, Inherited, MisleadingBlock, Owner, Perpetual, PerpetualTest,
    Trigger,
};
use super::fixes::Fix;
use super::path_index::PathIndex;
use super::pattern::expand_choices;
use crate::model::path::Path;

#[derive(Default)]
pub struct Facts {
    pub equivalences: PathIndex<Equivalence>,
    /// The crashes that a planned value sets off.
    pub crashes: PathIndex<Crash>,
    /// The perpetual diffs that a planned value sets off.
    pub perpetual_values: PathIndex<Perpetual>,
    /// The last names of the paths at which either fires when the value is left out.
    pub missed: Vec<String>,
    /// The perpetual diffs that a difference sets off, not a planned value.
    pub known_faults: PathIndex<Perpetual>,
    pub misleading_blocks: PathIndex<MisleadingBlock>,
    pub effects: PathIndex<Effect>,
    /// Crashes that depend on the server's answer, not on any path.
    pub server_crashes: Vec<Arc<Crash>>,
    pub owners: Vec<Arc<Owner>>,
    /// The owners that are controllers, by the paths that they write.
    pub controlled: PathIndex<Owner>,
    pub inherited: Vec<Arc<Inherited>>,
}

impl Facts {
    /// Adds those of `entries` that cover the resource type.
    pub(super) fn add(&mut self, entries: &Entries, provider: &str, resource_type: &str) {
        fn covering<'e, E: Entry>(all: &'e [Arc<E>], key: (&str, &str)) -> impl Iterator<Item = &'e Arc<E>> {
            all.iter().filter(move |entry| entry.head().covers(key.0, key.1))
        }
        let key = (provider, resource_type);
        for entry in covering(&entries.equivalence, key) {
            self.equivalences.add(&entry.paths, entry);
        }
        for entry in covering(&entries.crash, key) {
            self.add_crash(entry);
        }
        for entry in covering(&entries.perpetual, key) {
            if let PerpetualTest::Value(test) = &entry.test {
                self.perpetual_values.add(&entry.paths, entry);
                self.add_missed(&entry.paths, test.trigger());
            } else {
                self.known_faults.add(&entry.paths, entry);
            }
        }
        for entry in covering(&entries.misleading_block, key) {
            self.misleading_blocks.add(&entry.paths, entry);
        }
        for entry in covering(&entries.effect, key) {
            self.effects.add(&entry.paths, entry);
        }
        for entry in covering(&entries.owner, key) {
            self.owners.push(entry.clone());
            if entry.controller.is_some() {
                self.controlled.add(&entry.paths, entry);
            }
        }
        self.inherited.extend(covering(&entries.inherited, key).cloned());
    }

    pub(super) fn add_crash(&mut self, entry: &Arc<Crash>) {
        if entry.trigger() == Trigger::ServerAnswer {
            self.server_crashes.push(entry.clone());
        } else {
            self.crashes.add(&entry.paths, entry);
            self.add_missed(&entry.paths, entry.trigger());
        }
    }

    /// A written entry about the same fix says more exactly when the fault shows, so it replaces a row that an edit
    /// could set off. Of two like rows, the first stays.
    pub(super) fn add_fix(&mut self, fix: Fix<'_>, resource_type: &str) {
        let Some(row) = fix.fault(resource_type) else { return };
        let is_likeness = matches!(row.basis, Basis::Fix(symptom) if symptom.is_likeness());
        let replaces = |known: &Arc<Perpetual>| {
            known.fixed_in == row.fixed_in
                && (known.basis == row.basis || (known.basis == Basis::Written && !is_likeness))
        };
        if !self.known_faults.around(&Path::from_dotted(fix.path)).any(replaces) {
            let row = Arc::new(row);
            self.known_faults.add(&row.paths, &row);
        }
    }

    fn add_missed(&mut self, paths: &[String], trigger: Trigger) {
        for path in paths.iter().filter(|_| trigger == Trigger::Unset).flat_map(|path| expand_choices(path)) {
            let name = path.rsplit('.').next().unwrap_or_default().to_owned();
            if !name.contains('*') && !self.missed.contains(&name) {
                self.missed.push(name);
            }
        }
    }
}
