//! Weighs the candidates against each trace. The frames are trusted, and the diagnostics only break ties:
//! they blame every resource that the dead process was serving.

use std::collections::{BTreeMap, BTreeSet};

use super::log::Log;
use super::naming::Names;
use super::suspects::Candidate;
use super::trace::{Binary, Trace};
use super::{Crash, Suspect};
use crate::analysis::providers::Provider;
use crate::catalog::built_in::BuiltIn;
use crate::catalog::entry::{self, Entry, Evidence, Phase, Trigger};
use crate::catalog::history::History;
use crate::catalog::pattern::expand_choices;
use crate::catalog::schema::Place;
use crate::catalog::{Catalog, filed_under};
use crate::model::address::{type_of, without_keys};
use crate::model::json::quoted;
use crate::model::path::Path;
use crate::model::value::Value;
use crate::model::version::Constraint;
use crate::rules::crashes::{culprit_and_remedy, evidence};
use crate::rules::wording::{capitalised, clause, or_upgrade};

const MOST_SUSPECTS: usize = 5;
/// A candidate this far behind the best is not worth naming.
const MARGIN: i32 = 15;

pub fn diagnose(log: &Log, candidates: &[Candidate], catalog: &Catalog) -> Vec<Crash> {
    let mut crashes: Vec<Crash> = (log.traces.iter())
        .map(|trace| match &trace.binary {
            Some(binary) => Inquiry::new(log, trace, binary, candidates, catalog).conclude(),
            None => in_terraform(trace),
        })
        .collect();
    if crashes.is_empty() && log.died {
        crashes.push(without_trace(log));
    }
    let suspected: BTreeSet<String> =
        crashes.iter().flat_map(|crash| &crash.suspects).map(|found| found.address.clone()).collect();
    for crash in &mut crashes {
        crash.fix = capitalised(std::mem::take(&mut crash.fix));
        crash
            .bystanders
            .retain(|address| !suspected.contains(address) && !suspected.contains(without_keys(address).as_ref()));
    }
    crashes
}

fn traced(trace: &Trace) -> Crash {
    let top = trace.own_frames().first().copied();
    Crash {
        frame: top.map(|frame| frame.function.clone()),
        line: top.map(|frame| format!("{}.go:{}", frame.file, frame.line)),
        panic: trace.panic.clone(),
        count: trace.count,
        rule: "known-crash",
        ..Crash::default()
    }
}

fn in_terraform(trace: &Trace) -> Crash {
    let crash = traced(trace);
    let place = crash.frame.as_ref().map(|frame| format!(", in {frame}")).unwrap_or_default();
    Crash {
        summary: format!("Terraform itself crashed{place}"),
        cause: "a bug in Terraform or OpenTofu, not in a provider".into(),
        fix: "upgrade it; if the crash remains, report it with the stack trace".into(),
        ..crash
    }
}

fn without_trace(log: &Log) -> Crash {
    let name = log.crashed.as_ref().map(|binary| binary.name.clone());
    Crash {
        summary: format!(
            "{} stopped answering, and the log has no stack trace",
            name.as_deref().unwrap_or("a provider")
        ),
        cause: "the log is cut short, or the process was killed, most often for lack of memory".into(),
        fix: "pass the whole output, standard error included; if there is no trace, check the machine's memory".into(),
        version: log.crashed.as_ref().and_then(|binary| binary.version).map(|version| version.to_string()),
        provider: name,
        phase: log.phase,
        count: 1,
        possibly_created: log
            .unfinished
            .iter()
            .filter(|(_, creating)| **creating)
            .map(|(address, _)| address.clone())
            .collect(),
        rule: "known-crash",
        ..Crash::default()
    }
}

struct Inquiry<'i> {
    log: &'i Log,
    trace: &'i Trace,
    provider: Provider,
    phase: Option<Phase>,
    names: Names,
    frame: &'i str,
    candidates: Vec<Candidate>,
}

