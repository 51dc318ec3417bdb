//! Reads a provider's repository through `git`.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::value::Place;
use crate::release::{Version, exact_version};

/// The one vendored module that holds schemas.
const VENDORED_SCHEMAS: &str = "vendor/github.com/hashicorp/go-azure-helpers/";

pub struct Repository(pub PathBuf);

pub struct Tag {
    pub version: Version,
    pub name: String,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Blob {
    pub id: String,
    pub path: String,
}

pub struct Commit {
    pub id: String,
    pub message: String,
    /// The lines that it adds to and removes from the provider's own code, each with its sign.
    pub changes: Vec<String>,
}

impl Commit {
    pub fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }
}

impl Repository {
    /// The tags that name a release, in the order of their versions.
    pub fn releases(&self) -> Result<Vec<Tag>> {
        let tag = |name: &str| {
            Some(Tag { version: exact_version(name.trim_start_matches('v')).ok()?, name: name.to_owned() })
        };
        let mut tags: Vec<Tag> = self.output(&["tag"])?.lines().filter_map(tag).collect();
        // A tag such as 0.0.1 is a trial of the release machinery, made on much later code.
        tags.retain(|tag| tag.version >= Version([0, 1, 0]));
        tags.sort_by_key(|tag| tag.version);
        tags.dedup_by_key(|tag| tag.version);
        Ok(tags)
    }

    pub fn go_files(&self, tag: &Tag) -> Result<Vec<Blob>> {
        let blob = |line: &str| {
            let (entry, path) = line.split_once('\t')?;
            let is_own = !path.starts_with("vendor/") || path.starts_with(VENDORED_SCHEMAS);
            let id = entry.rsplit(' ').next()?;
            (is_own && path.ends_with(".go") && !path.ends_with("_test.go"))
                .then(|| Blob { id: id.to_owned(), path: path.to_owned() })
        };
        Ok(self.output(&["ls-tree", "-r", &tag.name])?.lines().filter_map(blob).collect())
    }

    /// A blob that a partial clone lacks is empty, so what it declares is unknown.
    pub fn texts(&self, blobs: &[&Blob]) -> Result<Vec<String>> {
        let mut git = self.git(&["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut requests = git.stdin.take().context("git takes no input")?;
        let mut answers = BufReader::new(git.stdout.take().context("git gives no output")?);
        let mut texts = Vec::new();
        for blob in blobs {
            requests.write_all(format!("{}\n", blob.id).as_bytes())?;
            let mut header = String::new();
            answers.read_line(&mut header)?;
            let size = header.trim_end().rsplit(' ').next().and_then(|size| size.parse::<usize>().ok());
            if size.is_none() {
                eprintln!("warning: the repository lacks a version of {}", blob.path);
            }
            let mut bytes = vec![0; size.map_or(0, |size| size + 1)];
            answers.read_exact(&mut bytes)?;
            texts.push(String::from_utf8_lossy(&bytes).into_owned());
        }
        drop(requests);
        git.wait()?;
        Ok(texts)
    }

    /// The commit that wrote a line of `release`, unless the line is as old as `previous`.
    pub fn author_of(&self, place: &Place, previous: &Tag, release: &Tag) -> Result<Option<Commit>> {
        let (lines, range) = (format!("-L{0},{0}", place.line), format!("{}..{}", previous.name, release.name));
        let blame = self.output(&["blame", "--porcelain", "-w", &lines, &range, "--", &place.file])?;
        let id = blame.split(' ').next().unwrap_or_default().to_owned();
        if blame.lines().any(|line| line == "boundary") {
            return Ok(None);
        }
        let own_code = ["*.go", ":!*_test.go", ":!vendor"];
        let shown = self.output(
            &[&["show", "--format=%B%x00", "-U0", "-w", "--first-parent", &id, "--"], &own_code[..]].concat(),
        )?;
        let (message, patch) = shown.split_once('\0').unwrap_or_default();
        let changes = patch.lines().filter(|line| line.starts_with("+\t") || line.starts_with("-\t"));
        Ok(Some(Commit { id, message: message.to_owned(), changes: changes.map(str::to_owned).collect() }))
    }

    fn git(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.arg("--git-dir").arg(&self.0).args(arguments);
        command
    }

    fn output(&self, arguments: &[&str]) -> Result<String> {
        let output = self.git(arguments).output().context("cannot start git")?;
        ensure!(output.status.success(), "git {}: {}", arguments.join(" "), String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}
