//! Checks the files of `catalog/` with the product's own types, and indexes them for `src/catalog/built_in.rs`.

use std::collections::BTreeSet;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use catalog::check::Author;
use catalog::entry::Crash;
use catalog::fix_row::Fix;
use catalog::measured::Row;
use catalog::pattern::expand_choices;
use catalog::written::WrittenEntries;

#[path = "src/model"]
#[allow(dead_code, reason = "the product uses the rest")]
mod model {
    pub mod version;
}

#[path = "src/catalog"]
#[allow(dead_code, reason = "the product uses the rest")]
mod catalog {
    pub mod check;
    pub mod entry;
    pub mod fix_row;
    pub mod kind;
    pub mod measured;
    pub mod pattern;
    pub mod source;
    pub mod trigger;
    pub mod written;

    /// Any TOML value is a sample, so checking one does not need the product's model of values.
    pub mod sample {
        #[derive(Clone, Debug, Default, PartialEq, serde::Deserialize, schemars::JsonSchema)]
        #[serde(transparent)]
        pub struct Sample(#[schemars(with = "()")] Option<toml::Value>);

        impl Sample {
            pub fn is_given(&self) -> bool {
                self.0.is_some()
            }
        }
    }
}

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A field of `BuiltIn`, the folder of the generated table that fills it, and the test for one of its rows.
type Table = (&'static str, &'static str, fn(&str) -> bool);

const TABLES: [Table; 6] = [
    ("schema", "schemas", |row| row.contains('\t')),
    ("measured", "measured", |row| Row::parse(row).is_ok_and(|row| Crash::measured(row).is_some())),
    ("reads", "measured/reads", |row| Row::parse(row).is_ok()),
    ("fixes", "fixes", is_fix),
    ("read_fixes", "fixes/read", is_fix),
    ("code_fixes", "fixes/code", is_fix),
];

fn is_fix(row: &str) -> bool {
    row.split_once('\t').is_some_and(|(_, rest)| Fix::parse(rest).is_some())
}

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=catalog");
    if env::var("TARGET").is_ok_and(|target| target.ends_with("-windows-msvc")) {
        // Its main thread gets 1 MiB, which the deepest source that is read nearly fills. This is Linux's size.
        println!("cargo::rustc-link-arg-bins=/STACK:8388608");
    }
    match compile() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn compile() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let namespaces = read("catalog/namespaces.tsv")?;
    let providers = providers()?;
    let mut ids = BTreeSet::new();
    let mut code = format!("static BUILT_IN: [BuiltIn; {}] = [", providers.len());
    for provider in providers {
        let row = namespaces.lines().filter_map(|row| row.split_once('\t')).find(|(name, _)| *name == provider);
        let (_, published) = row.ok_or(format!("catalog/namespaces.tsv has no row for {provider}"))?;
        let file = format!("catalog/entries/{provider}.toml");
        let Indexed { entries, offsets, index } =
            indexed(&read(&file)?, &mut ids).map_err(|error| format!("{file}: {error}"))?;
        let mut texts = vec![("entries", entries), ("index", index)];
        for (field, folder, is_row) in TABLES {
            texts.push((field, checked_table(&format!("catalog/{folder}/{provider}.tsv"), is_row)?));
        }
        code += &format!("BuiltIn {{ name: {provider:?}, namespaces: {published:?}, offsets: &{offsets:?}, ");
        for (field, text) in texts {
            let name = format!("{provider}.{field}");
            fs::write(out.join(&name), text)?;
            code += &format!("{field}: include_str!({name:?}), ");
        }
        code += "},\n";
    }
    Ok(fs::write(out.join("built_in.rs"), code + "];")?)
}

/// The providers that any folder has a file for, so that a new one needs no code.
fn providers() -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for folder in TABLES.map(|(_, folder, _)| folder).into_iter().chain(["entries"]) {
        for file in fs::read_dir(Path::new("catalog").join(folder))? {
            let path = file?.path();
            if path.extension().is_some_and(|extension| extension == "tsv" || extension == "toml") {
                names.extend(path.file_stem().map(|stem| stem.display().to_string()));
            }
        }
    }
    Ok(names)
}

/// A file that is not there is empty.
fn read(file: &str) -> Result<String> {
    if !Path::new(file).exists() {
        return Ok(String::new());
    }
    Ok(fs::read_to_string(file).map_err(|error| format!("{file}: {error}"))?)
}

fn checked_table(file: &str, is_row: fn(&str) -> bool) -> Result<String> {
    let text = read(file)?;
    let mut previous = "";
    for (row, line) in text.lines().zip(1..) {
        if !is_row(row) {
            return Err(format!("{file}:{line}: this row is malformed").into());
        }
        if row < previous {
            return Err(format!("{file}:{line}: the rows must be sorted by their bytes").into());
        }
        previous = row;
    }
    Ok(text)
}

/// The fields of `BuiltIn` that have these names.
struct Indexed {
    entries: String,
    offsets: Vec<usize>,
    index: String,
}

/// `ids` are those that are taken.
fn indexed(text: &str, ids: &mut BTreeSet<String>) -> Result<Indexed> {
    // Read whole first, so that an error has its line in the file.
    toml::from_str::<WrittenEntries>(text)?;
    let (mut entries, mut offsets, mut lines) = (String::new(), vec![0], BTreeSet::new());
    for (table, list) in text.parse::<toml::Table>()? {
        for entry in list.as_array().into_iter().flatten() {
            let alone = toml::to_string(&toml::Table::from_iter([(table.clone(), vec![entry.clone()].into())]))?;
            for head in toml::from_str::<WrittenEntries>(&alone)?.check(Author::Project)?.heads() {
                if !ids.insert(head.id.to_owned()) {
                    return Err(format!("the id `{}` is used twice", head.id).into());
                }
                for glob in head.types.iter().flat_map(|glob| expand_choices(&glob.0)) {
                    lines.insert(index_line(&glob, offsets.len() - 1));
                }
            }
            entries += &alone;
            offsets.push(entries.len());
        }
    }
    Ok(Indexed { entries, offsets, index: lines.into_iter().collect() })
}

fn index_line(glob: &str, number: usize) -> String {
    match glob.split_once('*') {
        Some((start, _)) => format!("{}\t{glob}\t{number}\n", start.trim_end_matches(|character| character != '_')),
        None => format!("{glob}\t\t{number}\n"),
    }
}
