//! Public reports of perpetual diffs, rebuilt as plans. The plans are constructed and their labels are model-labelled.
//! `docs/benchmark.md` says how they were drawn, and gives the figures from before the catalog was taught them.

mod common;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use tfphantom::findings::{Finding, InputReport};
use tfphantom::{Severity, Verdict};

const UNKNOWN: &str = "(known after apply)";
const SENSITIVE: &str = "(sensitive)";
const PROVIDERS_OWN: [&str; 4] = ["id", "arn", "self_link", "tags_all"];
const OTHER_RULES: [&str; 3] = ["empty-block-crash", "known-crash", "phantom-block"];

#[derive(Deserialize)]
struct FieldReport {
    source: String,
    provider: String,
    version: Option<String>,
    fixed_in: Option<String>,
    resources: Vec<Resource>,
}

#[derive(Deserialize)]
struct Resource {
    address: String,
    truth: Truth,
    returns: bool,
    before: Value,
    after: Value,
    /// Only a replacement has them.
    replace_paths: Option<Value>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Truth {
    Phantom,
    Real,
    Either,
}

fn map_fields(fields: &Map<String, Value>, change: impl Fn(&Value) -> Value) -> Value {
    fields.iter().map(|(name, inner)| (name.clone(), change(inner))).collect()
}

/// The value without its markers.
fn known(value: &Value) -> Value {
    match value {
        Value::Object(fields) => fields.get(SENSITIVE).map_or_else(|| map_fields(fields, known), known),
        Value::Array(members) => members.iter().map(known).collect(),
        _ if value == UNKNOWN => Value::Null,
        _ => value.clone(),
    }
}

fn mask(value: &Value, is_marked: fn(&Value) -> bool) -> Value {
    match value {
        _ if is_marked(value) => true.into(),
        Value::Object(fields) if !fields.contains_key(SENSITIVE) => map_fields(fields, |inner| mask(inner, is_marked)),
        Value::Array(members) => members.iter().map(|member| mask(member, is_marked)).collect(),
        _ => false.into(),
    }
}

/// The configuration is taken to write each planned value that is set.
fn expressions(block: &Value) -> Value {
    let is_block = |member: &Value| member.is_object() && member.get(SENSITIVE).is_none();
    let unset = [Value::Null, UNKNOWN.into(), json!([]), json!({})];
    let fields = block.as_object().into_iter().flatten();
    let written = fields.filter(|(name, value)| !PROVIDERS_OWN.contains(&name.as_str()) && !unset.contains(value));
    let expression = |value: &Value| match value.as_array() {
        Some(members) if members.iter().all(is_block) => members.iter().map(expressions).collect(),
        _ => json!({"constant_value": known(value)}),
    };
    written.map(|(name, value)| (name.clone(), expression(value))).collect()
}

impl FieldReport {
    fn judge(&self) -> InputReport {
        let provider = self.provider.to_lowercase();
        let change = |Resource { address, before, after, replace_paths, .. }: &Resource| {
            let is_sensitive = |value: &Value| value.get(SENSITIVE).is_some();
            let actions: &[&str] = if replace_paths.is_some() { &["delete", "create"] } else { &["update"] };
            let fields = json!({
                "after_unknown": mask(after, |value| value == UNKNOWN),
                "before_sensitive": mask(before, is_sensitive),
                "after_sensitive": mask(after, is_sensitive),
                "replace_paths": replace_paths,
            });
            let mut change = common::with(common::change(address, actions, known(before), known(after)), fields);
            change["provider_name"] = format!("registry.terraform.io/{provider}").into();
            change
        };
        let declared = |it: &Resource| json!({"address": it.address, "expressions": expressions(&it.after)});
        let mut plan = common::plan(self.resources.iter().map(change));
        plan["configuration"]["root_module"]["resources"] = self.resources.iter().map(declared).collect();
        let pinned = Vec::from_iter(self.version.as_deref().map(|version| (provider.as_str(), version)));
        common::judge_text(&plan.to_string(), &pinned).unwrap()
    }
}

#[derive(Debug, Default)]
struct Share {
    right: usize,
    of: usize,
}

impl Share {
    fn count(&mut self, is_right: bool) {
        self.right += usize::from(is_right);
        self.of += 1;
    }
}

#[derive(Debug, Default)]
struct Figures {
    warned_of: Share,
    any_finding: Share,
    phantoms_proved: Share,
    real_kept_real: Share,
    release_named: Share,
}

impl Figures {
    fn add(&mut self, report: &FieldReport) {
        let judged = report.judge();
        for (resource, change) in report.resources.iter().zip(&judged.changes) {
            let is_phantom = change.verdict == Verdict::Phantom;
            assert!(!is_phantom || resource.truth != Truth::Real, "{} is real", report.source);
            match resource.truth {
                Truth::Phantom => self.phantoms_proved.count(is_phantom),
                Truth::Real => self.real_kept_real.count(!is_phantom),
                Truth::Either => {}
            }
            if resource.returns {
                let is_about_it = |it: &&Finding| it.address == resource.address && !OTHER_RULES.contains(&&*it.rule);
                self.add_findings(&Vec::from_iter(judged.findings.iter().filter(is_about_it)), &report.fixed_in);
            }
        }
    }

    fn add_findings(&mut self, findings: &[&Finding], fixed_in: &Option<String>) {
        self.any_finding.count(!findings.is_empty());
        self.warned_of.count(findings.iter().any(|it| it.rule != "suspect-change" && it.severity > Severity::Note));
        if let Some(release) = fixed_in {
            self.release_named.count(serde_json::to_string(findings).unwrap().contains(release));
        }
    }
}

#[test]
fn no_real_change_is_called_phantom_and_no_published_figure_falls() {
    let mut figures = Figures::default();
    for file in std::fs::read_dir(common::repository().join("tests/field_reports")).unwrap() {
        figures.add(&serde_json::from_value(common::read_json(file.unwrap().path())).unwrap());
    }
    println!("{figures:#?}");
    let published = [
        (&figures.warned_of, 42),
        (&figures.any_finding, 53),
        (&figures.phantoms_proved, 10),
        (&figures.release_named, 20),
    ];
    assert!(published.iter().all(|(share, least)| share.right >= *least), "{figures:#?}");
}
