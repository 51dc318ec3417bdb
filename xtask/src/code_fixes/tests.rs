//! All Go text here is constructed.

use super::git::{Blob, Commit};
use super::releases::Reader;
use super::transitions::{self, Fix};

const PROVIDER: &str = r#"package main

import (
	"example.test/acme/provider/shop"
)

var resources = map[string]*schema.Resource{
	"acme_cart": shop.Cart(),
	"acme_price": shop.PriceSource(),
}
"#;

const SHOP: &str = r#"package shop

import ( // a remark
	"example.test/sdk/helper/schema"
	"os"
	"strings"
)

const (
	noteKey = "note"
)

func Cart() *schema.Resource {
	r := &schema.Resource{
		Create: create,
		Schema: map[string]*schema.Schema{
			noteKey: {
				Description: `A brace } in a text`, // and one } in a comment
				Optional: true,
				TRAITS
			},
		},
	}
	STATEMENTS
	return r
}

func PriceSource() *schema.Resource {
	return &schema.Resource{Read: read, Schema: Cart().Schema}
}

func nextMajor() bool {
	return strings.EqualFold(os.Getenv("NEXT"), "true")
}

func text(computed bool) *schema.Schema {
	return &schema.Schema{Type: schema.TypeString, Optional: true, Computed: computed}
}

func merge(parts ...map[string]*schema.Schema) map[string]*schema.Schema {
	all := make(map[string]*schema.Schema)
	for _, part := range parts {
		for name, field := range part {
			all[name] = field
		}
	}
	return all
}
"#;

const TEXT: &str = "Type: schema.TypeString,";
const COMPUTED: &str = "Type: schema.TypeString, Computed: true,";
const BLOCK_WITH_MAP: &str = r#"Type: schema.TypeList,
	Elem: &schema.Resource{Schema: map[string]*schema.Schema{"labels": {Type: schema.TypeMap, Optional: true}}},"#;
const MAKE_COMPUTED: &str = r#"r.Schema["note"].Computed = true"#;

/// The fixes in releases that each have these texts of the package `shop`.
fn fixes(releases: &[String]) -> Vec<Fix> {
    let mut reader = Reader::default();
    let read = |shop: &String| {
        let blobs = [(PROVIDER, "main.go"), (shop, "shop/cart.go")]
            .map(|(text, path)| Blob { id: text.to_owned(), path: path.to_owned() });
        reader.read("acme_", &blobs, |new| Ok(new.iter().map(|blob| blob.id.clone()).collect())).unwrap()
    };
    transitions::fixes(&releases.iter().map(read).collect::<Vec<_>>())
}

fn shop(traits: &str, statements: &str) -> String {
    SHOP.replace("TRAITS", traits).replace("STATEMENTS", statements)
}

fn rows(releases: &[String]) -> String {
    let row = |fix: &Fix| format!("{} {} {} {}", fix.resource_type, fix.path, fix.shape, fix.release);
    fixes(releases).iter().map(row).collect::<Vec<_>>().join("; ")
}

