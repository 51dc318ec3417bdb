//! What would have to change in a resource for a finding to end.

use std::collections::BTreeSet;

use super::Safety;
use super::obstacle::Obstacle;
use crate::analysis::Resource;
use crate::analysis::hazards::hits;
use crate::analysis::recurrence::Return;
use crate::catalog::entry::Kind;
use crate::diff::Difference;
use crate::diff::noise::{Shape, shape};
use crate::model::Severity;
use crate::model::path::{ByPath, Path, Step};
use crate::model::value::Value;
use crate::origins::{Origin, OriginKind, paths_from};
use crate::plan::change::Action;
use crate::rules::wording::{is_not_in_force, is_writable_document};
use crate::rules::{Claim, Part};

/// Keys of one map are written or removed together, and only so many.
const MOST_TOGETHER: usize = 50;

pub enum Change {
    /// Write `new` in place of the literal that gives `old`.
    Rewrite {
        old: String,
        new: String,
    },
    RemoveEmptyBlock,
    /// `together` are all the names that go from the same block or map.
    RemoveArgument {
        together: Vec<String>,
    },
    /// Write an argument or a block that is left out.
    Write(Value<'static>),
    /// The value cannot be edited.
    Impossible(Obstacle),
}

pub struct Wish {
    pub path: Path,
    pub change: Change,
    pub safety: Safety,
    pub last_resort: LastResort,
}

/// What stands in for a change that cannot be made.
#[derive(Clone, Copy)]
pub enum LastResort {
    None,
    IgnoreChanges,
    /// To ignore a document, such as a policy, would hide every edit to any part of it.
    WriteByHand,
}

/// One resource, and what is known of why it changes.
pub struct Circumstances<'c, 'a> {
    resource: &'c Resource<'a>,
    /// The differences that the source could end, sorted by path. What only the provider sets follows from them.
    written: Vec<&'c Difference>,
    drifted: ByPath<&'c Path>,
    contested: ByPath<&'c Path>,
    unprompted: ByPath<&'c Path>,
    came_back: BTreeSet<&'c Path>,
    /// What the catalog says will come back.
    foreseen: ByPath,
    /// The faults whose entries ask for something else than a removal, such as `features {}`, which one release
    /// crashes on and the next demands.
    with_own_fix: Vec<Path>,
}

impl<'c, 'a> Circumstances<'c, 'a> {
    pub fn new(
        resource: &'c Resource<'a>,
        claims: &[Claim],
        origins: &'c [Origin],
        returned: Option<&'c Return>,
    ) -> Self {
        let driving = resource.differences.iter().filter(|found| found.is_real() || found.is_respelling());
        let is_written = |found: &&Difference| {
            !resource.kind.root().at(&found.path).computed_only && resource.kind.inherits(&found.path).is_none()
        };
        let mut written: Vec<&Difference> = driving.filter(is_written).collect();
        written.sort_by_key(|found| &found.path);
        let perpetual =
            claims.iter().filter(|claim| claim.rule.id == "perpetual-diff" && claim.severity > Severity::Note);
        let warned = perpetual
            .filter(|claim| !claim.is_inferred)
            .flat_map(Claim::paths)
            .filter(|path| !path.is_empty())
            .cloned();
        let hits = hits(resource);
        let is_other_fix = |fix: &str| !fix.starts_with("Remove the");
        let with_own_fix = (hits.faults.iter())
            .filter(|fault| fault.entries.iter().any(|entry| entry.fix.as_deref().is_some_and(is_other_fix)));
        Self {
            resource,
            written,
            drifted: paths_from(origins, OriginKind::Drift),
            contested: resource.rivalries.iter().filter(|it| it.holds).map(|it| &it.path).collect(),
            unprompted: paths_from(origins, OriginKind::Unprompted),
            came_back: returned.filter(|it| it.is_proved()).into_iter().flat_map(Return::paths).collect(),
            foreseen: warned.chain(hits.perpetual.iter().map(|(path, _)| path.clone())).collect(),
            with_own_fix: with_own_fix.map(|fault| fault.path.clone()).collect(),
        }
    }

    fn inside(&self, path: &[Step]) -> impl Iterator<Item = &'c Difference> {
        let first = self.written.partition_point(|found| found.path[..] < *path);
        self.written[first..].iter().copied().take_while(move |found| found.path.starts_with(path))
    }

