//! What providers' releases fixed.

use super::built_in::BuiltIn;
use super::entry::{Basis, Perpetual, PerpetualTest, Samples};
pub use super::fix_row::{Fix, Symptom, Trouble};
use super::pattern::Glob;
use crate::model::version::Constraint;

impl Fix<'_> {
    /// The known fault that this row stands for, if it names a path that differs.
    pub(super) fn fault(self, resource_type: &str) -> Option<Perpetual> {
        let basis = match self.trouble {
            Trouble::Diff if !self.path.is_empty() => Basis::Changelog,
            Trouble::Shown(symptom) => Basis::Fix(symptom),
            Trouble::Diff | Trouble::Crash => return None,
        };
        Some(Perpetual {
            id: format!("{resource_type}.{}", self.path),
            types: vec![Glob(resource_type.to_owned())],
            paths: vec![self.path.to_owned()],
            test: PerpetualTest::Differs(Samples::default()),
            fixed_in: Some(self.release),
            source: Some(self.link.to_owned()),
            versions: self.since.map(Constraint::at_least).unwrap_or_default(),
            basis,
            ..Perpetual::default()
        })
    }
}

/// The crashes in a resource type that were fixed after some version that could be in use, the newest fix first.
/// `provider` is a source address, or a tail of one.
pub fn later_crash_fixes(provider: &str, resource_type: &str, versions: &Constraint) -> Vec<Fix<'static>> {
    let rows = BuiltIn::named(provider).into_iter().flat_map(|found| found.fixes(resource_type));
    later(rows, Trouble::Crash, versions)
}

fn later(rows: impl Iterator<Item = Fix<'static>>, trouble: Trouble, versions: &Constraint) -> Vec<Fix<'static>> {
    let is_ahead = |fix: &Fix| versions.samples([fix.release]).iter().any(|&version| version < fix.release);
    let mut found: Vec<Fix<'static>> = rows.filter(|fix| fix.trouble == trouble && is_ahead(fix)).collect();
    found.sort_by_key(|fix| std::cmp::Reverse(fix.release));
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_later_fixes_of_crashes_are_given() {
        let rows =
            ["\tcrash\t1.2.0\ta", "x\tcrash\t1.10.0\tb", "x\tdiff\t2.0.0\tc"].map(|row| Fix::parse(row).unwrap());
        let links = |versions: &str| {
            let found = later(rows.into_iter(), Trouble::Crash, &versions.parse().unwrap());
            found.iter().map(|fix| fix.link).collect::<String>()
        };
        assert_eq!([links(""), links("1.2.0"), links("~> 1.10")], ["ba", "b", ""]);
        assert_eq!(rows.map(|row| row.fault("t").is_some()), [false, false, true]);
    }

    #[test]
    fn a_symptom_needs_a_path_and_a_fault_begins_before_its_fix() {
        let fault = Fix::parse("x\torder\t2.0.0\ta\t1.5.0").unwrap().fault("t").unwrap();
        assert_eq!((fault.basis, fault.versions), (Basis::Fix(Symptom::Order), ">= 1.5.0".parse().unwrap()));
        for malformed in ["\torder\t2.0.0\ta", "x\torder\t2.0.0\ta\t2.0.0", "x\todd\t2.0.0\ta"] {
            assert_eq!(Fix::parse(malformed), None, "{malformed}");
        }
    }
}