#[test]
fn each_guard_gives_its_shape() {
    let list = "Type: schema.TypeList,";
    let block = "Type: schema.TypeList, MaxItems: 1,";
    let inline =
        "DiffSuppressFunc: func(_, a, b string, _ *schema.ResourceData) bool { return strings.EqualFold(a, b) },";
    for (before, gained, shape) in [
        (TEXT, "Computed: true,", "filled-in"),
        (TEXT, r#"Default: "standard","#, "filled-in"),
        (TEXT, inline, "respelled"),
        (list, "Type: schema.TypeSet,", "order"),
        (block, "DiffSuppressFunc: schema.SuppressMissingOptionalConfigurationBlock,", "off"),
    ] {
        let releases = [shop(before, ""), shop(&format!("{before} {gained}"), "")];
        assert_eq!(rows(&releases), format!("acme_cart note {shape} 1"));
    }
}

#[test]
fn other_changes_give_no_row() {
    for (before, gained) in [
        (TEXT, r#"Computed: true, Deprecated: "use another","#),
        (TEXT, r#"Default: "","#),
        ("Type: schema.TypeBool,", "Default: true,"),
        ("Type: schema.TypeMap,", "Computed: true,"),
        (BLOCK_WITH_MAP, "Computed: true,"),
        ("Type: schema.TypeList, MaxItems: 1,", "Type: schema.TypeSet,"),
        (r#"Type: schema.TypeString, Default: "a","#, "Default: nil, Computed: true,"),
    ] {
        assert_eq!(rows(&[shop(before, ""), shop(&format!("{before} {gained}"), "")]), "", "{gained}");
    }
}

#[test]
fn helpers_loops_and_nested_blocks_are_followed() {
    let release = |computed: bool| {
        let inner = format!(r#"merge(map[string]*schema.Schema{{"tone": text({computed})}})"#);
        shop(&format!("Type: schema.TypeList, Computed: {computed}, Elem: &schema.Resource{{Schema: {inner}}},"), "")
    };
    assert_eq!(rows(&[release(false), release(true)]), "acme_cart note.tone filled-in 1");
}

#[test]
fn a_switch_for_the_next_major_release_is_off() {
    let under = |condition: &str| shop(TEXT, &format!("if {condition} {{\n{MAKE_COMPUTED}\n}}"));
    assert_eq!(rows(&[shop(TEXT, ""), under("nextMajor()"), under("!nextMajor()")]), "acme_cart note filled-in 2");
}

#[test]
fn what_cannot_be_followed_is_not_taken_for_absent() {
    for earlier in [
        shop("Type: schema.TypeString, Computed: elsewhere(),", ""),
        shop("Type: schema.TypeString, DiffSuppressFunc: elsewhere,", ""),
        shop(TEXT, "elsewhere(r)"),
        shop(TEXT, &format!("if elsewhere() {{\n{MAKE_COMPUTED}\n}}")),
        shop(TEXT, "for _, name := range elsewhere() {\nr.Schema[name].Computed = true\n}"),
        shop(TEXT, "r = Cart()"),
    ] {
        assert_eq!(rows(&[earlier, shop(COMPUTED, "")]), "");
    }
}

#[test]
fn a_reverted_guard_is_no_fix_and_starts_a_regression() {
    let found = fixes(&[TEXT, COMPUTED, TEXT, TEXT, COMPUTED].map(|traits| shop(traits, "")));
    assert_eq!(found.iter().map(|fix| (fix.first_affected, fix.release)).collect::<Vec<_>>(), [(Some(2), 4)]);
}

#[test]
fn a_typed_resource_is_read_from_its_methods() {
    let methods = r#"
func (b Box) ResourceType() string {
	return "acme_box"
}

func (b Box) Create() sdk.ResourceFunc {
	return sdk.ResourceFunc{}
}

func (b Box) Arguments() map[string]*schema.Schema {
	return map[string]*schema.Schema{"size": text(COMPUTED)}
}
"#;
    let releases = ["false", "true"].map(|computed| shop(TEXT, "") + &methods.replace("COMPUTED", computed));
    assert_eq!(rows(&releases), "acme_box size filled-in 1");
}

#[test]
fn a_filled_in_row_needs_a_small_commit_or_one_that_tells_of_a_difference() {
    let is_kept = |statements: &str, message: &str, change: &str, lines: usize| {
        let commit = Commit { id: String::new(), message: message.to_owned(), changes: vec![change.to_owned(); lines] };
        super::evidence::is_enough(&fixes(&[shop(TEXT, ""), shop(COMPUTED, statements)])[0], Some(&commit))
    };
    let sibling = r#"r.Schema["memo"] = text(false)"#;
    assert!(is_kept("", "Compute the note", "+\tx", 1));
    assert!(!is_kept("", "End a diff", "+\tCustomizeDiff: ignoreOrder,", 1));
    assert!(!is_kept("", "Make carts importable", "+\tx", 1));
    assert!(!is_kept("", "Add a custom diff", "+\tx", 100));
    assert!(!is_kept("", "Rewrite the cart", "+\tx", 30));
    assert!(is_kept("", "Make the note O+C", "+\tx", 30));
    assert!(!is_kept(sibling, "Add a different argument", "+\tx", 1));
    assert!(is_kept(sibling, "End a perma-diff", "+\tx", 100));
    assert!(!is_kept("", "Store the note", "+\td.Set(\"note\", note)", 1));
}