    fn around(&self, path: &[Step]) -> impl Iterator<Item = &'c Difference> {
        (1..path.len()).flat_map(move |end| self.inside(&path[..end]).take_while(move |found| found.path.len() == end))
    }

    /// A finding names one path, and may speak for all that came back or that nobody asked for.
    fn differences_of(&self, claim: &Claim) -> Vec<&'c Difference> {
        let mut paths: Vec<&Path> = match (claim.rule.id, claim.part) {
            (_, Part::Return | Part::WorseReturn | Part::LoneReturn) => self.came_back.iter().copied().collect(),
            ("unprompted-change", _) => self.unprompted.to_vec(),
            _ => Vec::new(),
        };
        paths.extend(claim.paths());
        let paths = paths.into_iter().filter(|path| !path.is_empty());
        let mut found: Vec<&Difference> = paths.flat_map(|path| self.around(path).chain(self.inside(path))).collect();
        found.sort_by_key(|found| (&found.path, &found.inside));
        found.dedup_by_key(|found| (&found.path, &found.inside));
        found
    }

    fn returns(&self, difference: &Difference) -> bool {
        let path = &difference.path;
        // What is foreseen of one member of a list says nothing of a real difference in another.
        let is_meant =
            |foreseen: &Path| difference.is_same() || foreseen.starts_with(path) || path.starts_with(foreseen);
        self.came_back.contains(path) || self.foreseen.overlapping(path).any(is_meant) || is_known_to_return(difference)
    }

    /// Why the stored value must not be taken for the right one, if there is a reason.
    fn doubt(&self, difference: &Difference) -> Option<Obstacle> {
        let (resource, path) = (self.resource, &difference.path);
        let is_forced_by_others = resource.action == Action::Replace && !resource.forces_replacement(path);
        if self.drifted.overlaps(path) && !difference.is_same() {
            Some(Obstacle::OutsideEdit)
        } else if self.contested.overlaps(path) && !difference.is_same() {
            Some(Obstacle::OtherOwner)
        } else if !self.returns(difference) {
            Some(Obstacle::Unproved)
        } else if resource.causes.iter().any(|cause| cause.root.recurs()) {
            Some(Obstacle::NewOnEveryPlan)
        } else if is_forced_by_others && !resource.forcing.is_empty() {
            Some(Obstacle::SideEffectOfReplacement)
        } else {
            None
        }
    }

    /// The change for one difference alone, or why there must be none.
    fn permitted(&self, difference: &Difference) -> Result<Change, Obstacle> {
        let is_stored_already =
            difference.entries().iter().any(|entry| matches!(entry.kind, Kind::AlreadyStored { .. }));
        match (change_for(difference), self.doubt(difference)) {
            (_, Some(doubt @ (Obstacle::OutsideEdit | Obstacle::OtherOwner))) => Err(doubt),
            (Err(obstacle), _) => Err(obstacle),
            (Ok(change), None) => Ok(change),
            (_, Some(Obstacle::Unproved)) if is_stored_already => Err(Obstacle::EndsWithOneApply),
            (Ok(change @ (Change::Rewrite { .. } | Change::RemoveEmptyBlock | Change::RemoveArgument { .. })), _)
                if difference.is_same() =>
            {
                Ok(change)
            }
            (_, Some(doubt)) => Err(doubt),
        }
    }

    /// The differences at the other names of the same block or map, and this one. `None` where there are too many.
    fn siblings(&self, difference: &Difference) -> Option<(Path, Vec<&'c Difference>)> {
        let holder = Path::of(&difference.path[..difference.path.len() - 1]);
        let inside: Vec<_> = self.inside(&holder).take(MOST_TOGETHER + 1).collect();
        let direct = inside.iter().copied().filter(|found| found.path.len() == difference.path.len());
        (inside.len() <= MOST_TOGETHER).then(|| (holder, direct.collect()))
    }

    /// A map that is left out, or a block that is empty, gets all its stored values in one edit.
    fn written_together(&self, difference: &Difference) -> Option<(Path, Value<'static>)> {
        let (holder, mut all) = self.siblings(difference)?;
        all.retain(|found| matches!(self.permitted(found), Ok(Change::Write(_))));
        let planned = self.resource.after.at(&holder);
        let is_together = match difference.path.last()? {
            Step::Key(_) => planned.is_empty(),
            Step::Attribute(_) => holder.is_member() && planned.is_empty_block(&[]) && all.len() > 1,
            Step::Index(_) => false,
        };
        let entries = all.iter().map(|found| (found.path.last_name().to_owned().into(), found.before.clone()));
        is_together.then(|| Value::map(entries.collect()))?.map(|value| (holder, value))
    }

    fn wish_for(&self, difference: &Difference) -> Wish {
        let mut path = difference.path.clone();
        let permitted = self.permitted(difference);
        let last_resort = match permitted {
            Ok(_) if is_writable_document(difference) => LastResort::WriteByHand,
            Ok(_) if self.doubt(difference).is_none() => LastResort::IgnoreChanges,
            _ => LastResort::None,
        };
        let mut change = permitted.unwrap_or_else(Change::Impossible);
        match &mut change {
            Change::RemoveArgument { together } => {
                let is_removed =
                    |found: &&Difference| matches!(self.permitted(found), Ok(Change::RemoveArgument { .. }));
                let all = self.siblings(difference).map_or(vec![difference], |(_, all)| all);
                together.extend(all.into_iter().filter(is_removed).map(|found| found.path.last_name().to_owned()));
            }
            Change::Write(_) => {
                if let Some((holder, value)) = self.written_together(difference) {
                    (path, change) = (holder, Change::Write(value));
                }
            }
            _ => {}
        }
        let keeps_meaning = match change {
            Change::Rewrite { .. } | Change::RemoveEmptyBlock => difference.is_same(),
            Change::RemoveArgument { .. } => difference.is_same() && self.returns(difference),
            Change::Write(_) | Change::Impossible(_) => false,
        };
        Wish { path, change, safety: if keeps_meaning { Safety::Safe } else { Safety::All }, last_resort }
    }
}

