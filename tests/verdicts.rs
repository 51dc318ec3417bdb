//! Constructed changes at the edge between phantom and real.

mod common;

use common::{change, judge, plan, update, with};
use serde_json::{Value, json};

fn judged(change: Value) -> (&'static str, String) {
    let change = judge(&plan([change])).changes.remove(0);
    (change.verdict.name(), change.why)
}

fn replace(address: &str, before: Value, after: Value, forcing: Value) -> Value {
    with(change(address, &["delete", "create"], before, after), json!({"replace_paths": forcing}))
}

#[test]
fn numbers_are_compared_exactly() {
    let numbers = |before: &str, after: &str| {
        let [before, after] =
            [before, after].map(|number| serde_json::from_str(&format!("{{\"n\": {number}}}")).unwrap());
        judged(update("any_thing.x", before, after)).0
    };
    assert_eq!(numbers("9007199254740992", "9007199254740993"), "real");
    assert_eq!(numbers("0.10000000000000000001", "0.1"), "real");
    assert_eq!(numbers("1.0", "1"), "phantom");
}

#[test]
fn without_a_schema_only_the_plan_is_believed() {
    for (before, after) in [
        (json!(["a", "b"]), json!(["b", "a"])),
        (json!(null), json!([])),
        (json!("A"), json!("a")),
        (json!("{ }"), json!("{}")),
    ] {
        assert_eq!(judged(update("any_thing.x", json!({"v": before}), json!({"v": after}))).0, "real");
    }
    let unknown = with(
        common::create("any_thing.x", json!({})),
        json!({"after_unknown": {"block": true}, "after_sensitive": {"block": []}}),
    );
    let report = judge(&plan([unknown]));
    assert!(report.findings.is_empty() && report.notices[0].contains("not covered"));
}

#[test]
fn an_empty_string_against_null_is_named_but_not_proved_for_an_unknown_provider() {
    let report = judge(&plan([update("any_thing.x", json!({"description": ""}), json!({"description": null}))]));
    assert_eq!((report.changes[0].verdict.name(), report.findings[0].rule.as_str()), ("real", "invisible-update"));
    assert_eq!(
        judged(update("aws_sns_topic.x", json!({"display_name": ""}), json!({"display_name": null}))).0,
        "phantom"
    );
}

#[test]
fn a_value_that_only_the_provider_makes_unknown_is_not_phantom() {
    let recomputed = update("aws_lambda_function.x", json!({"version": "1"}), json!({}));
    assert_eq!(judged(with(recomputed, json!({"after_unknown": {"version": true}}))).0, "unknown");
}

#[test]
fn a_replacement_is_phantom_only_if_the_plan_shows_what_forces_it() {
    let (old, new) = (json!({"encoding": "UTF8", "id": "a"}), json!({"encoding": "utf8", "id": "a"}));
    let needless = replace("postgresql_database.x", old.clone(), new.clone(), json!([["encoding"]]));
    assert_eq!(judged(needless.clone()).0, "phantom");

    let mut tainted = needless;
    tainted["action_reason"] = json!("replace_because_tainted");
    assert_eq!(judged(tainted).0, "real");
    assert_eq!(judged(replace("postgresql_database.x", old.clone(), new.clone(), json!(null))).0, "real");
    assert_eq!(judged(replace("postgresql_database.x", old, new, json!([["encoding"], ["write_only"]]))).0, "real");
}

#[test]
fn a_needless_replacement_is_an_error_beside_a_real_update_too() {
    let values = |encoding, limit| json!({"encoding": encoding, "connection_limit": limit});
    let report =
        judge(&plan([replace("postgresql_database.x", values("UTF8", 1), values("utf8", 2), json!([["encoding"]]))]));
    assert_eq!(report.changes[0].verdict.name(), "real");
    assert_eq!(report.findings[0].rule, "phantom-replace");
}

