//! What git knows: the base to compare with, and the files as they were at a commit.
//! It only asks the `git` program questions, and never touches the working tree or the index.

mod base;
mod log;
mod objects;
mod revision;

use std::ffi::OsStr;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::base::NoBase;
pub use self::log::Watched;
use self::objects::Objects;
pub use self::revision::Revision;
use crate::input::{real_path, slashed};
use crate::source::{joined, seen_from};

/// `None` where a filter failed.
type Filtered = Option<Vec<u8>>;

pub struct Repository {
    /// The top of the working tree, with links resolved.
    pub root: PathBuf,
    /// Older commits are missing.
    pub is_shallow: bool,
    /// The file system takes `Modules` for `modules`, as on Windows and macOS. Git does not.
    ignores_case: bool,
    /// The folder in which tfphantom runs.
    here: PathBuf,
    objects: Objects,
    /// By path from the root.
    ignored: Mutex<FxHashMap<PathBuf, bool>>,
    /// What a checkout makes of each object at each path.
    filtered: Mutex<FxHashMap<(PathBuf, String), Filtered>>,
    touched: OnceLock<Option<FxHashSet<PathBuf>>>,
}

/// The top of the working tree that holds `dir`, found without running git.
pub fn root_of(dir: &Path) -> Option<PathBuf> {
    let dir = real_path(dir).ok()?;
    // What `init` and Terragrunt download are repositories too, but not the user's.
    let ceilings =
        Vec::from_iter(std::env::split_paths(&std::env::var_os("GIT_CEILING_DIRECTORIES").unwrap_or_default()));
    let searched = dir.ancestors().take_while(|folder| !ceilings.iter().any(|ceiling| ceiling == folder));
    let own = searched.filter(|folder| !is_downloaded(folder));
    own.into_iter().find(|folder| folder.join(".git").exists()).map(Path::to_owned)
}

/// Whether `path` is in one of the folders that Terraform and Terragrunt fill.
pub fn is_downloaded(path: &Path) -> bool {
    path.iter().any(|name| name == ".terraform" || name == ".terragrunt-cache")
}

fn git(root: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(root).args(["-c", "core.fsmonitor=false"]);
    // A git hook sets these for its own repository, which need not be this one.
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"] {
        command.env_remove(variable);
    }
    command.env("GIT_OPTIONAL_LOCKS", "0").env("GIT_TERMINAL_PROMPT", "0");
    command.stdin(Stdio::null()).stderr(Stdio::null());
    command
}

impl Repository {
    /// The error says why git cannot be asked.
    pub fn open(root: PathBuf) -> Result<Arc<Self>, String> {
        let answer = git(&root).args(["rev-parse", "--is-shallow-repository"]).output();
        let answer = answer.map_err(|error| match error.kind() {
            ErrorKind::NotFound => "the `git` program was not found".to_owned(),
            _ => format!("`git` cannot be run: {error}"),
        })?;
        if !answer.status.success() {
            return Err(
                "git refuses the repository; run `git status` to see why (in a container, set safe.directory)".into()
            );
        }
        Ok(Arc::new(Self {
            is_shallow: answer.stdout.starts_with(b"true"),
            ignores_case: root.join(".GIT").exists(),
            here: real_path(".").unwrap_or_default(),
            objects: Objects::new(root.clone()),
            ignored: Mutex::default(),
            filtered: Mutex::default(),
            touched: OnceLock::new(),
            root,
        }))
    }

    fn output<S: AsRef<OsStr>>(&self, arguments: impl IntoIterator<Item = S>) -> Option<Vec<u8>> {
        let output = git(&self.root).args(arguments).output().ok()?;
        output.status.success().then_some(output.stdout)
    }

    fn line(&self, arguments: &[&str]) -> Option<String> {
        Some(String::from_utf8(self.output(arguments)?).ok()?.trim().to_owned())
    }

    /// The commit that `name` stands for.
    pub fn commit(&self, name: &str) -> Option<String> {
        self.objects.id_of(&format!("{name}^{{commit}}"))
    }

    /// `path` from the root and as git spells it, if it is inside the working tree.
    pub fn inside(&self, path: &Path) -> Option<PathBuf> {
        let inside = self.below_root(path)?;
        Some(if self.ignores_case { self.objects.spelled_as_at_head(&inside) } else { inside })
    }

    fn below_root(&self, path: &Path) -> Option<PathBuf> {
        let absolute = joined(&self.here, path);
        if let Ok(inside) = absolute.strip_prefix(&self.root) {
            return Some(inside.to_owned());
        }
        // The way there may lead through a link.
        let (existing, real) = absolute.ancestors().find_map(|part| Some((part, real_path(part).ok()?)))?;
        Some(real.strip_prefix(&self.root).ok()?.join(absolute.strip_prefix(existing).ok()?))
    }

