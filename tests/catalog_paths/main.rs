//! A mistyped type or path would leave an entry dead and say nothing, so each is looked up in the providers' schemas.

mod attributes;

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use attributes::Attributes;
use tfphantom::internals::BuiltIn;
use tfphantom::internals::Catalog;
use tfphantom::internals::Path;
use tfphantom::internals::config;
use tfphantom::internals::{Conditions, Entries, Entry, Head, Kind, PerpetualTest};
use tfphantom::internals::{Glob, expand_choices};

fn read(file: &str) -> String {
    fs::read_to_string(PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(file)).unwrap()
}

/// `pattern` once for each choice in its braces, with the other braces kept. Each of them must match something,
/// though not every combination need: `{a,b}{,_v1}` is right where only `a` has a `_v1`.
fn with_each_choice(pattern: &str) -> Vec<String> {
    let mut all = Vec::new();
    for (start, _) in pattern.match_indices('{') {
        let Some((choices, tail)) = pattern[start + 1..].split_once('}') else { continue };
        // An optional ending, as in `*_id{,s}`, is part of the wildcard.
        let step = pattern[..start].rsplit('.').next().unwrap_or_default();
        if step.contains('*') && choices.starts_with(',') {
            continue;
        }
        all.extend(choices.split(',').map(|choice| format!("{}{choice}{tail}", &pattern[..start])));
    }
    if all.is_empty() { vec![pattern.to_owned()] } else { all }
}

/// Collects `ID: PATTERN` for each type and path of one provider's entries that matches nothing.
struct Checker<'c> {
    provider: &'c str,
    attributes: &'c Attributes<'c>,
    catalog: &'c Catalog,
    dead: BTreeSet<String>,
}

impl<'c> Checker<'c> {
    /// The recorded types that `globs` name.
    fn types(&mut self, id: &str, globs: &[Glob]) -> Vec<(&'c str, &'c str)> {
        let mut types = BTreeSet::new();
        for glob in globs.iter().flat_map(|glob| with_each_choice(&glob.0)) {
            let found = self.attributes.types(&glob);
            if found.is_empty() {
                self.dead.insert(format!("{id}: {glob}"));
            }
            types.extend(found);
        }
        types.into_iter().collect()
    }

    fn exists(&self, types: &[(&'c str, &'c str)], pattern: &str) -> bool {
        let has = |&(name, shape): &(&str, &'c str)| {
            let is_document = |steps: &[&str]| {
                let (facts, path) = (self.catalog.facts(self.provider, name), Path::from_dotted(&steps.join(".")));
                facts.equivalences.at(&path).any(|entry| {
                    matches!(
                        entry.kind,
                        Kind::Json { .. } | Kind::Yaml | Kind::IamPolicy | Kind::EventPattern | Kind::Hcl
                    )
                })
            };
            self.attributes.has(shape, pattern, &is_document)
        };
        // A type that is not recorded has been reported already.
        types.is_empty() || types.iter().any(has)
    }

    fn paths<'p>(&mut self, id: &str, types: &[(&'c str, &'c str)], patterns: impl IntoIterator<Item = &'p str>) {
        for pattern in patterns.into_iter().flat_map(with_each_choice) {
            if !self.exists(types, &pattern) {
                self.dead.insert(format!("{id}: {pattern}"));
            }
        }
    }

    /// Checks an entry's types and paths, its conditions, and the names that it gives beside and inside its paths.
    fn entry(&mut self, head: Head<'_>, when: &[&Conditions], beside: &[String], inside: &[String]) {
        let types = self.types(head.id, head.types);
        self.paths(head.id, &types, head.paths.iter().map(String::as_str));
        let conditions = || when.iter().flat_map(|conditions| conditions.paths());
        self.paths(head.id, &types, conditions().filter(|path| !path.starts_with("./")));
        let spellings: Vec<_> = head.paths.iter().flat_map(|path| expand_choices(path)).collect();
        let siblings = conditions().filter_map(|path| path.strip_prefix("./")).chain(beside.iter().map(String::as_str));
        let relatives = siblings.map(|name| (name, true)).chain(inside.iter().map(|name| (name.as_str(), false)));
        for (name, is_sibling) in relatives {
            let is_there = |path: &String| {
                let parent = path.rfind('.').map_or("", |dot| &path[..=dot]);
                self.exists(&types, &if is_sibling { format!("{parent}{name}") } else { format!("{path}.{name}") })
            };
            if !spellings.iter().any(is_there) {
                self.dead.insert(format!("{}: {name}", head.id));
            }
        }
    }

    fn in_provider_block<'p>(&mut self, id: &str, paths: impl IntoIterator<Item = &'p String>) {
        self.paths(id, &self.attributes.types("provider"), paths.into_iter().map(String::as_str));
    }

    fn entries(&mut self, entries: &Entries) {
        for entry in &entries.equivalence {
            let (mut beside, mut inside) = (entry.unchanged.clone(), Vec::new());
            match &entry.kind {
                Kind::Mirror { of } | Kind::AlreadyStored { of } | Kind::StoredAs { of } | Kind::DefaultFrom { of } => {
                    beside.push(of.clone())
                }
                Kind::Unordered { by } | Kind::Split { by } => inside.clone_from(by),
                _ => {}
            }
            self.entry(entry.head(), &[&entry.when], &beside, &inside);
        }
        for entry in &entries.crash {
            self.entry(entry.head(), &[&entry.when], &[], entry.test.except());
        }
        for entry in &entries.perpetual {
            let except = if let PerpetualTest::Value(test) = &entry.test { test.except() } else { &[] };
            self.entry(entry.head(), &[&entry.when], &entry.unchanged, except);
        }
        for entry in &entries.owner {
            self.entry(entry.head(), &[&entry.when], &[], &[]);
            self.in_provider_block(&entry.id, &entry.unless_provider_sets);
            let (own, others) = (self.types(&entry.id, &entry.types), self.types(&entry.id, &entry.others));
            self.paths(&entry.id, &others, entry.link.keys().map(String::as_str).chain(entry.other_when.paths()));
            self.paths(&entry.id, &own, entry.link.values().flat_map(|template| paths_in(template)));
        }
        for entry in &entries.misleading_block {
            self.entry(entry.head(), &[&entry.when], &[], &[]);
        }
        for entry in &entries.effect {
            self.entry(entry.head(), &[&entry.when, &entry.unless], &[], &[]);
        }
        for entry in &entries.inherited {
            self.entry(entry.head(), &[&entry.when], &[], &[]);
            self.in_provider_block(&entry.id, entry.unless_provider_sets.iter().chain([&entry.from]));
        }
    }
}

