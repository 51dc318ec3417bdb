//! Constructed changes at paths where a release fixed a fault, whose row says how the fault shows.

mod common;

use common::{change, folder, judge_text, lock_file, plan, run, update, with};
use serde_json::{Value, json};
use tfphantom::findings::Finding;
use tfphantom::{Severity, Verdict};

/// `version` is that of the provider that the type's name starts with, or empty.
fn findings(change: Value, version: &str) -> Vec<Finding> {
    let provider = change["type"].as_str().unwrap().split('_').next().unwrap().to_owned();
    let pinned = Vec::from_iter((!version.is_empty()).then_some((provider.as_str(), version)));
    let report = judge_text(&plan([change]).to_string(), &pinned).unwrap();
    assert_eq!(report.changes[0].verdict, Verdict::Real, "{}", report.changes[0].address);
    let (known, others): (Vec<_>, Vec<_>) =
        report.findings.into_iter().partition(|found| found.rule == "perpetual-diff");
    assert!(known.is_empty() || others.is_empty(), "the cause is said twice");
    known
}

fn severities(change: Value, version: &str) -> Vec<Severity> {
    findings(change, version).iter().map(|found| found.severity).collect()
}

/// A change of the value at a dotted path through blocks.
fn edit(resource_type: &str, path: &str, before: Value, after: Value) -> Value {
    let object = |value| {
        let mut names = path.rsplit('.');
        let innermost = json!({names.next().unwrap(): value});
        names.fold(innermost, |inner, name| json!({name: [inner]}))
    };
    update(&format!("{resource_type}.a"), object(before), object(after))
}

fn disks(names: &[&str]) -> Value {
    names.iter().map(|name| json!({"disk_name": name})).collect()
}

#[test]
fn each_symptom_warns_before_its_fix_and_an_edit_of_another_shape_does_not() {
    let cases = json!([
        ["google_compute_health_check", "tcp_health_check.port", "3.45.0", "3.46.0", 443, null, 81],
        ["google_compute_instance_template", "scheduling.min_node_cpus", "3.64.0", "3.65.0", null, 2, 0],
        ["google_compute_interconnect_attachment", "encryption", "3.71.0", "3.72.0", "", "NONE", "IPSEC"],
        [
            "google_compute_instance_template",
            "disk",
            "2.8.0",
            "2.9.0",
            disks(&["a", "b"]),
            disks(&["b", "a"]),
            disks(&["b", "c"])
        ],
        [
            "azurerm_kubernetes_cluster",
            "agent_pool_profile.vm_size",
            "1.3.0",
            "1.4.0",
            "Standard_A1",
            "standard_a1",
            "Standard_A2"
        ],
        ["google_redis_cluster", "replica_count", "5.3.0", "5.4.0", 1, 0, 2],
        ["google_spanner_instance", "processing_units", "3.82.0", "3.83.0", 100, 200, null],
    ]);
    for case in cases.as_array().unwrap() {
        let [resource_type, path, affected, fixed] = [0, 1, 2, 3].map(|column| case[column].as_str().unwrap());
        let to = |column: usize| edit(resource_type, path, case[4].clone(), case[column].clone());
        let [found] = &findings(to(5), affected)[..] else { panic!("{path} has no single finding") };
        assert_eq!(found.severity, Severity::Warning, "{path}");
        assert!(found.fix.contains(&format!("to {fixed} or later")), "{}", found.fix);
        assert!(!severities(to(5), fixed).contains(&Severity::Warning), "{path}");
        assert!(!severities(to(6), affected).contains(&Severity::Warning), "{path}");
    }
}

#[test]
fn a_regression_is_not_claimed_of_the_releases_before_it() {
    let change = || edit("google_compute_health_check", "tcp_health_check.port", json!(443), Value::Null);
    assert_eq!(severities(change(), "3.16.0"), [Severity::Warning]);
    assert!(!severities(change(), "3.15.0").contains(&Severity::Warning));
}

#[test]
fn with_no_version_only_what_looks_like_noise_gets_a_note() {
    let removed = edit("google_compute_health_check", "tcp_health_check.port", json!(443), Value::Null);
    assert_eq!(severities(removed, ""), [Severity::Note]);
    assert_eq!(severities(edit("google_spanner_instance", "processing_units", json!(100), json!(200)), ""), []);
}

#[test]
fn a_value_that_cannot_be_removed_is_not_claimed_of_a_collection_that_keeps_others() {
    let labels = |after| edit("google_storage_bucket", "labels", json!({"a": "1", "b": "2"}), after);
    assert_eq!(severities(labels(json!({"a": "1"})), "1.13.0"), []);
    let [found] = &findings(labels(json!({})), "1.13.0")[..] else { panic!("no single finding") };
    assert!(!found.fix.contains("ignore_changes"), "{}", found.fix);
}