    /// `path` as seen from the folder in which tfphantom runs.
    pub fn nearby(&self, path: &Path) -> PathBuf {
        seen_from(&self.here, path)
    }

    /// Which of `paths`, each from the root, git is told not to hold.
    fn ignores(&self, paths: &[PathBuf]) -> Vec<bool> {
        let mut known = self.ignored.lock().unwrap_or_else(PoisonError::into_inner);
        let is_settled =
            |path: &Path| is_downloaded(path) || path.ancestors().any(|part| known.get(part) == Some(&true));
        let (settled, open): (Vec<_>, Vec<_>) =
            paths.iter().filter(|path| !known.contains_key(*path)).partition(|path| is_settled(path));
        known.extend(settled.into_iter().map(|path| (path.clone(), true)));
        if !open.is_empty() {
            known.extend(open.iter().map(|&path| (path.clone(), false)));
            known.extend(self.check_ignore(&open).unwrap_or_default().into_iter().map(|path| (path, true)));
        }
        paths.iter().map(|path| known[path]).collect()
    }

    fn check_ignore(&self, paths: &[&PathBuf]) -> io::Result<Vec<PathBuf>> {
        let mut command = git(&self.root);
        command.args(["check-ignore", "--stdin", "-z"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn()?;
        let mut input = child.stdin.take().ok_or(ErrorKind::BrokenPipe)?;
        let names: String = paths.iter().map(|path| format!("./{}\0", slashed(path))).collect();
        let output = std::thread::scope(|scope| {
            scope.spawn(move || input.write_all(names.as_bytes()));
            child.wait_with_output()
        })?;
        Ok(paths_in(&output.stdout).map(|path| path.strip_prefix(".").unwrap_or(&path).to_owned()).collect())
    }

    /// The files that are tracked now or were at `commit`, whose names end in one of `endings`.
    pub fn files_ending_in(&self, commit: &str, endings: &[&str]) -> Vec<PathBuf> {
        let fixed = ["ls-files", "-z", &format!("--with-tree={commit}"), "--"].map(str::to_owned);
        let listed = self.output(fixed.into_iter().chain(endings.iter().map(|ending| format!("*{ending}"))));
        paths_in(&listed.unwrap_or_default()).map(|path| self.nearby(&self.root.join(path))).collect()
    }

    /// The files at or below `path` that are not as they were at `commit`.
    pub fn changed_below(&self, commit: &str, path: &Path) -> Vec<PathBuf> {
        let Some(inside) = self.inside(path) else { return Vec::new() };
        let only = literal(&inside);
        let tracked = self.output(["diff-index", "--name-only", "-z", commit, "--", &only]);
        let new = self.output(["ls-files", "--others", "--exclude-standard", "-z", "--", &only]);
        let all = [tracked.unwrap_or_default(), new.unwrap_or_default()].concat();
        paths_in(&all).filter(|path| !is_downloaded(path)).map(|path| self.nearby(&self.root.join(path))).collect()
    }

    /// Whether a folder has a file in it that git is told not to hold.
    pub fn ignores_any_below(&self, folder: &Path) -> bool {
        let Some(only) = self.inside(folder).map(|inside| literal(&inside)) else { return false };
        let listed =
            self.output(["ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z", "--", &only]);
        paths_in(&listed.unwrap_or_default()).any(|path| !is_downloaded(&path))
    }

    /// The object `id` as a checkout would write it to `inside`. Many commits share it, and git is asked once.
    fn filtered(&self, inside: &Path, id: &str) -> Filtered {
        let ask = || self.output(["cat-file", "--filters", &format!("--path={}", slashed(inside)), id]);
        let mut known = self.filtered.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry((inside.to_owned(), id.to_owned())).or_insert_with(ask).clone()
    }

    /// Whether a file, named from the root, is as the checkout of `HEAD` left it.
    fn is_untouched(&self, inside: &Path) -> bool {
        let list = || Some(paths_in(&self.output(["diff-index", "--name-only", "-z", "HEAD", "--"])?).collect());
        self.touched.get_or_init(list).as_ref().is_some_and(|touched| !touched.contains(inside))
    }
}

/// A path from the root, in which git takes no character for a wildcard.
fn literal(inside: &Path) -> String {
    format!(":(literal){}", slashed(&joined(Path::new(""), inside)))
}

fn paths_in(listing: &[u8]) -> impl Iterator<Item = PathBuf> {
    let names = listing.split(|byte| *byte == 0).filter(|name| !name.is_empty());
    names.map(|name| PathBuf::from(String::from_utf8_lossy(name).as_ref()))
}
