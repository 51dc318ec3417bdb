//! The ways in which a stored value can follow from the planned one. They narrow known faults, and prove nothing.

use super::cloud::differ_in_project_form;
use crate::catalog::entry::Relation;
use crate::model::value::Value;

/// `&amp;` comes last, so that what it leaves is not read again.
const XML_ESCAPES: [(&str, &str); 8] = [
    ("&quot;", "\""),
    ("&apos;", "'"),
    ("&#x9;", "\t"),
    ("&#xa;", "\n"),
    ("&#xd;", "\r"),
    ("&lt;", "<"),
    ("&gt;", ">"),
    ("&amp;", "&"),
];

pub fn holds(relation: Relation, stored: &Value<'_>, planned: &Value<'_>) -> bool {
    let (Some(stored), Some(planned)) = (stored.scalar(), planned.scalar()) else {
        return false;
    };
    if stored.is_empty() || planned.is_empty() {
        return false;
    }
    match relation {
        Relation::Extended => extends(stored, planned),
        Relation::Reformatted => without_format(stored) == without_format(planned),
        Relation::ProjectAlias => differ_in_project_form(stored, planned),
        Relation::Larger => {
            matches!((stored.parse::<f64>(), planned.parse()), (Ok(stored), Ok(planned)) if stored > planned)
        }
        Relation::Newer => is_newer(stored, planned),
    }
}

/// What is added must not go on with the last word or number: `1.25.6` does not extend `1.2`.
fn extends(stored: &str, planned: &str) -> bool {
    stored.strip_prefix(planned).is_some_and(|added| {
        let splits_word = planned.ends_with(char::is_alphanumeric) && added.starts_with(char::is_alphanumeric);
        !added.is_empty() && !splits_word
    })
}

/// The first number that differs decides. A shorter version stands for all that start with it, so it is not older.
fn is_newer(stored: &str, planned: &str) -> bool {
    fn numbers(version: &str) -> impl Iterator<Item = u64> {
        version.split(|character: char| !character.is_ascii_digit()).filter_map(|digits| digits.parse().ok())
    }
    numbers(stored)
        .zip(numbers(planned))
        .find(|(stored, planned)| stored != planned)
        .is_some_and(|(stored, planned)| stored > planned)
}

fn without_format(text: &str) -> String {
    let mut plain = text.to_ascii_lowercase();
    for (escape, character) in XML_ESCAPES {
        plain = plain.replace(escape, character);
    }
    plain.retain(|character| !character.is_whitespace() && !matches!(character, '"' | '\'' | '`'));
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_relation_has_a_pair_that_it_fits_and_an_edit_that_it_does_not() {
        let network = "https://www.googleapis.com/compute/v1/projects/shop/global/networks/a";
        for (relation, stored, fitting, edited) in [
            (Relation::Extended, "1.25.6", "1.25", "1.26"),
            (Relation::Extended, "1.25.6", "1", "1.2"),
            (Relation::Extended, "a:i:1;", "a:i:1", "a:i:0"),
            (Relation::Extended, "jobs/a1", "jobs/", ""),
            (Relation::Reformatted, "<a b=\"c\" />\r\n", "<a b='c'/>", "<a b='d'/>"),
            (Relation::Reformatted, "@(a &amp;&amp;&#xA;&quot;b&quot;)", "@(a && \"b\")", "@(a || \"b\")"),
            (Relation::Reformatted, "SELECT `a`\nFROM b", "select a from b", "select a from c"),
            (Relation::ProjectAlias, "123", "shop", "456"),
            (Relation::ProjectAlias, "shop", "123", "store"),
            (Relation::ProjectAlias, "projects/123/secrets/a", "projects/shop/secrets/a", "projects/shop/secrets/b"),
            (Relation::ProjectAlias, "projects/123/global/networks/a", network, "a"),
            (Relation::ProjectAlias, "projects/123", "projects/shop", "folders/456"),
            (Relation::Larger, "100", "20", "200"),
            (Relation::Larger, "1.5", "1", "large"),
            (Relation::Newer, "15.12", "15.9", "16.1"),
            (Relation::Newer, "8.0.mysql_aurora.3.05.0", "8.0.mysql_aurora.3.04.1", "8.0"),
        ] {
            let fits = |planned| holds(relation, &Value::text(stored), &Value::text(planned));
            assert!(fits(fitting) && !fits(edited), "{stored}");
            assert!(!holds(relation, &Value::text(stored), &Value::Null), "{stored}");
            assert!(!holds(relation, &Value::Null, &Value::text(fitting)), "{stored}");
        }
    }
}