#[test]
fn question_marks_prove_nothing_in_a_plan_that_powershell_may_have_garbled() {
    let judged = |values: [&str; 2], line_end: &str| {
        let changes = [("any_thing.x", values[0]), ("any_thing.y", values[1])]
            .map(|(address, name)| update(address, json!({"name": name}), json!({"name": name})));
        let input = common::judge_text(&format!("{}{line_end}", common::plan(changes)), &[]).unwrap();
        let is_told = input.notices.iter().any(|notice| notice.contains("PowerShell"));
        (Vec::from_iter(input.changes.iter().map(|change| change.verdict.name())), is_told)
    };
    assert_eq!(judged(["caf??", "tea"], "\r\n"), (vec!["unknown", "phantom"], true));
    assert_eq!(judged(["caf??", "tea"], "\n"), (vec!["phantom", "phantom"], false));
    assert_eq!(judged(["why?", "café"], "\r\n"), (vec!["phantom", "phantom"], false));
}

#[test]
fn equal_values_prove_nothing_where_they_were_redacted_or_are_missing() {
    let redacted = json!({"password": "REDACTED_SENSITIVE"});
    assert_eq!(judged(update("any_thing.x", redacted.clone(), redacted)).0, "unknown");
    assert_eq!(judged(update("any_thing.x", json!(null), json!(null))).0, "real");
    let identity = json!({"before_identity": {"id": "a"}, "after_identity": {"id": "b"}});
    assert_eq!(judged(with(update("any_thing.x", json!({}), json!({})), identity)).0, "real");
}

