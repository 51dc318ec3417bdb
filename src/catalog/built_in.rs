//! The data of `catalog/`, which `build.rs` has checked and indexed. Nothing is parsed until it is asked for.

use std::collections::BTreeSet;

use super::check::Author;
use super::entry::{Crash, Entries};
use super::fixes::Fix;
use super::measured::Row;
use super::pattern::glob_matches;
use super::sorted_lines::lines_with_key;
use super::source::Source;
use super::written::WrittenEntries;

include!(concat!(env!("OUT_DIR"), "/built_in.rs"));

pub struct BuiltIn {
    pub name: &'static str,
    /// Where it is published now and was before, between spaces.
    namespaces: &'static str,
    pub schema: &'static str,
    measured: &'static str,
    reads: &'static str,
    fixes: &'static str,
    read_fixes: &'static str,
    code_fixes: &'static str,
    /// The written entries, each a TOML document.
    entries: &'static str,
    /// Where each starts in `entries`, and where the last one ends.
    offsets: &'static [u32],
    /// Sorted lines of `KEY⇥GLOB⇥NUMBER`: the entry of that number covers the types that match the glob. The key is the
    /// whole words before the glob's star (`aws_` for `aws_s3*`). A type's plain name is its own key, with no glob.
    index: &'static str,
}

impl BuiltIn {
    pub fn all() -> &'static [Self] {
        &BUILT_IN
    }

    /// The provider at a source address. A bare name, as in a plan from Terraform 0.12, is taken for the built-in one.
    pub fn named(address: &str) -> Option<&'static Self> {
        let source = Source::parse(address);
        BUILT_IN.iter().find(|provider| source.is(provider.name, provider.namespaces.split(' ')))
    }

    /// The numbers of the written entries that cover a resource type, in the order of their file.
    pub(super) fn numbers_for(&self, resource_type: &str) -> BTreeSet<usize> {
        let prefixes = resource_type.match_indices('_').map(|(at, _)| &resource_type[..=at]);
        let mut numbers = BTreeSet::new();
        for key in prefixes.chain(["", resource_type]) {
            for (glob, number) in lines_with_key(self.index, key).filter_map(|line| line.split_once('\t')) {
                if glob_matches(if glob.is_empty() { key } else { glob }, resource_type) {
                    numbers.extend(number.parse::<usize>());
                }
            }
        }
        numbers
    }

    fn text(&self, number: usize) -> &'static str {
        &self.entries[self.offsets[number] as usize..self.offsets[number + 1] as usize]
    }

    /// The written entry of a number, alone in its set.
    pub(super) fn entry(&self, number: usize) -> Option<Entries> {
        parsed(self.text(number))
    }

    /// Each written entry, as TOML.
    pub fn texts(&self) -> impl Iterator<Item = &'static str> {
        (0..self.offsets.len() - 1).map(|number| self.text(number))
    }

    pub fn entries(&self) -> impl Iterator<Item = Entries> {
        self.texts().filter_map(parsed)
    }

    pub fn measured_crashes(&self, resource_type: &str) -> impl Iterator<Item = Crash> {
        let rows = lines_with_key(self.measured, resource_type);
        rows.filter_map(move |rest| Crash::measured(Row::of_type(resource_type, rest).ok()?))
    }

    pub fn all_measured_crashes(&self) -> impl Iterator<Item = Crash> {
        self.measured.lines().filter_map(|line| Crash::measured(Row::parse(line).ok()?))
    }

    /// The answers to a read that crashed the provider in the sweep. No real server is known to give most of them.
    pub fn measured_reads(&self, resource_type: &str) -> impl Iterator<Item = Crash> {
        let rows = lines_with_key(self.reads, resource_type);
        rows.filter_map(move |rest| Some(Crash::measured_read(Row::of_type(resource_type, rest).ok()?)))
    }

    /// The resource type and the path of each measured crash and each fix that was checked against a schema.
    pub fn generated_paths(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let rows = self.measured.lines().chain(self.fixes.lines()).map(|row| row.split('\t'));
        rows.filter_map(|mut columns| columns.next().zip(columns.next()))
    }

    /// Those that were read come first, since they know best when a fault began.
    pub fn fixes(&self, resource_type: &str) -> impl Iterator<Item = Fix<'static>> {
        let tables = [self.read_fixes, self.code_fixes, self.fixes].into_iter();
        tables.flat_map(move |table| lines_with_key(table, resource_type)).filter_map(Fix::parse)
    }
}

fn parsed(entry: &str) -> Option<Entries> {
    toml::from_str::<WrittenEntries>(entry).ok()?.check(Author::Project).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::pattern::expand_choices;

    #[test]
    fn a_provider_is_known_by_namespace_and_name() {
        for (address, name) in [
            ("registry.terraform.io/hashicorp/kubernetes", Some("kubernetes")),
            ("registry.opentofu.org/opentofu/aws", Some("aws")),
            ("registry.terraform.io/-/aws", Some("aws")),
            ("aws", Some("aws")),
            ("hashicorp/google-beta", Some("google")),
            ("terraform-providers/postgresql", Some("postgresql")),
            ("cyrilgdn/postgresql", Some("postgresql")),
            ("DataDog/datadog", Some("datadog")),
            ("davidsbond/tailscale", Some("tailscale")),
            ("terraform.io/builtin/terraform", Some("terraform")),
            ("registry.terraform.io/acme/kubernetes", None),
            ("cyrilgdn/aws", None),
        ] {
            assert_eq!(BuiltIn::named(address).map(|provider| provider.name), name, "{address}");
        }
    }

    #[test]
    fn every_entry_loads_and_the_index_finds_what_a_full_search_does() {
        for provider in BuiltIn::all() {
            let all: Vec<Entries> = provider.entries().collect();
            assert_eq!(all.len(), provider.texts().count(), "{}", provider.name);
            let heads: Vec<_> = all.iter().flat_map(Entries::heads).collect();
            for (number, head) in heads.iter().enumerate() {
                assert_eq!(provider.entry(number).unwrap().heads().next().unwrap().id, head.id);
            }
            let globs = heads.iter().flat_map(|head| head.types).flat_map(|glob| expand_choices(&glob.0));
            let names: BTreeSet<_> =
                globs.flat_map(|glob| ["", "x", "_x_y"].map(|text| glob.replace('*', text))).collect();
            for name in names {
                let covering =
                    (0..heads.len()).filter(|&number| heads[number].types.iter().any(|glob| glob.matches(&name)));
                assert_eq!(provider.numbers_for(&name), covering.collect(), "{name}");
            }
        }
    }
}
