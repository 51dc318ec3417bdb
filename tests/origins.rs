//! Where changes come from: in recorded histories, and in constructed repositories of every shape that git has.

mod common;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use common::{binary_plan, command, loud, plan, read_json, repository, seeded, update};
use proptest::sample::select;
use proptest::test_runner::{Config, TestRunner};
use serde_json::{Value, json};
use tfphantom::findings::{InputReport, Report};

/// A repository in a temporary folder, which leaves room beside it for clones.
struct Checkout {
    root: PathBuf,
    _folder: Option<tempfile::TempDir>,
}

impl Checkout {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let checkout = Self { root: folder.path().join("repository"), _folder: Some(folder) };
        fs::create_dir(&checkout.root).unwrap();
        checkout.git("init --initial-branch=main");
        checkout.write(".git/info/exclude", "plan.json\n");
        checkout
    }

    fn beside(&self, name: &str) -> Self {
        Self { root: self.root.with_file_name(name), _folder: None }
    }

    fn git(&self, words: &str) -> String {
        let mut git = std::process::Command::new("git");
        git.current_dir(&self.root).env("GIT_CONFIG_GLOBAL", self.root.join("none")).env("GIT_CONFIG_NOSYSTEM", "1");
        git.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").env_remove("GIT_WORK_TREE");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always"]);
        let output = git.args(words.split(' ')).output().unwrap();
        assert!(output.status.success(), "git {words}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn commit(&self, files: &[(&str, &str)]) {
        files.iter().for_each(|(name, text)| self.write(name, text));
        self.git("add --all");
        self.git("commit --allow-empty --message=step");
    }

    fn run(&self, arguments: &str, variables: &[(&str, &str)]) -> Report {
        let arguments = Vec::from_iter(arguments.split(' ').chain(["--format", "json"]));
        let output = command(&self.root, &arguments).envs(variables.iter().copied()).output().unwrap();
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("no report: {output:?}"))
    }

    fn check(&self, plan: &Value, options: &str, variables: &[(&str, &str)]) -> InputReport {
        self.write("plan.json", plan.to_string());
        self.run(format!("check plan.json {options}").trim(), variables).inputs.remove(0)
    }

    /// The origins of the constructed plan's changes.
    fn origins(&self, options: &str, variables: &[(&str, &str)]) -> Vec<String> {
        summary(&self.check(&two_changes(), options, variables))
    }
}

fn origins_of(input: &InputReport, address: &str) -> BTreeSet<&'static str> {
    let changes = input.changes.iter().filter(|change| change.address == address);
    changes.flat_map(|change| &change.origins).map(|origin| origin.origin.name()).collect()
}

/// Each origin as `address origin file:line`.
fn summary(input: &InputReport) -> Vec<String> {
    let mut all = Vec::new();
    for change in &input.changes {
        for origin in &change.origins {
            let place = origin.file.as_ref().zip(origin.line).map(|(file, line)| format!(" {file}:{line}"));
            all.push(format!("{} {}{}", change.address, origin.origin.name(), place.unwrap_or_default()));
        }
    }
    all.sort();
    all
}

/// Each file below `top` by its path from there.
fn files_below(top: &Path) -> Vec<(String, Vec<u8>)> {
    let files = walkdir::WalkDir::new(top).sort_by_file_name().into_iter().flatten();
    let describe = |entry: walkdir::DirEntry| {
        let name = entry.path().strip_prefix(top).unwrap().to_string_lossy().replace('\\', "/");
        (name, fs::read(entry.path()).unwrap())
    };
    files.filter(|entry| entry.file_type().is_file()).map(describe).collect()
}

/// One of `tests/histories/`, checked out.
struct History {
    checkout: Checkout,
    truth: Value,
    plan: Value,
}

impl History {
    fn all() -> impl Iterator<Item = Self> {
        let entries = fs::read_dir(repository().join("tests/histories")).unwrap();
        let folders: BTreeSet<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
        folders.into_iter().filter(|folder| folder.is_dir()).map(|folder| Self::replay(&folder))
    }