#[test]
fn one_edited_rule_among_many_reads_as_that_edit() {
    let rule = |number: usize, port: usize, unset: Value| json!({"name": format!("r{number}"), "priority": number, "destination_port_range": port.to_string(), "description": unset});
    let before: Vec<_> = (0..200).map(|number| rule(number, 443, json!(""))).collect();
    let after: Vec<_> =
        (0..200).rev().map(|number| rule(number, if number == 70 { 22 } else { 443 }, json!(null))).collect();
    let edit =
        update("azurerm_network_security_group.x", json!({"security_rule": before}), json!({"security_rule": after}));
    assert_eq!(judged(edit), ("real", r#"security_rule[129].destination_port_range: "443" → "22""#.to_owned()));
}

#[test]
fn inside_a_document_the_smallest_difference_is_shown_and_noise_is_set_apart() {
    let policy = |statements: Value| json!({"Statement": statements}).to_string();
    let (read, write) = (json!({"Sid": "r", "Action": "s3:Get"}), |action| json!({"Sid": "w", "Action": action}));
    let before = json!({"policy": policy(json!([read, write("s3:Put")]))});
    let after = json!({"policy": policy(json!([write("s3:*"), read]))});
    assert_eq!(
        judged(update("aws_iam_policy.x", before, after)).1,
        r#"policy at Statement[0].Action[0]: "s3:Put" → "s3:*""#
    );

    let role = |ttl, length| json!({"ttl": ttl, "key_bits": length});
    assert_eq!(
        judged(update("vault_pki_secret_backend_role.x", role("3600", 2048), role("1h", 4096))).1,
        "key_bits: 2048 → 4096 (noise: ttl)"
    );
}

#[test]
fn a_key_that_is_no_name_is_quoted_so_that_no_host_makes_a_link_of_it() {
    let added = update("any_thing.x", json!({}), json!({"v": {"a": 1, "www.example.com": 2}}));
    assert_eq!(judged(added).1, r#"v is added: {a = 1, "www.example.com" = 2}"#);
}

#[test]
fn a_plan_without_sensitivity_marks_shows_no_value() {
    let mut old = update("any_thing.x", json!({"size": "small"}), json!({"size": "large"}));
    old["change"].as_object_mut().unwrap().retain(|key, _| !key.ends_with("_sensitive"));
    assert_eq!(judged(old).1, "size changes (value hidden)");
}

#[test]
fn only_what_the_sdk_takes_for_empty_crashes() {
    let crashes = |volume: Value| {
        let pod = common::create("kubernetes_pod_v1.x", json!({"spec": [{"volume": [volume]}]}));
        judge(&plan([pod]))
            .findings
            .iter()
            .any(|found| found.rule == "empty-block-crash" && found.severity.name() == "error")
    };
    assert!(crashes(json!({"name": null, "empty_dir": []})) && crashes(json!({"name": ""})));
    assert!(
        !crashes(json!({"name": "a"}))
            && !crashes(json!({"name": null, "empty_dir": [{}]}))
            && !crashes(json!({"flag": false}))
    );
}

#[test]
fn a_secret_is_hidden_wherever_it_starts_inside_base64() {
    use base64::Engine;
    let secret = "correct-horse-battery".repeat(8);
    let marked = with(common::create("any_thing.s", json!({"v": secret})), json!({"after_sensitive": {"v": true}}));
    for user in ["u:", "me:", "you:"] {
        let header = base64::engine::general_purpose::STANDARD.encode(format!("{user}{secret}"));
        let copy = update("any_thing.x", json!({"v": "old"}), json!({"v": header}));
        assert_eq!(judge(&plan([copy, marked.clone()])).changes[0].why, "v changes (value hidden)");
    }
}

#[test]
fn an_empty_block_in_front_of_a_filled_one_is_real() {
    let (empty, filled) = (json!({"resource_type": null}), json!({"resource_type": "volume"}));
    let becomes = |blocks| {
        judged(update(
            "aws_launch_template.x",
            json!({"tag_specifications": [filled]}),
            json!({"tag_specifications": blocks}),
        ))
        .0
    };
    assert_eq!((becomes(json!([filled, empty])), becomes(json!([empty, filled]))), ("phantom", "real"));
}

#[test]
fn an_update_crashes_on_a_new_empty_block_and_not_on_an_emptied_one() {
    let crashes = |before: Value| {
        let pod = |volumes| json!({"spec": [{"template": [{"spec": [{"volume": volumes}]}]}]});
        let edit = update("kubernetes_deployment_v1.x", pod(before), pod(json!([{"name": null}])));
        judge(&plan([edit])).findings.iter().any(|found| found.rule == "empty-block-crash")
    };
    assert!(crashes(json!([])) && !crashes(json!([{"name": "a"}])));
}

#[test]
fn a_spelling_that_the_provider_copies_is_reported_where_it_is_written() {
    let document = |cpu: &str| json!({"apiVersion": "v1", "kind": "ResourceQuota", "spec": {"hard": {"cpu": cpu}}});
    let side = |manifest, object| json!({"manifest": document(manifest), "object": document(object)});
    let reported = |before, after| {
        let findings = judge(&plan([update("kubernetes_manifest.x", before, after)])).findings;
        findings.into_iter().filter(|found| found.rule == "cosmetic-update").map(|found| found.path).collect::<Vec<_>>()
    };
    assert_eq!(reported(side("1", "1"), side("1000m", "1000m")), ["manifest.spec.hard.cpu"]);
    assert_eq!(reported(side("1000m", "1"), side("1000m", "1000m")), ["object.spec.hard.cpu"]);
}

#[test]
fn a_measured_crash_is_an_error_from_the_release_that_brought_it_to_the_last_before_its_fix() {
    let template = |ebs| json!({"block_device_mappings": [{"device_name": "/dev/sda1", "ebs": ebs}]});
    let text =
        plan([update("aws_launch_template.x", template(json!([])), template(json!([{"iops": null}])))]).to_string();
    let severity = |version| {
        let findings = common::judge_text(&text, &[("hashicorp/aws", version)]).unwrap().findings;
        findings.iter().find(|found| found.rule == "empty-block-crash").map(|found| found.severity.name())
    };
    assert_eq!(["4.5.0", "4.6.0", "4.62.0", "4.63.0"].map(severity), [None, Some("error"), Some("error"), None]);
}

#[test]
fn the_upgrade_is_offered_beside_an_entrys_own_advice() {
    let text = plan([common::create("aws_s3_bucket.x", json!({"tags": {"team": ""}}))]).to_string();
    let findings = common::judge_text(&text, &[("hashicorp/aws", "5.23.1")]).unwrap().findings;
    assert_eq!(findings[0].fix, "Give every tag a value, or upgrade hashicorp/aws to 5.40.0 or later");
}

#[test]
fn members_that_pass_one_another_are_no_set() {
    let becomes = |before: Value, after: Value| {
        let role = |policies| json!({"allowed_policies": policies});
        judged(update("vault_token_auth_backend_role.x", role(before), role(after))).0
    };
    assert_eq!(becomes(json!(["a", "b"]), json!(["B", "a"])), "phantom");
    assert_eq!(becomes(json!(["a", "b"]), json!(["b", "a"])), "real");
    assert_eq!(becomes(json!(["a", "b", "c"]), json!(["C", "b", "a"])), "real");
    assert_eq!(becomes(json!(["a", "a", "b"]), json!(["B", "a", "a"])), "real");
}
