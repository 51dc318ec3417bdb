//! `tfphantom explain`.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Result, bail};

use super::args::ExplainArgs;
use crate::catalog::built_in::BuiltIn;
use crate::catalog::entry::{Crash, Operation, Trigger};
use crate::catalog::fixes::{Fix, Trouble};
use crate::catalog::history::History;
use crate::catalog::pattern::Glob;
use crate::gate::config;
use crate::input::read_text;
use crate::model::closest;
use crate::report::neutral;
use crate::rules::{RULES, Rule, crashes};

pub fn page(arguments: &ExplainArgs) -> Result<String> {
    let Some(topic) = arguments.topic.as_deref() else {
        return Ok(overview());
    };
    if let Some(rule) = Rule::named(topic) {
        return Ok(format!("{} ({})\n\n{}\n\n{}", rule.id, rule.severity.name(), rule.summary, rule.documentation));
    }
    let own = arguments.config.clone().or_else(|| config::find(Path::new(".")));
    let own = own.map(|path| config::read(&path).and_then(|_| read_text(&path))).transpose()?;
    let files = BuiltIn::all().iter().flat_map(BuiltIn::texts).map(str::to_owned).chain(own);
    let entries: Vec<(String, toml::Table)> = files.flat_map(|text| entries_in(&text)).collect();

    let id = |entry: &toml::Table| entry.get("id").and_then(toml::Value::as_str).unwrap_or_default().to_owned();
    let is_about = |entry: &toml::Table| {
        let types = ["types", "others"].iter().filter_map(|key| entry.get(*key)?.as_array()).flatten();
        id(entry) == topic || types.filter_map(toml::Value::as_str).any(|glob| Glob(glob.to_owned()).matches(topic))
    };
    let mut page = measured(topic) + &fixed(topic);
    for (kind, entry) in entries.iter().filter(|(_, entry)| is_about(entry)) {
        describe(&mut page, kind, entry, id(entry) == topic);
    }
    if page.is_empty() {
        let ids: Vec<String> = entries.iter().map(|(_, entry)| id(entry)).collect();
        let names = RULES.iter().map(|rule| rule.id).chain(ids.iter().map(String::as_str));
        let hint = closest(topic, names).map(|name| format!("; did you mean `{name}`?")).unwrap_or_default();
        bail!("`{topic}` is not a rule, and the catalog has no entry of that name or for that resource type{hint}");
    }
    Ok(neutral::lines(page.lines().map(|line| neutral::text(line) + "\n").collect()))
}

fn overview() -> String {
    let rules = RULES.map(|rule| format!("  {:<18} {:<8} {}\n", rule.id, rule.severity.name(), rule.summary));
    let covered = BuiltIn::all().iter().filter(|provider| !provider.schema.is_empty());
    let covered: Vec<&str> = covered.map(|provider| provider.name).collect();
    format!(
        "Rules:\n{}\nProviders with a built-in schema: {}\n\nRun `tfphantom explain` with a rule, a catalog entry's id or a resource type.\n",
        rules.concat(),
        covered.join(", ")
    )
}

/// Each entry of a file, with the name of its kind.
fn entries_in(text: &str) -> Vec<(String, toml::Table)> {
    let file: toml::Table = text.parse().unwrap_or_default();
    let lists = file.into_iter().filter_map(|(kind, list)| Some((kind, list.try_into::<Vec<toml::Table>>().ok()?)));
    lists.flat_map(|(kind, list)| list.into_iter().map(move |entry| (kind.clone(), entry))).collect()
}

fn describe(page: &mut String, kind: &str, entry: &toml::Table, in_full: bool) {
    let _ = writeln!(page, "[[{kind}]]");
    let mut fields: Vec<_> = entry.iter().filter(|(name, _)| in_full || *name != "types").collect();
    fields.sort_by_key(|(name, _)| {
        ["id", "types", "paths", "kind", "trigger"].iter().position(|first| first == name).unwrap_or(usize::MAX)
    });
    for (name, value) in fields {
        let _ = writeln!(page, "{name} = {value}");
    }
    page.push('\n');
}

/// What releases fixed in a resource type.
fn fixed(resource_type: &str) -> String {
    let line = |fix: Fix<'_>| {
        let trouble = match fix.trouble {
            Trouble::Diff => "a lasting difference",
            Trouble::Shown(symptom) => symptom.in_words(),
            Trouble::Crash => "a crash",
        };
        let dot = if fix.path.is_empty() { "" } else { "." };
        format!("{resource_type}{dot}{}\n  {} fixes {trouble}: {}\n\n", fix.path, fix.release, fix.link)
    };
    let mut fixes: Vec<_> = BuiltIn::all().iter().flat_map(|provider| provider.fixes(resource_type)).collect();
    fixes.sort_by_key(|fix| (fix.path, fix.release, fix.trouble));
    fixes.dedup_by_key(|fix| (fix.path, fix.release, fix.trouble));
    fixes.into_iter().map(line).collect()
}

/// The measured crashes of a resource type, or the one at `TYPE.PATH`.
fn measured(topic: &str) -> String {
    let resource_type = topic.split('.').next().unwrap_or(topic);
    let crashes = BuiltIn::all()
        .iter()
        .flat_map(|provider| provider.measured_crashes(resource_type).chain(provider.measured_reads(resource_type)));
    let line = |crash: Crash| {
        let what = match crash.trigger() {
            Trigger::LaterEmptyBlock => "an empty block after a filled one",
            Trigger::EmptyElement => "an empty string",
            Trigger::NullElement => "a null element",
            Trigger::ServerAnswer => crash.note.as_deref().unwrap_or_default(),
            _ => "an empty block",
        };
        let when = if crash.action == Some(Operation::Update) { " in an update" } else { "" };
        let evidence = crashes::evidence(&crash, &History::of(&[&crash]));
        format!("{}\n  {what}{when} crashes during {}; {evidence}\n\n", crash.id, crash.phase.name())
    };
    crashes
        .filter(|crash| !crash.seen_in.is_empty() && (topic == resource_type || crash.id == topic))
        .map(line)
        .collect()
}