    fn replay(folder: &Path) -> Self {
        let (checkout, truth) = (Checkout::new(), read_json(folder.join("truth.json")));
        let lay = |layer: &str| {
            for (name, content) in files_below(&folder.join(layer)) {
                checkout.write(name.replace("dot-", "."), content);
            }
        };
        for (index, commit) in truth["commits"].as_array().unwrap().iter().enumerate() {
            lay(&(index + 1).to_string());
            texts(&commit["deletes"]).iter().for_each(|name| fs::remove_file(checkout.root.join(name)).unwrap());
            checkout.commit(&[]);
        }
        lay("untracked");
        Self { plan: read_json(folder.join("plan.json")), checkout, truth }
    }

    fn check(&self, plan: &Value, base: &str) -> InputReport {
        let path = format!("{}/plan.json", self.truth["dir"].as_str().unwrap());
        self.checkout.write(&path, plan.to_string());
        self.checkout.run(&format!("check {path} --since {base}"), &[]).inputs.remove(0)
    }

    /// The texts that stand once in all tracked files, in quotes, and that an argument of the plan holds.
    fn unique_literals(&self) -> Vec<(String, String)> {
        let read = |name: &str| (name.to_owned(), fs::read_to_string(self.checkout.root.join(name)).unwrap());
        let files: Vec<_> = self.checkout.git("ls-files").lines().map(read).collect();
        let is_plain = |text: &&str| {
            text.len() >= 5 && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.:/".contains(&byte))
        };
        let is_unique = |text: &&str| files.iter().map(|(_, all)| all.matches(text).count()).sum::<usize>() == 1;
        let mut found = Vec::new();
        for (name, content) in files.iter().filter(|(name, _)| !name.ends_with(".lock.hcl")) {
            let lines = content.lines().filter(|line| line.contains('=') && !line.trim_start().starts_with('#'));
            let quoted = lines.flat_map(|line| line.split('"').skip(1).step_by(2)).filter(is_plain).filter(is_unique);
            let planned = quoted.filter(|text| !self.changes_if_edited(text).is_empty());
            found.extend(planned.map(|text| (name.clone(), text.to_owned())));
        }
        found
    }

    /// The changes that the plan would have if only that text had been edited.
    fn changes_if_edited(&self, text: &str) -> Vec<Value> {
        let as_edited = |entry: &Value| {
            let mut after = entry["change"]["after"].as_object()?.clone();
            // `terraform_data` repeats its former input there.
            after.remove("output");
            let after = Value::from(after);
            let before = with_suffix(&after, text);
            let mut entry = entry.clone();
            entry.as_object_mut()?.retain(|name, _| name != "action_reason" && name != "previous_address");
            entry["change"] = json!({"actions": ["update"], "before": before, "after": after, "after_unknown": {}});
            (before != after && entry["mode"] == "managed").then_some(entry)
        };
        self.plan["resource_changes"].as_array().unwrap().iter().filter_map(as_edited).collect()
    }
}

fn texts(list: &Value) -> BTreeSet<&str> {
    list.as_array().into_iter().flatten().map(|text| text.as_str().unwrap()).collect()
}

fn with_suffix(value: &Value, text: &str) -> Value {
    match value {
        Value::String(own) => own.replace(text, &format!("{text}0")).into(),
        Value::Array(items) => items.iter().map(|item| with_suffix(item, text)).collect(),
        Value::Object(entries) => entries.iter().map(|(key, inner)| (key.clone(), with_suffix(inner, text))).collect(),
        other => other.clone(),
    }
}