impl<'i> Inquiry<'i> {
    fn new(log: &'i Log, trace: &'i Trace, binary: &Binary, context: &[Candidate], catalog: &Catalog) -> Self {
        let name = filed_under(&binary.name);
        let frames = trace.own_frames();
        let phase = trace.phase().or(log.phase);
        let ours = |candidate: &&Candidate| {
            candidate.provider.as_ref().is_some_and(|provider| filed_under(provider.name()) == name)
        };
        // A plan shows what an apply was given. What crashed earlier is in no plan, only in the source.
        let planned = phase.is_none_or(|phase| phase == Phase::Apply) && context.iter().any(|found| found.planned);
        let from_source = !planned && context.iter().any(|found| !found.planned);
        let candidates: Vec<_> =
            context.iter().filter(ours).filter(|found| found.planned != from_source).cloned().collect();
        let known = candidates.first().and_then(|found| found.provider.clone());
        let mut provider = known.unwrap_or(Provider { source: binary.name.clone(), versions: Constraint::default() });
        provider.versions = binary.version.map_or(provider.versions, Constraint::exactly);
        let mut inquiry = Self {
            log,
            trace,
            provider,
            phase,
            names: Names::of(name, &frames),
            frame: frames.first().map_or("", |frame| &frame.function),
            candidates,
        };
        inquiry.add_from_log(catalog);
        inquiry
    }

    fn is_ours(&self, address: &str) -> bool {
        let prefix = filed_under(self.provider.name());
        type_of(&without_keys(address)).strip_prefix(prefix).is_some_and(|rest| rest.starts_with('_'))
    }

    fn has_frame(&self, entry: &entry::Crash) -> bool {
        entry.frames.iter().any(|frame| self.frame == frame || self.frame.ends_with(&format!(".{frame}")))
    }

    /// Resources that only the log names, and what the catalog says crashes in this frame for their types.
    fn add_from_log(&mut self, catalog: &Catalog) {
        let name = filed_under(self.provider.name());
        let built_in = BuiltIn::named(name);
        let written =
            built_in.into_iter().flat_map(BuiltIn::entries).chain([catalog.user]).flat_map(|entries| &entries.crash);
        let measured = built_in.into_iter().flat_map(BuiltIn::all_measured_crashes);
        let mut entries: Vec<entry::Crash> =
            written.cloned().chain(measured).filter(|entry| self.has_frame(entry)).collect();
        entries.retain(|entry| History::of(&[entry]).severity(&self.provider.versions).is_some());

        let seen: BTreeSet<&str> = self.candidates.iter().map(|found| found.suspect.address.as_str()).collect();
        let addresses: BTreeSet<&String> = self.log.blamed.iter().chain(self.log.unfinished.keys()).collect();
        let unseen = addresses.into_iter().filter(|address| {
            self.is_ours(address) && !seen.contains(address.as_str()) && !seen.contains(without_keys(address).as_ref())
        });
        let mut named: Vec<_> =
            unseen.map(|address| Candidate::named(address.clone(), type_of(&without_keys(address)))).collect();
        let is_named = |candidate: &Candidate| self.names.type_likeness(&candidate.resource_type) == 2;
        if self.candidates.is_empty() && !named.iter().any(is_named) {
            let types = entries.iter().flat_map(|entry| &entry.types).flat_map(|glob| expand_choices(&glob.0));
            let best = types.min_by_key(|name| -self.names.type_likeness(name));
            named.extend(best.or(self.names.resource_type.clone()).map(|resource_type| {
                let address = if resource_type == "provider" {
                    format!("provider[\"{}\"]", self.provider.source)
                } else {
                    format!("{resource_type}.*")
                };
                Candidate::named(address, &resource_type)
            }));
        }
        for whole in named {
            let at_paths = self.at_known_paths(&whole, &entries, catalog);
            self.candidates.extend(at_paths.into_iter().chain([whole]));
        }
    }

