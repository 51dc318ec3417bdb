//! What `unprompted-change` and `suspect-change` say of a difference that no catalog entry explains.

use super::wording::{last_resort_for, short_name, write_stored};
use super::{Claim, Subject};
use crate::analysis::Resource;
use crate::diff::Difference;
use crate::diff::describe::show;
use crate::diff::noise::{Shape, shape};
use crate::model::Severity;
use crate::model::path::{ByPath, Path};
use crate::model::value::Value;

/// A finding says what to do about this many differences, and only names the others.
const MOST_ADVISED: usize = 5;

/// Types whose objects can be made again without loss.
const HOLD_NOTHING: [&str; 7] = [
    "archive_file",
    "local_file",
    "local_sensitive_file",
    "null_resource",
    "terraform_data",
    "time_sleep",
    "time_static",
];

pub fn holds_nothing(resource: &Resource<'_>) -> bool {
    HOLD_NOTHING.contains(&resource.kind.name.as_str())
}

/// The paths whose cause a finding of at least `severity` already names.
pub fn explained(findings: &[Claim], severity: Severity) -> ByPath<&Path> {
    let is_about_the_change = |found: &&Claim| {
        !["empty-block-crash", "known-crash", "phantom-block"].contains(&found.rule.id)
            || found.severity == Severity::Warning && found.rule.id == "phantom-block"
    };
    findings
        .iter()
        .filter(is_about_the_change)
        .filter(|found| found.severity >= severity)
        .flat_map(Claim::paths)
        .collect()
}

/// Who stores the object, as its users call it.
pub fn keeper(subject: &Subject<'_, '_>) -> &'static str {
    match subject.resource.kind.provider.name() {
        "aws" | "awscc" => "AWS",
        "azurerm" | "azapi" | "azuread" => "Azure",
        "azuredevops" => "Azure DevOps",
        "google" | "google-beta" => "Google Cloud",
        "kubernetes" | "kubectl" | "helm" => "Kubernetes",
        _ => "the server",
    }
}

/// `Azure holds `zone` = "1", and your configuration does not set it`.
pub fn in_users_terms(subject: &Subject<'_, '_>, difference: &Difference) -> String {
    let Difference { before, after, path, inside, secret, .. } = difference;
    let (keeper, name) = (keeper(subject), short_name(subject.resource, path));
    let with = |value: &Value<'_>| match *secret || !inside.is_empty() {
        true => format!("a value in `{name}`"),
        false if path.is_member() => format!("{} in `{name}`", show(value)),
        false => format!("`{name}` = {}", show(value)),
    };
    match shape(difference) {
        _ if difference.is_unknown() => format!("the provider plans `{name}` as unknown"),
        _ if after.is_empty() && !before.is_empty() => {
            format!("{keeper} holds {}, and your configuration does not set it", with(before))
        }
        _ if before.is_empty() && !after.is_empty() => {
            format!("your configuration sets {}, and {keeper} does not report it", with(after))
        }
        Some(Shape::Case) => format!("{keeper} holds `{name}` in another case"),
        Some(Shape::WhiteSpace) => format!("{keeper} holds `{name}` with other white space"),
        Some(Shape::Order) => format!("{keeper} holds `{name}` in another order"),
        Some(_) => format!("{keeper} holds `{name}` in another form"),
        None => format!("{keeper} holds another value of `{name}` than your configuration sets"),
    }
}

fn remedy(resource: &Resource<'_>, difference: &Difference) -> String {
    let name = short_name(resource, &difference.path);
    let is_written = !difference.after.is_empty() && !difference.after.is_unknown();
    match shape(difference) {
        _ if difference.is_unknown() => format!("write `{name}` out, with the value that it has now"),
        Some(Shape::OffAgainstNothing) if difference.before.is_empty() => {
            super::wording::leave_out(resource, &difference.path)
        }
        _ if is_written && difference.before.is_empty() => {
            format!(
                "`{name}` may not be in force: check that on the object itself, and leave it out only if you do not need it"
            )
        }
        Some(Shape::Removed) | None => {
            format!("to keep the stored value, {}", write_stored(resource, difference))
        }
        Some(_) => write_stored(resource, difference),
    }
}

/// What to do about all of `differences`, or about a change that shows none.
pub fn remedies(resource: &Resource<'_>, differences: &[&Difference]) -> String {
    if differences.is_empty() {
        return "upgrade the provider, since only it decides this; `ignore_changes` has no effect on what it computes"
            .into();
    }
    let hide = last_resort_for(resource, differences.iter().map(|found| &found.path));
    format!("{}. {hide}", for_each(differences, |found| remedy(resource, found)))
}

/// The `advice` for each of `differences`, as one sentence.
pub fn for_each(differences: &[&Difference], advice: impl Fn(&Difference) -> String) -> String {
    let mut all: Vec<String> = differences.iter().take(MOST_ADVISED).map(|found| advice(found)).collect();
    all.dedup();
    all.extend((differences.len() > MOST_ADVISED).then(|| "do the same for the others".to_owned()));
    all.join("; ")
}

/// A line for each difference.
pub fn each_described(resource: &Resource<'_>, differences: &[&Difference]) -> Vec<String> {
    let describe = |found: &&Difference| match resource.forces_replacement(&found.path) {
        true => format!("{} (forces replacement)", found.describe(resource.secrets)),
        false => found.describe(resource.secrets),
    };
    let mut lines: Vec<String> = differences.iter().map(describe).collect();
    lines.dedup();
    lines
}
