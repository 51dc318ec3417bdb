//! Turns the changes to a provider's schemas in Go into `catalog/fixes/code/PROVIDER.tsv`. See `docs/fixes.md`.

mod evidence;
mod expressions;
mod fields;
mod git;
mod releases;
mod shape;
mod source;
mod statements;
#[cfg(test)]
mod tests;
mod tokens;
mod transitions;
mod value;

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::fixes::write_rows;
use git::Repository;

#[derive(clap::Args)]
pub struct Arguments {
    /// The provider's name, such as google
    provider: String,
    /// Its git directory, with a tag for each release
    #[arg(long, value_name = "GIT_DIR")]
    repository: PathBuf,
    /// The repository's address on GitHub, for the links
    #[arg(long, value_name = "URL")]
    url: String,
    /// Print each row beside the subject of its commit
    #[arg(long)]
    review: bool,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let Arguments { provider, repository, url, review } = arguments;
    let source = Repository(repository);
    let tags = source.releases()?;
    let (mut reader, mut history) = (releases::Reader::default(), Vec::new());
    for tag in &tags {
        history.push(reader.read(&format!("{provider}_"), &source.go_files(tag)?, |blobs| source.texts(blobs))?);
    }
    ensure!(history.iter().any(|types| !types.is_empty()), "no release has a resource type of {provider}");
    let mut rows = Vec::new();
    for fix in transitions::fixes(&history) {
        let (place, release) = (&fix.guard.place, &tags[fix.release]);
        let commit = source.author_of(place, &tags[fix.release - 1], release)?;
        if !evidence::is_enough(&fix, commit.as_ref()) {
            continue;
        }
        let link = match &commit {
            Some(commit) => format!("{url}/commit/{}", &commit.id[..12]),
            None => format!("{url}/blob/{}/{}#L{}", release.name, place.file, place.line),
        };
        let first_affected = fix.first_affected.map(|first| format!("\t{}", tags[first].version)).unwrap_or_default();
        let row =
            format!("{}\t{}\t{}\t{}\t{link}{first_affected}", fix.resource_type, fix.path, fix.shape, release.version);
        if review {
            println!("{row}\t{}", commit.as_ref().map_or("", git::Commit::subject));
        }
        rows.push(row + "\n");
    }
    ensure!(!rows.is_empty(), "no change to a schema of {provider} is a fix");
    write_rows(&format!("catalog/fixes/code/{provider}.tsv"), rows)
}
