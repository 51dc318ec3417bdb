//! Whether a difference shows the symptom of a fault that a release fixed.

use rustc_hash::FxHashMap;

use crate::analysis::Resource;
use crate::catalog::entry::Relation;
use crate::catalog::fixes::Symptom;
use crate::catalog::sample::is_blank;
use crate::diff::noise::{Shape, is_reordered, shape_of};
use crate::equivalence::relation;
use crate::model::path::{Path, Step};
use crate::model::value::Value;
use crate::source::locate::locate;

/// The two values at a path.
#[derive(Clone, Copy)]
pub struct Sighting<'s> {
    pub path: &'s [Step],
    pub before: &'s Value<'s>,
    pub after: &'s Value<'s>,
    pub is_secret: bool,
}

pub struct Symptoms<'r, 'a> {
    resource: &'r Resource<'a>,
    /// Every member of a reordered list differs, and each asks about the whole list.
    reordered: FxHashMap<Path, bool>,
    /// Whether each collection is planned with nothing in it, which each member that leaves it asks.
    emptied: FxHashMap<Path, bool>,
}

impl<'r, 'a> Symptoms<'r, 'a> {
    pub fn of(resource: &'r Resource<'a>) -> Self {
        Self { resource, reordered: FxHashMap::default(), emptied: FxHashMap::default() }
    }

    /// `named` is the start of the sighting's path, as far as the fix names it.
    pub fn shows(&mut self, symptom: Symptom, named: &[Step], sighting: Sighting<'_>) -> bool {
        let Sighting { path, before, after, is_secret } = sighting;
        // How two secrets resemble each other is not ours to say.
        if after.is_unknown() || (is_secret && symptom.is_likeness()) {
            return false;
        }
        // Nor is it ours to say that a secret is `false` or `0`.
        let is_blank = |value: &Value<'_>| if is_secret { value.is_empty() } else { is_blank(value) };
        match symptom {
            Symptom::FilledIn | Symptom::NotRemoved if self.leaves_others(path, named) => false,
            Symptom::FilledIn if after.is_empty() => !before.is_empty(),
            Symptom::FilledIn if is_secret || is_blank(before) => false,
            // The plugin SDK plans a zero for some arguments that are left out.
            Symptom::FilledIn if after.is_zero() => self.is_left_out(path),
            Symptom::FilledIn => shape_of(before, after) == Some(Shape::Removed),
            Symptom::NotReadBack => is_blank(before) && !is_blank(after),
            Symptom::Off => shape_of(before, after) == Some(Shape::OffAgainstNothing),
            Symptom::Order => match shape_of(before, after) {
                Some(Shape::Order) => true,
                Some(Shape::OffAgainstNothing) => false,
                _ => self.is_reordered(named),
            },
            Symptom::Respelled => is_respelled(before, after),
            Symptom::NotRemoved => !is_blank(before) && is_blank(after),
            Symptom::NotApplied => !after.is_empty(),
        }
    }

    fn is_reordered(&mut self, list: &[Step]) -> bool {
        let (before, after) = (self.resource.before.at(list), self.resource.after.at(list));
        let has_order = |value: &Value<'_>| value.items().len() > 1;
        *self.reordered.entry(Path::of(list)).or_insert_with(|| before.any(&has_order) && is_reordered(before, after))
    }

    /// Whether the block that would write this argument is there, and does not.
    fn is_left_out(&self, path: &[Step]) -> bool {
        self.resource.declaration.is_some_and(|declared| {
            let found = locate(declared.block, path, &self.resource.after);
            let is_sure = !found.is_guess && !found.has_unwritten_blocks;
            is_sure && found.expr.is_none() && matches!(found.rest, [Step::Attribute(_)])
        })
    }

    /// To take one member or field out of several is an edit, which even these faults let through.
    fn leaves_others(&mut self, path: &[Step], named: &[Step]) -> bool {
        let planned = self.resource.after.at(named);
        path.len() > named.len() && !*self.emptied.entry(Path::of(named)).or_insert_with(|| is_blank(planned))
    }
}

fn is_respelled(before: &Value<'_>, after: &Value<'_>) -> bool {
    match shape_of(before, after) {
        Some(Shape::Case | Shape::WhiteSpace | Shape::Spelling | Shape::FormOfId) => true,
        Some(Shape::Order) => before.scalar().is_some(),
        Some(Shape::OffAgainstNothing | Shape::Removed | Shape::NotKept) => false,
        None => relation::holds(Relation::Reformatted, before, after),
    }
}
