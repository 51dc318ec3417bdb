//! Decides from its commit whether a change to a schema was meant to end a difference.

use super::git::Commit;
use super::shape::Shape;
use super::transitions::Fix;

// The most lines that a commit may change, by what its message tells. A larger one does something else too.
const LARGEST_FIX_OF_A_DIFFERENCE: usize = 300;
const LARGEST_FIX_BY_COMPUTING: usize = 40;
const LARGEST_SILENT_FIX: usize = 12;

const WORDS_OF_A_DIFFERENCE: &str =
    "diff diffs permadiff permadiffs perma perpetual drift idempotent recreation recreating replacement";
const WORDS_OF_COMPUTING: &str = "computed o+c default_from_api";
const WORDS_OF_OTHER_AIMS: &str = "import importable importing read reads deprecate required support";

/// Only `filled-in` needs evidence, because it also fires when a user removes the argument.
pub fn is_enough(fix: &Fix, commit: Option<&Commit>) -> bool {
    if fix.shape != Shape::FilledIn {
        return true;
    }
    let Some(commit) = commit else { return false };
    // An argument that was never stored had no difference, and a hook can only clear one that is computed.
    let storing = format!(".Set(\"{}\"", fix.path.split('.').next().unwrap_or_default());
    if introduces(commit, &storing) || introduces(commit, "CustomizeDiff:") {
        return false;
    }
    let largest = if has_any(&commit.message, WORDS_OF_A_DIFFERENCE) {
        LARGEST_FIX_OF_A_DIFFERENCE
    } else if fix.has_other_reason || has_any(commit.subject(), WORDS_OF_OTHER_AIMS) {
        return false;
    } else if has_any(&commit.message, WORDS_OF_COMPUTING) {
        LARGEST_FIX_BY_COMPUTING
    } else {
        LARGEST_SILENT_FIX
    };
    commit.changes.len() <= largest
}

fn has_any(message: &str, words: &str) -> bool {
    // `CustomizeDiff` is a hook of the SDK, which commits also spell as two words.
    let message = message.to_lowercase().replace("custom diff", "").replace("customize diff", "");
    message
        .split(|letter: char| !letter.is_alphabetic() && !"_+".contains(letter))
        .any(|word| words.split(' ').any(|one| one == word))
}

fn introduces(commit: &Commit, code: &str) -> bool {
    let has = |sign: char| commit.changes.iter().any(|line| line.starts_with(sign) && line.contains(code));
    has('+') && !has('-')
}