    /// A candidate for each path of a resource's type at which one of `entries` crashes.
    fn at_known_paths(&self, whole: &Candidate, entries: &[entry::Crash], catalog: &Catalog) -> Vec<Candidate> {
        let name = filed_under(self.provider.name());
        let shape = catalog.shape(name, &whole.resource_type, &self.provider.versions, &Value::Null);
        let mut by_path: BTreeMap<Path, Candidate> = BTreeMap::new();
        for entry in entries.iter().filter(|entry| entry.head().covers(name, &whole.resource_type)) {
            let oddity = Some(entry.trigger).filter(|trigger| *trigger != Trigger::ServerAnswer);
            let patterns = entry.paths.iter().flat_map(|path| expand_choices(path));
            let paths: Vec<Path> = match oddity {
                Some(_) => patterns
                    .map(|pattern| Path::from_dotted(pattern.rsplit("**.").next().unwrap_or_default()))
                    .collect(),
                None => vec![Path::default()],
            };
            for path in &paths {
                let suspect = Suspect { path: path.dotted(), ..whole.suspect.clone() };
                let candidate = || Candidate { suspect, oddity, path: path.clone(), ..whole.clone() };
                by_path.entry(path.clone()).or_insert_with(candidate).entries.push(entry.clone());
            }
        }
        // One entry can cover several types, each with its own path.
        let is_block = |path: &Path| Place::root(shape.as_ref()).at(path).is_block();
        if by_path.keys().any(is_block) {
            by_path.retain(|path, _| is_block(path));
        }
        by_path.into_values().collect()
    }

    fn score(&self, candidate: &Candidate) -> i32 {
        let address = &candidate.suspect.address;
        let panic = self.trace.panic.as_deref().unwrap_or_default();
        let oddity = match candidate.oddity {
            _ if candidate.entries.iter().any(|entry| self.has_frame(entry)) => 100,
            None => 0,
            // A value that is nil where a block or a string should be.
            Some(Trigger::EmptyElement) if panic.contains("is nil, not string") => 20,
            Some(Trigger::EmptyElement) => -30,
            Some(_) if panic.contains("is nil, not map") => 20,
            Some(_) if self.frame.to_ascii_lowercase().contains("expand") && !panic.contains("not string") => 5,
            Some(_) => -30,
        };
        let is_provider_block = candidate.resource_type == "provider";
        let wrong_place = self.phase.is_some_and(|phase| is_provider_block != (phase == Phase::Configure))
            || self.log.finished.contains(address);
        oddity
            + 20 * self.names.type_likeness(&candidate.resource_type)
            + self.names.path_likeness(&candidate.path)
            + 5 * i32::from(!candidate.entries.is_empty())
            + 8 * i32::from(self.log.blamed.contains(address))
            + 8 * i32::from(self.log.unfinished.contains_key(address))
            + if wrong_place { -200 } else { i32::from(is_provider_block) }
    }

    fn conclude(self) -> Crash {
        let mut ranked: Vec<(i32, &Candidate)> =
            self.candidates.iter().map(|found| (self.score(found), found)).collect();
        ranked.sort_by_key(|(score, _)| -score);
        let best = ranked.first().map_or(0, |(score, _)| *score);
        ranked.retain(|(score, _)| *score > 0 && *score > best - MARGIN);
        let likeness = |found: &Candidate| self.names.type_likeness(&found.resource_type);
        let best_likeness = ranked.first().map_or(0, |(_, found)| likeness(found));
        ranked.retain(|(_, found)| likeness(found) >= best_likeness);
        let mut seen = BTreeSet::new();
        ranked.retain(|(_, found)| seen.insert((&found.suspect.address, &found.suspect.path)));
        let first = ranked.first().map(|(_, found)| *found);

        let phase = self.phase.map(|phase| format!(" during {}", phase.name())).unwrap_or_default();
        let place = if self.frame.is_empty() { String::new() } else { format!(", in {}", self.frame) };
        let suspected = |address: &String| ranked.iter().any(|(_, found)| found.suspect.address == *address);
        // An expander runs before the request is sent.
        let unsent = |address: &String| self.frame.starts_with("expand") && ranked.len() == 1 && suspected(address);
        let creating = self
            .log
            .unfinished
            .iter()
            .filter(|(address, creating)| **creating && self.is_ours(address) && !unsent(address));
        let crash = Crash {
            provider: Some(self.provider.name().to_owned()),
            version: self.provider.versions.exact().map(|version| version.to_string()),
            phase: self.phase,
            summary: format!("{} crashed{phase}{place}", self.provider.label()),
            suspects: ranked.iter().take(MOST_SUSPECTS).map(|(_, found)| found.suspect.clone()).collect(),
            bystanders: self
                .log
                .blamed
                .iter()
                .filter(|address| self.is_ours(address) && !suspected(address) && first.is_some())
                .cloned()
                .collect(),
            possibly_created: creating.map(|(address, _)| address.clone()).collect(),
            rule: if first
                .is_some_and(|found| matches!(found.oddity, Some(Trigger::EmptyBlock | Trigger::LaterEmptyBlock)))
            {
                "empty-block-crash"
            } else {
                "known-crash"
            },
            ..traced(self.trace)
        };
        match first {
            Some(found) if found.entries.iter().any(|entry| self.has_frame(entry)) => self.known(found, crash),
            _ => self.guessed(first, crash),
        }
    }

