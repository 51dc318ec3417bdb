//! Finds the arguments that gained a guard against a difference from one release to the next.

use std::rc::Rc;

use super::fields::{Field, Fields, Guard, Kind, Means};
use super::releases::Types;
use super::shape::Shape;
use crate::fixes::LARGEST_BLOCK;

/// A guard that is gone again within so many releases was a mistake or a stopgap.
const SHORTEST_LIFE: usize = 20;
/// Arguments that the provider fills in from its own settings.
const PROVIDER_SETTINGS: [&str; 3] = ["project", "region", "zone"];

pub struct Fix {
    pub resource_type: Rc<str>,
    pub path: String,
    pub shape: Shape,
    pub guard: Guard,
    /// A position in the list of releases.
    pub release: usize,
    /// The release that lost an earlier guard.
    pub first_affected: Option<usize>,
    /// Whether the schemas suggest another reason for filling the argument in.
    pub has_other_reason: bool,
}

pub fn fixes(history: &[Types]) -> Vec<Fix> {
    let mut found = Vec::new();
    for (release, pair) in (1..).zip(history.windows(2)) {
        for (name, after) in &pair[1] {
            let Some(before) = pair[0].get(name).filter(|before| !Rc::ptr_eq(before, after)) else { continue };
            let prefix = format!("{name}_");
            let has_new_part = pair[1].keys().any(|other| other.starts_with(&prefix) && !pair[0].contains_key(other));
            for (path, shape, guard) in gains(before, after) {
                let field = |index: usize| history[index].get(name)?.get(path)?.as_ref();
                if (release..history.len()).take(SHORTEST_LIFE).filter_map(field).any(|later| is_exposed(later, shape))
                {
                    continue;
                }
                let was_guarded = |&index: &usize| field(index).is_some_and(|field| guard_of(field, shape).is_some());
                found.push(Fix {
                    resource_type: name.clone(),
                    path: path.to_owned(),
                    shape,
                    guard: guard.clone(),
                    release,
                    first_affected: (0..release).rfind(was_guarded).map(|index| index + 1),
                    has_other_reason: guard.means == Means::Default
                        || PROVIDER_SETTINGS.contains(&path)
                        || (has_new_part && !path.contains('.'))
                        || may_be_set_by_sibling(path, before, after),
                });
            }
        }
    }
    found
}

fn gains<'a>(before: &Fields, after: &'a Fields) -> Vec<(&'a str, Shape, &'a Guard)> {
    let mut found = Vec::new();
    for (path, new) in after {
        let (Some(Some(old)), Some(new)) = (before.get(path), new) else { continue };
        if old.kind != new.kind || !(new.is_optional || new.is_required) || new.is_deprecated {
            continue;
        }
        for shape in [Shape::FilledIn, Shape::Off, Shape::Order, Shape::Respelled] {
            let Some(guard) = guard_of(new, shape).filter(|_| is_exposed(old, shape)) else { continue };
            // Such a default changes what the provider sends.
            let is_new_behaviour = guard.means == Means::Default && (old.has_zero_default || old.kind == Kind::Bool);
            if shape != Shape::FilledIn || (new.is_optional && !is_new_behaviour && is_narrow(path, after)) {
                found.push((path.as_str(), shape, guard));
            }
        }
    }
    let filled: Vec<&str> = found.iter().filter(|gain| gain.1 == Shape::FilledIn).map(|gain| gain.0).collect();
    found.retain(|&(path, shape, _)| shape != Shape::FilledIn || !filled.iter().any(|other| is_inside(other, path)));
    found
}

/// Inside a large block or a map, too many ordinary edits remove something.
fn is_narrow(path: &str, fields: &Fields) -> bool {
    let inside: Vec<_> = fields.iter().filter(|(other, _)| is_inside(other, path)).map(|(_, field)| field).collect();
    inside.len() <= LARGEST_BLOCK && inside.into_iter().flatten().all(|field| field.kind != Kind::Map)
}

fn guard_of(field: &Field, shape: Shape) -> Option<&Guard> {
    field.guards.iter().find(|guard| guard.shape == Some(shape))
}

/// Whether a difference of this shape surely reaches the plan.
fn is_exposed(field: &Field, shape: Shape) -> bool {
    let is_possible = match shape {
        Shape::FilledIn | Shape::Off => {
            field.is_optional && field.kind != Kind::Map && guard_of(field, Shape::FilledIn).is_none()
        }
        Shape::Order => field.kind == Kind::Several,
        Shape::Respelled => true,
    };
    is_possible
        && (field.is_optional || field.is_required)
        && field.guards.iter().all(|guard| guard.shape.is_some_and(|hidden| hidden != shape))
}

/// An argument is also made computed to stand beside another that can set it.
fn may_be_set_by_sibling(path: &str, before: &Fields, after: &Fields) -> bool {
    after.iter().any(|(other, field)| {
        let Some(field) = field.as_ref().filter(|_| parent(other) == parent(path)) else { return false };
        match before.get(other) {
            _ if other == path => field.has_rival,
            Some(Some(old)) => field.is_deprecated && !old.is_deprecated,
            _ => field.is_optional,
        }
    })
}

fn parent(path: &str) -> &str {
    path.rsplit_once('.').map_or("", |(parent, _)| parent)
}

fn is_inside(path: &str, block: &str) -> bool {
    path.strip_prefix(block).is_some_and(|rest| rest.starts_with('.'))
}