#[test]
fn no_likeness_of_two_secrets_is_told() {
    let path = "agent_pool_profile.vm_size";
    let change = edit("azurerm_kubernetes_cluster", path, json!("Standard_A1"), json!("standard_a1"));
    let marks = json!({"agent_pool_profile": [{"vm_size": true}]});
    let secret = with(change, json!({"before_sensitive": marks, "after_sensitive": marks}));
    assert_eq!(severities(secret, "1.3.0"), []);
}

#[test]
fn a_planned_zero_counts_as_left_out_only_where_the_source_does_not_write_it_and_is_never_fixed() {
    let change = edit("google_compute_health_check", "tcp_health_check.port", json!(443), json!(0));
    for (argument, is_reported) in [("", true), ("port = 0", false)] {
        let source = format!(
            "resource \"google_compute_health_check\" \"a\" {{\n  tcp_health_check {{\n    {argument}\n  }}\n}}\n"
        );
        let project = folder(&[
            ("plan.json", &plan([change.clone()]).to_string()),
            ("main.tf", &source),
            (".terraform.lock.hcl", &lock_file("hashicorp/google", "3.45.0")),
        ]);
        let told = run(project.path(), &["plan.json", "--fix=all"]).stdout;
        assert_eq!(told.contains("the server fills in `port`"), is_reported, "{told}");
        assert_eq!(std::fs::read_to_string(project.path().join("main.tf")).unwrap(), source);
    }
}

#[test]
fn a_fault_of_the_update_is_no_warning_where_something_else_replaces_the_object() {
    let object = |config, units| json!({"config": config, "processing_units": units});
    let replaced = |forcing| {
        let change = change("google_spanner_instance.a", &["delete", "create"], object("eu", 100), object("us", 200));
        severities(with(change, json!({"replace_paths": [[forcing]]})), "3.82.0")
    };
    assert_eq!(replaced("config"), []);
    assert_eq!(replaced("processing_units"), [Severity::Warning]);
}

#[test]
fn a_changelog_reaches_any_earlier_release_with_a_disabled_block_but_not_with_an_edit() {
    let added = |enabled| {
        edit("google_colab_runtime_template", "shielded_vm_config", json!([]), json!([{"enable_secure_boot": enabled}]))
    };
    assert_eq!(severities(added(false), "5.20.0"), [Severity::Warning]);
    assert_eq!(severities(added(true), "5.20.0"), [Severity::Note]);
}

#[test]
fn a_list_is_filled_in_only_where_all_of_it_is_left_out() {
    let roles = |after| severities(edit("aws_rds_cluster", "iam_roles", json!(["a", "b"]), after), "3.20.0");
    assert!(!roles(json!(["a"])).contains(&Severity::Warning));
    assert_eq!(roles(json!([])), [Severity::Warning]);
}

#[test]
fn a_block_goes_for_one_fix_that_names_each_of_its_fields() {
    let removed = |block| {
        let change = edit("aws_glue_catalog_table", "view_definition", json!([block]), json!([]));
        severities(change, "6.40.0").contains(&Severity::Warning)
    };
    assert!(removed(json!({"definer": "a", "sub_objects": ["b"]})));
    assert!(!removed(json!({"definer": "a", "is_protected": true})));
}

#[test]
fn one_fix_is_one_finding_and_its_last_resort_hides_all_that_differs() {
    let definition = |definer, objects| json!([{"definer": definer, "sub_objects": objects, "is_protected": true}]);
    let (stored, planned) = (definition(json!("a"), json!(["b"])), definition(Value::Null, json!([])));
    let filled = findings(edit("aws_glue_catalog_table", "view_definition", stored, planned), "6.40.0");
    let reordered =
        findings(edit("google_compute_instance_template", "disk", disks(&["a", "b"]), disks(&["b", "a"])), "2.8.0");
    for (found, ignored) in
        [(filled, "[view_definition[0].definer, view_definition[0].sub_objects]"), (reordered, "[disk]")]
    {
        assert_eq!(found.len(), 1);
        assert!(found[0].fix.contains(&format!("`ignore_changes = {ignored}`")), "{}", found[0].fix);
    }
}

#[test]
fn no_finding_tells_that_a_secret_is_zero() {
    let marks = json!({"replica_count": true});
    let change = edit("google_redis_cluster", "replica_count", json!(1), json!(0));
    assert_eq!(severities(with(change, json!({"before_sensitive": marks, "after_sensitive": marks})), "5.3.0"), []);
}

#[test]
fn a_switch_that_goes_is_no_reordering() {
    let disks = |boot| json!([{"disk_name": "a"}, {"disk_name": "b", "boot": boot}]);
    assert_eq!(
        severities(edit("google_compute_instance_template", "disk", disks(Value::Null), disks(json!(false))), "2.8.0"),
        []
    );
}