/// A link's value is a path, or text with paths in braces.
fn paths_in(template: &str) -> Vec<&str> {
    if template.contains('{') { template.split(['{', '}']).skip(1).step_by(2).collect() } else { vec![template] }
}

fn dead_patterns(provider: &str, all: impl IntoIterator<Item = Entries>) -> BTreeSet<String> {
    let text = read(&format!("catalog/attributes/{provider}.tsv"));
    let (attributes, catalog) = (Attributes::parse(&text), Catalog::default());
    let mut checker = Checker { provider, attributes: &attributes, catalog: &catalog, dead: BTreeSet::new() };
    all.into_iter().for_each(|entries| checker.entries(&entries));
    checker.dead
}

#[test]
fn every_type_and_path_is_in_a_recorded_schema() {
    let recorded = BuiltIn::all().iter().filter(|provider| !provider.schema.is_empty());
    let dead: BTreeSet<_> = recorded.flat_map(|provider| dead_patterns(provider.name, provider.entries())).collect();
    let listed = read("tests/catalog_paths/unrecorded.txt");
    let listed = listed.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(str::to_owned).collect();
    let (unknown, stale) = (Vec::from_iter(dead.difference(&listed)), Vec::from_iter(listed.difference(&dead)));
    assert!(unknown.is_empty(), "no recorded schema has these; correct them, or see unrecorded.txt: {unknown:#?}");
    assert!(stale.is_empty(), "these are no longer needed in unrecorded.txt: {stale:#?}");
}

#[test]
fn every_generated_row_names_a_recorded_path() {
    let mut dead = BTreeSet::new();
    for provider in BuiltIn::all().iter().filter(|provider| !provider.schema.is_empty()) {
        let text = read(&format!("catalog/attributes/{}.tsv", provider.name));
        let (attributes, catalog) = (Attributes::parse(&text), Catalog::default());
        let mut checker = Checker { provider: provider.name, attributes: &attributes, catalog: &catalog, dead };
        for (resource_type, path) in provider.generated_paths() {
            let types = checker.types(resource_type, &[Glob(resource_type.to_owned())]);
            checker.paths(resource_type, &types, Some(path).filter(|path| !path.is_empty()));
        }
        dead = checker.dead;
    }
    assert!(dead.is_empty(), "{dead:#?}");
}

#[test]
fn a_typing_mistake_is_found_wherever_a_path_is_written() {
    for (types, fields, expected) in [
        ("kubernetes_pod{,_v1}", "paths = ['spec.**.image', 'metadata.labels.any']", ""),
        ("kubernetes_{pod,pdo}", "paths = ['spec.hostname']", "x: kubernetes_pdo"),
        ("kubernetes_pod", "paths = ['spec.{hostname,hostnmae}']", "x: spec.hostnmae"),
        ("kubernetes_pod", "paths = ['**.imgae']", "x: **.imgae"),
        ("kubernetes_pod", "paths = ['spec.hostname.inner']", "x: spec.hostname.inner"),
        ("kubernetes_pod", "paths = ['spec.hostname']\nwhen = { 'spec.os.nmae' = 'a' }", "x: spec.os.nmae"),
        ("kubernetes_pod", "paths = ['spec.hostname']\nwhen = { './name' = 'a' }", "x: name"),
        ("kubernetes_pod", "paths = ['spec.hostname']\nunchanged = ['subdomain', 'domain']", "x: domain"),
        ("kubernetes_pod", "paths = ['spec.volume']\nby = ['name', 'nmae']", "x: nmae"),
    ] {
        let text = format!("[[equivalence]]\nid = 'x'\nkind = 'unordered'\ntypes = ['{types}']\n{fields}");
        let dead = dead_patterns("kubernetes", [config::parse("f", &text).unwrap().1]);
        assert_eq!(String::from_iter(dead), expected, "{fields}");
    }
}