#[test]
fn recorded_changes_get_their_origins_and_lines() {
    let mut wrong = Vec::new();
    for history in History::all() {
        let input = history.check(&history.plan, "HEAD~1");
        let lines = summary(&input);
        for change in history.truth["changes"].as_array().unwrap() {
            let address = change["address"].as_str().unwrap();
            let (got, expected) = (origins_of(&input, address), texts(&change["origins"]));
            let is_named = got.is_superset(&expected) || !got.is_disjoint(&texts(&change["or"]));
            let is_accused = got.contains("unprompted") && !expected.contains("unprompted");
            let places = texts(&change["at"]);
            let has_line = places.iter().any(|place| lines.contains(&format!("{address} edit {place}")));
            if !is_named || is_accused || !(has_line || places.is_empty()) {
                wrong.push(format!("{change} got {got:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_change_that_an_edit_caused_is_never_unprompted() {
    for history in History::all() {
        let (checkout, literals) = (&history.checkout, history.unique_literals());
        if literals.is_empty() {
            continue;
        }
        let config = Config { cases: (seeded().cases / 32).max(1), max_shrink_iters: 0, ..seeded() };
        let outcome = TestRunner::new(config).run(&select(literals), |(file, text)| {
            let now = fs::read_to_string(checkout.root.join(&file)).unwrap();
            checkout.commit(&[(&file, &now.replace(&text, &format!("{text}0")))]);
            checkout.write(&file, &now);
            let mut plan = history.plan.clone();
            plan["resource_changes"] = history.changes_if_edited(&text).into();
            plan["resource_drift"] = json!([]);
            let input = history.check(&plan, "HEAD");
            checkout.git("reset --hard HEAD~1");
            proptest::prop_assert!(!input.changes.is_empty());
            for change in &input.changes {
                let got = origins_of(&input, &change.address);
                proptest::prop_assert!(!got.is_empty() && !got.contains("unprompted"), "{}: {got:?}", change.address);
            }
            Ok(())
        });
        outcome.unwrap();
    }
}

fn source(size: &str) -> String {
    format!("resource \"acme_disk\" \"edited\" {{\n  size = \"{size}\"\n}}\n\nresource \"acme_disk\" \"steady\" {{}}\n")
}

/// Of `source("large")`, after `source("small")` was applied to a server that fills in a zone.
fn two_changes() -> Value {
    plan([
        update("acme_disk.edited", json!({"size": "small"}), json!({"size": "large"})),
        update("acme_disk.steady", json!({"zone": "1"}), json!({"zone": null})),
    ])
}

const TOLD_APART: [&str; 2] = ["acme_disk.edited edit main.tf:2", "acme_disk.steady unprompted"];

/// On the branch `topic`, which edits the size and then something else. `main` has moved on too.
fn on_branch() -> Checkout {
    let checkout = Checkout::new();
    checkout.commit(&[("main.tf", &source("small"))]);
    checkout.git("branch topic");
    checkout.commit(&[("README", "later")]);
    checkout.git("checkout topic");
    checkout.commit(&[("main.tf", &source("large"))]);
    checkout.commit(&[("NOTES", "unrelated")]);
    checkout
}

fn clone_of(origin: &Checkout, options: &str) -> Checkout {
    origin.git(&format!("clone --no-local {options} . ../clone"));
    origin.beside("clone")
}

#[test]
fn a_branch_is_compared_with_the_default_branch_which_has_no_base_itself() {
    let checkout = on_branch();
    assert_eq!(checkout.origins("", &[]), TOLD_APART);
    checkout.git("checkout --detach");
    assert_eq!(checkout.origins("", &[]), TOLD_APART);
    checkout.git("checkout main");
    checkout.git("merge --no-edit topic");
    assert!(checkout.origins("", &[]).is_empty());
    assert_eq!(checkout.origins("--since HEAD~1", &[]), TOLD_APART);
    assert_eq!(checkout.origins("--since HEAD", &[]), ["acme_disk.edited earlier-edit", TOLD_APART[1]]);
    checkout.git("checkout --detach");
    assert!(checkout.origins("", &[]).is_empty());
}

#[test]
fn each_host_names_the_target_of_a_pull_request() {
    let origin = on_branch();
    origin.git("branch --move main release");
    let (clone, target) = (clone_of(&origin, "--branch=topic"), origin.git("rev-parse release"));
    assert!(clone.origins("", &[("SYSTEM_PULLREQUEST_TARGETBRANCH", "$(unset)")]).is_empty());
    for variable in [
        ("SYSTEM_PULLREQUEST_TARGETBRANCH", "refs/heads/release"),
        ("SYSTEM_PULLREQUEST_TARGETBRANCH", "release"),
        ("BUILD_SOURCEBRANCH", "refs/heads/gh-readonly-queue/release/pr-7-0123abc"),
        ("GITHUB_BASE_REF", "release"),
        ("GITHUB_REF", "refs/heads/gh-readonly-queue/release/pr-7-0123abc"),
        ("CI_EXTERNAL_PULL_REQUEST_TARGET_BRANCH_NAME", "release"),
        ("CI_MERGE_REQUEST_DIFF_BASE_SHA", &origin.git("merge-base release topic")),
        ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "release"),
        ("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", &target),
        ("BASE_BRANCH_NAME", "release"),
    ] {
        assert_eq!(clone.origins("", &[variable]), TOLD_APART, "{variable:?}");
    }
}

#[test]
fn a_hosts_merge_commit_needs_only_its_parents() {
    let origin = on_branch();
    origin.git("checkout -b merged main");
    origin.git("merge --no-edit topic");
    let (clone, built) = (clone_of(&origin, "--depth=2"), origin.git("rev-parse HEAD"));
    for [target, built_ref, built_commit] in [
        ["GITHUB_BASE_REF", "GITHUB_REF", "GITHUB_SHA"],
        ["SYSTEM_PULLREQUEST_TARGETBRANCH", "BUILD_SOURCEBRANCH", "BUILD_SOURCEVERSION"],
    ] {
        let variables = [(target, "main"), (built_ref, "refs/pull/7/merge"), (built_commit, &built)];
        assert_eq!(clone.origins("", &variables), TOLD_APART, "{target}");
        assert_eq!(clone.origins("", &variables[1..]), TOLD_APART, "without {target}");
    }
}

#[test]
fn a_commit_with_one_parent_is_not_the_hosts_merge() {
    let checkout = on_branch();
    let built = checkout.git("rev-parse HEAD");
    let variables = [("GITHUB_BASE_REF", "main"), ("GITHUB_REF", "refs/pull/7/merge"), ("GITHUB_SHA", &built)];
    assert_eq!(checkout.origins("", &variables), TOLD_APART);
}

#[test]
fn the_target_itself_is_not_compared_with_itself() {
    let origin = on_branch();
    origin.git("checkout main");
    origin.git("merge --no-edit topic");
    let input = clone_of(&origin, "--depth=1").check(&two_changes(), "", &[("GITHUB_BASE_REF", "main")]);
    assert!(input.base.is_none() && summary(&input).is_empty(), "{:?}", summary(&input));
}

#[test]
fn a_base_that_cannot_be_found_claims_nothing_and_says_what_to_do() {
    let origin = on_branch();
    let shallow = clone_of(&origin, "--depth=1");
    for (checkout, variable, remedy) in [
        (&shallow, ("GITHUB_BASE_REF", "main"), "fetch-depth: 0"),
        (&shallow, ("GITHUB_REF", "refs/heads/gh-readonly-queue/release/v1/pr-7-0123abc"), "target, release/v1;"),
        (&shallow, ("SYSTEM_PULLREQUEST_TARGETBRANCH", "main"), "fetchDepth: 0"),
        (&shallow, ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main"), "GIT_DEPTH: 0"),
        (&origin, ("PATH", origin.root.to_str().unwrap()), "`git` program was not found"),
    ] {
        let input = checkout.check(&two_changes(), "", &[variable]);
        assert!(input.error.is_none() && summary(&input).is_empty(), "{variable:?}");
        assert!(input.notices.iter().any(|notice| notice.contains(remedy)), "{:?}", input.notices);
    }
    assert!(shallow.check(&two_changes(), "--since main", &[]).error.unwrap().contains("--unshallow"));
    fs::remove_dir_all(shallow.root.join(".git")).unwrap();
    assert!(shallow.check(&two_changes(), "--since main", &[]).error.unwrap().contains("needs a git repository"));
}

#[test]
fn an_unprompted_replacement_is_an_error_only_where_the_history_is_whole() {
    let mut plan = two_changes();
    plan["resource_changes"][1]["change"]["actions"] = json!(["delete", "create"]);
    plan["resource_changes"][1]["change"]["replace_paths"] = json!([["zone"]]);
    let origin = on_branch();
    origin.commit(&[]);
    for (checkout, severity) in [(&origin, "error"), (&clone_of(&origin, "--depth=3"), "warning")] {
        checkout.write("plan.json", plan.to_string());
        let found = loud(&checkout.run("check plan.json --since HEAD~1", &[]));
        assert!(found.contains(&format!("{severity} unprompted-change acme_disk.steady zone")), "{found:?}");
    }
}

#[test]
fn a_worktree_has_its_own_head() {
    let checkout = on_branch();
    checkout.git("checkout main");
    checkout.git("worktree add ../other topic");
    assert_eq!(checkout.beside("other").origins("", &[]), TOLD_APART);
}

#[test]
fn a_renamed_file_is_no_edit_and_an_uncommitted_one_is() {
    let checkout = Checkout::new();
    checkout.commit(&[("disks.tf", &source("small"))]);
    checkout.git("mv disks.tf main.tf");
    checkout.write("main.tf", source("large"));
    assert_eq!(checkout.origins("--since HEAD", &[]), TOLD_APART);
}

#[test]
fn an_edit_that_was_applied_on_the_branch_and_taken_back_is_not_unprompted() {
    let checkout = Checkout::new();
    checkout.commit(&[("main.tf", &source("large"))]);
    checkout.git("checkout -b topic");
    checkout.commit(&[("main.tf", &source("small"))]);
    checkout.write("main.tf", source("large"));
    assert_eq!(checkout.origins("", &[]), ["acme_disk.edited earlier-edit", TOLD_APART[1]]);
    checkout.commit(&[]);
    assert_eq!(checkout.origins("", &[]), ["acme_disk.edited earlier-edit", TOLD_APART[1]]);
}

#[test]
fn an_earlier_edit_is_found_in_a_file_that_has_since_been_renamed() {
    let checkout = Checkout::new();
    checkout.commit(&[("disks.tf", &source("small"))]);
    checkout.commit(&[("disks.tf", &source("large"))]);
    let edit = checkout.git("rev-parse HEAD");
    checkout.git("mv disks.tf main.tf");
    checkout.commit(&[]);
    let input = checkout.check(&two_changes(), "--since HEAD", &[]);
    let commits = input.changes.iter().flat_map(|change| &change.origins).filter_map(|origin| origin.commit.as_ref());
    assert_eq!(Vec::from_iter(commits), [&edit]);
}

const READS_FILE: &str =
    "resource \"acme_disk\" \"edited\" {\n  size = file(\"shared/size\")\n}\n\nresource \"acme_disk\" \"steady\" {}\n";

#[test]
fn a_submodule_is_read_at_the_commit_that_the_base_has() {
    let checkout = Checkout::new();
    checkout.git("init ../library");
    checkout.beside("library").commit(&[("size", "small")]);
    checkout.git("submodule add ../library shared");
    checkout.commit(&[("main.tf", READS_FILE)]);
    checkout.beside("repository/shared").commit(&[("size", "large")]);
    checkout.commit(&[]);
    assert_eq!(checkout.origins("--since HEAD~1", &[]), ["acme_disk.edited edit shared/size:1", TOLD_APART[1]]);
    assert_eq!(checkout.origins("--since HEAD", &[]), ["acme_disk.edited earlier-edit", TOLD_APART[1]]);
}

#[cfg(unix)]
#[test]
fn an_earlier_edit_is_found_behind_a_link() {
    let checkout = Checkout::new();
    std::os::unix::fs::symlink("common/disks.tf", checkout.root.join("main.tf")).unwrap();
    checkout.commit(&[("common/disks.tf", &source("small"))]);
    checkout.commit(&[("common/disks.tf", &source("large"))]);
    assert_eq!(checkout.origins("--since HEAD", &[]), ["acme_disk.edited earlier-edit", TOLD_APART[1]]);
}

#[cfg(unix)]
#[test]
fn a_link_leads_where_it_led_at_the_base() {
    let checkout = Checkout::new();
    let link = checkout.root.join("shared");
    std::os::unix::fs::symlink("one", &link).unwrap();
    checkout.commit(&[("main.tf", READS_FILE), ("one/size", "small"), ("two/size", "large")]);
    fs::remove_file(&link).unwrap();
    std::os::unix::fs::symlink("two", &link).unwrap();
    assert_eq!(checkout.origins("--since HEAD", &[]), ["acme_disk.edited edit shared/size:1", TOLD_APART[1]]);
}

#[test]
fn line_ends_are_an_edit_only_where_git_did_not_make_them() {
    let mut plan = two_changes();
    plan["resource_changes"][0] = update("acme_disk.edited", json!({"size": "a\n"}), json!({"size": "a\r\n"}));
    let origin = Checkout::new();
    origin.commit(&[("main.tf", READS_FILE), ("shared/size", "a\n")]);
    let converted = clone_of(&origin, "--config=core.autocrlf=true");
    assert_eq!(origins_of(&converted.check(&plan, "--since HEAD", &[]), "acme_disk.edited"), ["unprompted"].into());
    origin.git("config core.autocrlf false");
    origin.write("shared/size", "a\r\n");
    assert_eq!(origins_of(&origin.check(&plan, "--since HEAD", &[]), "acme_disk.edited"), ["edit"].into());
}

#[test]
fn a_renamed_file_had_the_line_ends_that_git_gives_it() {
    let origin = Checkout::new();
    origin.commit(&[("main.tf", &READS_FILE.replace("shared/size", "shared/old")), ("shared/old", "a\n")]);
    origin.git("mv shared/old shared/size");
    origin.commit(&[("main.tf", READS_FILE)]);
    let mut plan = two_changes();
    plan["resource_changes"][0] = update("acme_disk.edited", json!({"size": "a\n"}), json!({"size": "a\r\n"}));
    let converted = clone_of(&origin, "--config=core.autocrlf=true");
    assert!(!origins_of(&converted.check(&plan, "--since HEAD~1", &[]), "acme_disk.edited").contains("edit"));
}

/// A link and an ignored copy stand in for a file system that ignores case.
#[cfg(target_os = "linux")]
#[test]
fn a_folder_is_found_at_the_base_in_whatever_case_it_is_written() {
    let checkout = Checkout::new();
    checkout.write(".git/info/exclude", "plan.json\n.GIT\nLive\n");
    checkout.commit(&[("live/main.tf", &source("small"))]);
    checkout.commit(&[("live/main.tf", &source("large"))]);
    checkout.write("Live/main.tf", source("large"));
    std::os::unix::fs::symlink(".git", checkout.root.join(".GIT")).unwrap();
    let expected = TOLD_APART.map(|origin| origin.replace("main.tf", "Live/main.tf"));
    assert_eq!(checkout.origins("--since HEAD~1 --dir Live", &[]), expected);
}

#[test]
fn a_binary_plan_is_compared_by_the_source_that_it_holds() {
    let (checkout, time) = (on_branch(), "2026-01-01T00:00:00Z");
    let mut plan = two_changes();
    plan["timestamp"] = time.into();
    checkout.write("tfplan", binary_plan(time, &[("tfconfig/m-/main.tf", &source("large"))]));
    checkout.write("plan.json", plan.to_string());
    checkout.write("main.tf", source("small"));
    let report = checkout.run("check . --since main", &[]);
    assert_eq!(summary(&report.inputs[0]), TOLD_APART);
}

#[test]
fn a_plan_that_was_made_from_other_source_is_not_accused() {
    let checkout = Checkout::new();
    checkout.commit(&[("main.tf", &source("small"))]);
    assert_eq!(checkout.origins("--since HEAD", &[])[0], "acme_disk.edited undetermined");
    checkout.commit(&[("main.tf", "resource \"acme_disk\" \"another\" {}\n")]);
    assert!(checkout.origins("--since HEAD", &[]).is_empty());
}

#[test]
fn edits_of_single_blocks_and_of_unlisted_default_tags_are_found() {
    let configuration = |tags: &str, timeouts: &str| {
        let provider = format!("provider \"acme\" {{\n  default_tags = {{ {tags} }}\n}}\n");
        provider + &source("large").replace("{}", &format!("{{\n  timeouts {{\n    {timeouts}\n  }}\n}}"))
    };
    let checkout = Checkout::new();
    checkout.commit(&[("main.tf", &configuration("team = \"a\"", "create = \"5m\""))]);
    checkout.commit(&[("main.tf", &configuration("", ""))]);
    let plan = plan([
        update("acme_disk.edited", json!({"all_tags": {"team": "a"}}), json!({"all_tags": {}})),
        update("acme_disk.steady", json!({"timeouts": {"create": "5m"}}), json!({"timeouts": {"create": null}})),
    ]);
    let input = checkout.check(&plan, "--since HEAD~1", &[]);
    for address in ["acme_disk.edited", "acme_disk.steady"] {
        assert_eq!(origins_of(&input, address), ["edit"].into(), "{address}");
    }
}

#[test]
fn a_finding_in_a_terragrunt_file_is_placed_from_the_working_folder() {
    let history = History::replay(&repository().join("tests/histories/k8s-terragrunt-inputs"));
    let findings = history.check(&history.plan, "HEAD~1").findings;
    let files: Vec<&str> = findings.iter().filter_map(|found| Some(found.location.as_ref()?.file.as_str())).collect();
    assert!(files.contains(&"live/prod/workers/terragrunt.hcl"), "{files:?}");
}

#[test]
fn neither_the_working_tree_nor_the_index_is_touched() {
    for history in History::all().take(3) {
        let root = &history.checkout.root;
        history
            .checkout
            .write(format!("{}/plan.json", history.truth["dir"].as_str().unwrap()), history.plan.to_string());
        // Writing a file again makes the index stale, which tempts git to refresh it.
        let tracked = history.checkout.git("ls-files");
        tracked.lines().for_each(|name| history.checkout.write(name, fs::read(root.join(name)).unwrap()));
        let outside_data_folder =
            || Vec::from_iter(files_below(root).into_iter().filter(|(name, _)| !name.contains(".terraform/")));
        let before = outside_data_folder();
        assert!(history.check(&history.plan, "HEAD~1").base.is_some());
        assert!(before == outside_data_folder());
    }
}

#[test]
fn a_bare_plan_is_suspected_only_where_it_has_the_shape_of_noise() {
    for (before, after, is_suspected) in [
        (json!({"zone": "1"}), json!({"zone": null}), true),
        (json!({"city": "", "on": false}), json!({"city": "Lund", "on": true}), true),
        (json!({"rules": r#"[{"a":1,"b":2}]"#}), json!({"rules": r#"[{"a":1}]"#}), true),
        (json!({"city": null}), json!({"city": "Lund"}), false),
        (json!({"on": false}), json!({"on": true}), false),
        (json!({"city": "", "size": 1}), json!({"city": "Lund", "size": 2}), false),
    ] {
        let input = common::judge(&plan([update("acme_disk.a", before.clone(), after)]));
        assert_eq!(input.findings.iter().any(|found| found.rule == "suspect-change"), is_suspected, "{before}");
    }
    let without_server = update("tls_cert_request.a", json!({"zone": "1"}), json!({"zone": null}));
    let secret = update("acme_disk.a", json!({"key": "Hunter-22"}), json!({"key": "hunter-22"}));
    let secret = common::with(secret, json!({"before_sensitive": {"key": true}, "after_sensitive": {"key": true}}));
    assert!(common::judge(&plan([without_server, secret])).findings.is_empty());
}

/// A disk whose `size` is this expression, beside a root variable.
fn sized_by(variable: &str, size: &str) -> String {
    format!("variable \"size\" {{\n  {variable}\n}}\n{}", source("large").replace("\"large\"", size))
}

#[test]
fn what_a_variable_of_the_last_apply_may_explain_is_an_input() {
    for (declared, values, stored, planned, expected) in [
        ("default = \"large\"", "", json!("small"), json!("large"), "input"),
        ("default = null", "", json!("small"), Value::Null, "input"),
        ("", "size = \"large\"", json!("small"), json!("large"), "input"),
        ("default = \"large\"", "", json!("LARGE"), json!("large"), "unprompted"),
        ("default = \"large\"", "", json!(""), json!("large"), "unprompted"),
        ("", "size = null", json!("small"), Value::Null, "unprompted"),
    ] {
        let checkout = Checkout::new();
        checkout.commit(&[("main.tf", &sized_by(declared, "var.size")), ("terraform.tfvars", values)]);
        let mut plan = two_changes();
        plan["variables"] = json!({"size": {"value": planned}});
        plan["resource_changes"][0] = update("acme_disk.edited", json!({"size": stored}), json!({"size": planned}));
        let origins = summary(&checkout.check(&plan, "--since HEAD", &[]));
        assert_eq!(origins, [&format!("acme_disk.edited {expected}"), TOLD_APART[1]], "{declared}{values} {stored}");
    }
}

#[test]
fn an_object_that_a_dropped_variable_asked_for_goes_as_an_input() {
    let checkout = Checkout::new();
    let main = "variable \"disks\" {\n  default = 0\n}\nresource \"acme_disk\" \"spare\" {\n  count = var.disks\n}\n";
    checkout.commit(&[("main.tf", main)]);
    let mut plan = plan([common::change("acme_disk.spare", &["delete"], json!({"id": "1"}), Value::Null)]);
    plan["resource_changes"][0]["address"] = "acme_disk.spare[0]".into();
    plan["variables"] = json!({"disks": {"value": 0}});
    assert_eq!(summary(&checkout.check(&plan, "--since HEAD", &[])), ["acme_disk.spare[0] input"]);
}

/// `two_changes`, after the edit was applied.
fn one_change() -> Value {
    let (mut plan, large) = (two_changes(), json!({"size": "large"}));
    plan["resource_changes"][0] = common::change("acme_disk.edited", &["no-op"], large.clone(), large);
    plan
}

#[test]
fn a_merged_change_of_the_provider_is_in_doubt_until_a_later_edit_was_applied() {
    let lock = |version| common::lock_file("hashicorp/acme", version);
    let provider = |zone: &str| format!("provider \"acme\" {{\n  default_zone = \"{zone}\"\n}}\n");
    for (file, old, new) in
        [(".terraform.lock.hcl", lock("1.0.0"), lock("2.0.0")), ("provider.tf", provider("1"), provider(""))]
    {
        for (size_before, expected) in [("large", "acme_disk.steady undetermined"), ("small", TOLD_APART[1])] {
            let checkout = Checkout::new();
            checkout.commit(&[("main.tf", &source(size_before)), (file, &old), ("docs/README", "")]);
            checkout.commit(&[(file, &new)]);
            checkout.commit(&[("main.tf", &(source("large") + "# Later.\n"))]);
            assert_eq!(summary(&checkout.check(&one_change(), "--since HEAD", &[])), [expected], "{file}");
        }
    }
}

#[test]
fn what_follows_from_an_earlier_edit_is_not_unprompted() {
    let checkout = Checkout::new();
    checkout.commit(&[("main.tf", &source("small"))]);
    checkout.commit(&[("main.tf", &source("large"))]);
    let replaced = common::change(
        "acme_disk.edited",
        &["delete", "create"],
        json!({"size": "small", "zone": "1"}),
        json!({"size": "large", "zone": null}),
    );
    let replaced = common::with(replaced, json!({"replace_paths": [["size"]]}));
    let derived = update("acme_disk.edited", json!({"size": "small", "iops": 1}), json!({"size": "large", "iops": 9}));
    for change in [replaced, derived] {
        let mut plan = two_changes();
        plan["resource_changes"][0] = change;
        let origins = summary(&checkout.check(&plan, "--since HEAD", &[]));
        assert_eq!(origins, ["acme_disk.edited earlier-edit", TOLD_APART[1]]);
    }
}

#[test]
fn an_earlier_edit_is_found_in_every_kind_of_source_file() {
    let json = |size: &str| json!({"resource": {"acme_disk": {"edited": {"size": size}, "steady": {}}}}).to_string();
    for (file, old, new) in [
        ("main.tofu", source("small"), source("large")),
        ("main.tofu.json", json("small"), json("large")),
        ("main.tf.json", json("small"), json("large")),
    ] {
        let checkout = Checkout::new();
        checkout.commit(&[(file, &old), ("docs/README", "")]);
        checkout.commit(&[(file, &new)]);
        assert_eq!(checkout.origins("--since HEAD", &[]), ["acme_disk.edited earlier-edit", TOLD_APART[1]], "{file}");
    }
}

#[test]
fn reordering_is_an_edit_where_the_plan_shows_a_list_and_the_schema_a_set() {
    let source = |order| format!("resource \"google_compute_instance_group\" \"a\" {{\n  instances = {order}\n}}\n");
    let (old, new) = (json!(["a", "b", "c"]), json!(["c", "a", "b"]));
    let checkout = Checkout::new();
    checkout.commit(&[("main.tf", &source(&old))]);
    checkout.commit(&[("main.tf", &source(&new))]);
    let change = update("google_compute_instance_group.a", json!({"instances": old}), json!({"instances": new}));
    let input = checkout.check(&plan([change]), "--since HEAD~1", &[]);
    assert_eq!(origins_of(&input, "google_compute_instance_group.a"), BTreeSet::from(["edit"]));
}
