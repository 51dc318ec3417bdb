//! One file a rule, with its documentation beside it. A rule names paths; it neither reads files nor prints.

mod came_back;
mod contested_value;
mod cosmetic_update;
pub mod crashes;
mod deferred_read;
mod effects;
mod empty_block_crash;
mod impure_value;
mod invisible_update;
mod known_crash;
mod known_faults;
mod missing_move;
mod noise_wording;
mod perpetual_diff;
mod phantom_block;
mod phantom_replace;
mod suspect_change;
mod unprompted_change;
pub mod wording;

use rayon::prelude::*;

pub use self::came_back::Part;
pub use self::effects::ships_unseen_content;
use crate::analysis::Resource;
use crate::analysis::hazards::{self, Hits};
use crate::analysis::recurrence::Return;
use crate::analysis::{Analysis, BATCH};
use crate::model::Severity;
use crate::model::path::{ByPath, Path};
use crate::origins::{Origin, OriginKind, Origins, paths_from};
use crate::source::edit::Repair;
use crate::source::tree::Span;

/// In the order in which they run. The last two stay silent where an earlier one has named the cause.
pub static RULES: [&Rule; 13] = [
    &empty_block_crash::RULE,
    &known_crash::RULE,
    &missing_move::RULE,
    &phantom_replace::RULE,
    &phantom_block::RULE,
    &invisible_update::RULE,
    &cosmetic_update::RULE,
    &impure_value::RULE,
    &deferred_read::RULE,
    &contested_value::RULE,
    &perpetual_diff::RULE,
    &unprompted_change::RULE,
    &suspect_change::RULE,
];

pub struct Rule {
    pub id: &'static str,
    /// The usual severity; the documentation says when a finding has another.
    pub severity: Severity,
    pub summary: &'static str,
    /// Markdown.
    pub documentation: &'static str,
    check: fn(&Subject<'_, '_>, &mut Vec<Claim>),
}

impl Rule {
    pub fn named(id: &str) -> Option<&'static Self> {
        RULES.into_iter().find(|rule| rule.id == id)
    }

    /// `message` names no resource, so that the same finding on many can be said once.
    fn finding(&'static self, path: &Path, message: String, fix: String) -> Claim {
        Claim {
            rule: self,
            severity: self.severity,
            path: path.clone(),
            other_members: Vec::new(),
            message,
            details: Vec::new(),
            fix: wording::capitalised(fix),
            at: None,
            edit: None,
            literal: None,
            needs_nothing: false,
            is_inferred: false,
            repair: None,
            part: Part::None,
        }
    }
}

/// What a rule says of a path. `findings` makes a finding of it, with a location and a fingerprint.
pub struct Claim {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub path: Path,
    /// The same path through other members of a list, where the claim speaks for those too.
    pub other_members: Vec<Path>,
    pub message: String,
    /// Evidence and consequences, a line each.
    pub details: Vec<String>,
    pub fix: String,
    /// The line to change, where that is not the one that writes `path`.
    pub at: Option<Span>,
    /// The planned string, and the one to write in its place.
    pub edit: Option<(String, String)>,
    /// The literal that gives that string, where it is not in the resource's own block.
    pub literal: Option<Span>,
    /// One apply ends it, so there is nothing to edit.
    pub needs_nothing: bool,
    /// It follows from a provider's fix, which is not sure enough to make the source follow the server.
    pub is_inferred: bool,
    pub repair: Option<Repair>,
    pub part: Part,
}

impl Claim {
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        std::iter::once(&self.path).chain(&self.other_members)
    }

    fn severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    fn details(mut self, lines: impl IntoIterator<Item = String>) -> Self {
        self.details.extend(lines);
        self
    }

    fn at(self, span: Option<&Span>) -> Self {
        let at = span.cloned();
        Self { at, ..self }
    }
}

/// What a rule looks at: one resource, and what is known of the others.
pub struct Subject<'s, 'a> {
    pub analysis: &'s Analysis<'a>,
    pub resource: &'s Resource<'a>,
    pub hits: &'s Hits,
    pub returned: Option<&'s Return>,
    /// For each resource, whether its change is known to come back.
    pub recurring: &'s [bool],
    pub origins: &'s [Origin],
    edited: ByPath<&'s Path>,
    /// No commit that could hold an earlier edit is missing.
    pub history_is_whole: bool,
}

impl Subject<'_, '_> {
    fn is_edited_at(&self, path: &Path) -> bool {
        self.edited.overlaps(path)
    }
}

/// The findings of each resource. `returns` is what came back since the last apply, if that is known.
pub fn run(analysis: &Analysis<'_>, returns: &[Option<Return>], origins: &Origins) -> Vec<Vec<Claim>> {
    let resources = || analysis.resources.par_iter().with_min_len(BATCH).enumerate();
    let returned = |index: usize| returns.get(index).and_then(Option::as_ref);
    let (mut hits, recurring): (Vec<Hits>, Vec<bool>) = resources()
        .map(|(index, resource)| {
            let hits = hazards::hits(resource);
            let recurs = perpetual_diff::recurs(resource, &hits, returned(index));
            (hits, recurs)
        })
        .unzip();
    hazards::merge_server_answers(&analysis.resources, &mut hits);
    let check = |(index, resource): (usize, &Resource<'_>)| {
        let subject = Subject {
            analysis,
            resource,
            hits: &hits[index],
            returned: returned(index),
            recurring: &recurring,
            origins: origins.of(index),
            edited: paths_from(origins.of(index), OriginKind::Edit),
            history_is_whole: origins.history_is_whole,
        };
        let mut findings = Vec::new();
        RULES.iter().for_each(|rule| (rule.check)(&subject, &mut findings));
        came_back::check(&subject, &mut findings);
        findings.shrink_to_fit();
        findings
    };
    resources().map(check).collect()
}