    fn known(&self, first: &Candidate, crash: Crash) -> Crash {
        let entries: Vec<&entry::Crash> = first.entries.iter().filter(|entry| self.has_frame(entry)).collect();
        let history = History::of(&entries);
        let text = |field: fn(&entry::Crash) -> &Option<String>| {
            entries.iter().find_map(|entry| field(entry).as_deref()).map(clause)
        };
        let (cause, remedy) = culprit_and_remedy(entries[0].trigger, first.path.last_name(), &first.resource_type);
        let best = entries.iter().find(|entry| entry.evidence == Evidence::Measured).unwrap_or(&entries[0]);
        let details = [
            text(|entry| &entry.note).map(|note| format!("why: {note}")),
            Some(evidence(best, &history)),
            text(|entry| &entry.aftermath).map(|aftermath| format!("now: {aftermath}")),
        ];
        Crash {
            cause,
            known: true,
            details: details.into_iter().flatten().collect(),
            fix: text(|entry| &entry.fix)
                .map_or_else(|| format!("{remedy}{}", or_upgrade(&self.provider, history.way_out())), str::to_owned),
            ..crash
        }
    }

    fn guessed(&self, first: Option<&Candidate>, crash: Crash) -> Crash {
        let upgrade = format!("upgrade {}, and report the crash if it remains", self.provider.short_source());
        let hint = if self.candidates.iter().any(|found| found.provider.is_some()) {
            ""
        } else {
            ". Give --plan or --dir to find the block"
        };
        let (cause, fix) = match first.and_then(|found| Some((found, found.oddity?))) {
            Some((found, trigger)) => {
                let (culprit, remedy) = culprit_and_remedy(trigger, found.path.last_name(), &found.resource_type);
                (culprit, format!("{remedy}; or {upgrade}"))
            }
            None if self.trace.panic.as_deref().is_some_and(|panic| panic.contains("is nil, not")) => {
                (format!("an empty block or list element that {} reads", self.frame), upgrade + hint)
            }
            None => ("an answer from the server, or a value, that the provider does not expect".into(), upgrade + hint),
        };
        Crash {
            cause: format!("a guess, since the catalog does not have this crash: {cause}"),
            fix,
            catalog_entry: first.filter(|found| found.provider.is_some()).map(|found| self.entry_for(found)),
            ..crash
        }
    }

    fn entry_for(&self, first: &Candidate) -> String {
        let trigger = match first.oddity {
            Some(Trigger::EmptyBlock | Trigger::LaterEmptyBlock) => "empty-block",
            Some(Trigger::EmptyElement | Trigger::NullElement) => "empty-element",
            Some(_) => "set",
            None => "server-answer",
        };
        let id =
            format!("{}-{}", first.resource_type, if first.path.is_empty() { "crash" } else { first.path.last_name() });
        let list = |key: &str, value: &str| (!value.is_empty()).then(|| format!("{key} = [{}]", quoted(value)));
        let lines = [
            Some(format!("[[crash]]\nid = {}", quoted(&id.replace('_', "-")))),
            (first.resource_type == "provider")
                .then(|| format!("provider = {}", quoted(filed_under(self.provider.name())))),
            list("types", &first.resource_type),
            list("paths", &first.path.dotted()),
            Some(format!("trigger = \"{trigger}\"")),
            self.phase.map(|phase| format!("phase = \"{}\"", phase.name())),
            list("frames", self.frame),
            list("seen-in", &self.provider.versions.exact().map(|version| version.to_string()).unwrap_or_default()),
            Some("evidence = \"reported\"".to_owned()),
        ];
        lines.into_iter().flatten().map(|line| line + "\n").collect()
    }
}
