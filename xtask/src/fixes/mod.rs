//! Turns a provider's changelogs and schemas into `catalog/fixes/PROVIDER.tsv`. See `docs/fixes.md`.

mod changelog;
mod computed;
mod mentions;
mod schema;
#[cfg(test)]
mod tests;
mod wording;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use regex::Regex;

use crate::lab::repository;
use crate::release::Version;
use changelog::Item;
use schema::{Fields, Schemas};
use wording::Claim;

/// A row at a larger block would warn of too many ordinary edits inside it.
pub const LARGEST_BLOCK: usize = 12;

#[derive(clap::Args)]
pub struct Arguments {
    /// The provider's name, such as google
    provider: String,
    /// Its changelog files
    #[arg(long, required = true, num_args = 1..)]
    changelogs: Vec<PathBuf>,
    /// Its schemas, each PROVIDER-VERSION.json, or a folder PROVIDER-VERSION of its resources' docs
    #[arg(long, required = true, num_args = 1..)]
    schemas: Vec<PathBuf>,
    /// The link for a row that has none of its own; the version is added to its end
    #[arg(long, value_name = "URL")]
    releases: String,
    /// Print each row beside the words that it came from
    #[arg(long)]
    review: bool,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Fix {
    resource_type: String,
    path: String,
    is_crash: bool,
    release: Version,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let Arguments { provider, changelogs, schemas, releases, review } = arguments;
    let schemas = Schemas::read(&provider, &schemas)?;
    let mut items = Vec::new();
    for file in changelogs {
        let found = changelog::items(&fs::read_to_string(&file).with_context(|| file.display().to_string())?);
        ensure!(!found.is_empty(), "{} lists no change under a release", file.display());
        items.extend(found);
    }
    let mut rows = Vec::new();
    for (Fix { resource_type, path, is_crash, release }, item) in mine(&provider, &items, &schemas) {
        let link = item.and_then(|item| item.link.clone()).unwrap_or_else(|| format!("{releases}{release}"));
        let row = format!("{resource_type}\t{path}\t{}\t{release}\t{link}", if is_crash { "crash" } else { "diff" });
        if review {
            println!("{row}\t{}", item.map_or("(became computed)", |item| &item.text));
        }
        rows.push(row + "\n");
    }
    ensure!(!rows.is_empty(), "no fix names a resource type of {provider}");
    let written = repository().join(format!("xtask/fixes/{provider}.tsv"));
    if written.exists() {
        rows.extend(fs::read_to_string(written)?.lines().map(|row| format!("{row}\n")));
    }
    write_rows(&format!("catalog/fixes/{provider}.tsv"), rows)
}

/// Sorts the lines into a file of the repository, without those that `xtask/fixes/withheld.tsv` names.
pub fn write_rows(file: &str, mut rows: Vec<String>) -> Result<()> {
    let withheld = fs::read_to_string(repository().join("xtask/fixes/withheld.tsv"))?;
    rows.retain(|row| !withheld.lines().any(|start| row.starts_with(&format!("{start}\t"))));
    rows.sort();
    eprintln!("{file}: {} rows", rows.len());
    Ok(fs::write(repository().join(file), rows.concat())?)
}

/// Each fix, with the item that tells of it unless only the schemas do.
fn mine<'a>(provider: &str, items: &'a [Item], schemas: &Schemas) -> BTreeMap<Fix, Option<&'a Item>> {
    let mut fixes = BTreeMap::new();
    for (resource_type, path, release) in computed::newly_computed(schemas) {
        if schemas.fields(resource_type, release).is_some_and(|fields| is_narrow(path, fields)) {
            let fix = Fix { resource_type: resource_type.to_owned(), path: path.to_owned(), is_crash: false, release };
            fixes.insert(fix, None);
        }
    }
    for item in items {
        let Some(claim) = wording::claim(&item.text) else { continue };
        for resource_type in named_types(provider, &item.text, |name| schemas.fields(name, item.release).is_some()) {
            let Some(fields) = schemas.fields(&resource_type, item.release) else { continue };
            let mut paths = named_paths(provider, &item.text, claim, fields);
            if claim == Claim::Computed {
                // The same words announce that an output can now be set, or a required argument left out.
                let was_plain = |path: &str| {
                    schemas.earlier(&resource_type, path, item.release).is_none_or(|old| old.optional && !old.computed)
                };
                paths.retain(|path| was_plain(path) || mentions::count_inside(path, fields) > 0);
            } else if paths.is_empty() {
                paths.push(String::new());
            }
            for path in paths {
                let is_crash = claim == Claim::Crash;
                fixes.insert(
                    Fix { resource_type: resource_type.clone(), path, is_crash, release: item.release },
                    Some(item),
                );
            }
        }
    }
    fixes
}

/// A type in the condition is a bystander, unless the subject names none.
fn named_types(provider: &str, text: &str, exists: impl Fn(&str) -> bool) -> Vec<String> {
    let (subject, condition) = wording::subject_and_condition(text);
    let mut types = mentions::types(provider, subject);
    if types.is_empty() {
        types = mentions::types(provider, condition);
    }
    types.into_iter().filter(|name| exists(name)).collect()
}

fn named_paths(provider: &str, text: &str, claim: Claim, fields: &Fields) -> Vec<String> {
    let (subject, condition) = wording::subject_and_condition(text);
    let mut paths = mentions::paths(provider, subject, fields);
    if mentions::names(provider, subject).is_empty()
        && (claim == Claim::Crash || wording::tells_of_own_value(condition))
    {
        paths = mentions::paths(provider, condition, fields);
        if paths.len() > 1 {
            return Vec::new();
        }
    }
    paths.retain(|path| match claim {
        Claim::Crash => true,
        Claim::Diff => is_narrow(path, fields),
        Claim::Computed => is_narrow(path, fields) && may_be_filled_in(path, fields),
    });
    paths
}

/// Whether a difference there says much. A map's keys come and go with ordinary edits, and outputs follow any change.
fn is_narrow(path: &str, fields: &Fields) -> bool {
    let field = fields[path];
    let is_output = path == "id" || (field.computed && !field.optional);
    !is_output && !field.is_map && mentions::count_inside(path, fields) <= LARGEST_BLOCK
}

/// A schema does not say whether a block is computed.
fn may_be_filled_in(path: &str, fields: &Fields) -> bool {
    (fields[path].optional && fields[path].computed) || mentions::count_inside(path, fields) > 0
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is a tested constant")
}