pub fn of(claim: &Claim, circumstances: &Circumstances<'_, '_>) -> Vec<Wish> {
    let (resource, path) = (circumstances.resource, &claim.path);
    let wish = |change, safety| vec![Wish { path: path.clone(), change, safety, last_resort: LastResort::None }];
    match claim.rule.id {
        "empty-block-crash" if claim.severity > Severity::Note && !circumstances.with_own_fix.contains(path) => {
            wish(Change::RemoveEmptyBlock, Safety::Safe)
        }
        "cosmetic-update" | "phantom-replace" | "perpetual-diff" | "unprompted-change" if !claim.needs_nothing => {
            let differences = circumstances.differences_of(claim);
            match &claim.edit {
                // The value is a new one, so what is stored says nothing of how to spell it.
                Some((old, new)) if differences.iter().all(|found| found.is_real()) => {
                    wish(Change::Rewrite { old: old.clone(), new: new.clone() }, Safety::Safe)
                }
                _ if !differences.is_empty() => {
                    differences.into_iter().map(|found| circumstances.wish_for(found)).collect()
                }
                None if path.is_member() && resource.after.at(path).is_empty_block(&[]) => wish(
                    Change::RemoveEmptyBlock,
                    if means_nothing(resource, path) { Safety::Safe } else { Safety::All },
                ),
                _ => Vec::new(),
            }
        }
        _ => Vec::new(),
    }
}

/// Whether the catalog takes an empty block at `path` for none.
pub fn means_nothing(resource: &Resource<'_>, path: &[Step]) -> bool {
    resource.kind.facts.equivalences.at(path).any(|entry| entry.kind == Kind::EmptyBlock)
}

/// The server puts such a value back after every apply.
fn is_known_to_return(difference: &Difference) -> bool {
    let is_filled_in = |kind: &Kind| {
        matches!(
            kind,
            Kind::FilledIn { .. } | Kind::ServerSet | Kind::Default(_) | Kind::Off(_) | Kind::DefaultFrom { .. }
        )
    };
    difference.after.is_empty() && difference.entries().iter().any(|entry| is_filled_in(&entry.kind))
}

/// What would end the difference. An error rules out `ignore_changes` too.
fn change_for(difference: &Difference) -> Result<Change, Obstacle> {
    let Difference { before, after, inside, secret, .. } = difference;
    let is_noise = difference.is_same() || shape(difference).is_some_and(|shape| shape != Shape::NotKept);
    let has_own_fix = difference.entries().iter().any(|entry| entry.fix.is_some());
    let is_servers_own = difference.entries().iter().any(|entry| entry.kind == Kind::ServerSet);
    let is_short = |text: &str| text.len() <= 200 && !text.contains('\n');
    if is_not_in_force(difference) || !(is_noise || after.is_empty()) {
        return Err(Obstacle::Wanted);
    } else if has_own_fix {
        return Err(Obstacle::OwnFix);
    } else if holds_only_empty_blocks(after) && (before.is_empty() || holds_only_empty_blocks(before)) {
        return Ok(Change::RemoveEmptyBlock);
    } else if *secret {
        return Err(Obstacle::Secret);
    }
    Ok(match (before.scalar(), after.scalar()) {
        _ if !inside.is_empty() || !difference.respelled.is_empty() || is_servers_own => {
            Change::Impossible(Obstacle::TooComplex)
        }
        (Some(stored), Some(planned)) if stored != planned && is_short(stored) && is_short(planned) => {
            Change::Rewrite { old: planned.to_owned(), new: stored.to_owned() }
        }
        (None, Some(_)) if before.is_empty() => Change::RemoveArgument { together: Vec::new() },
        _ if after.is_empty() && !before.is_empty() => Change::Write(before.clone()),
        _ => Change::Impossible(Obstacle::TooComplex),
    })
}

fn holds_only_empty_blocks(value: &Value<'_>) -> bool {
    let is_blank = |inner: &Value<'_>| inner.is_unset() || holds_only_empty_blocks(inner);
    match value {
        Value::Map(_) => value.children().all(is_blank),
        Value::List(blocks) => {
            !blocks.is_empty() && blocks.iter().all(|block| matches!(block, Value::Map(_)) && is_blank(block))
        }
        _ => false,
    }
}
