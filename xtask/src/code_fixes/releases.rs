//! Gives the resource types of one release after another, and works out again only what changed.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use anyhow::Result;

use super::expressions::{Evaluator, Packages};
use super::fields::{Fields, resource_type};
use super::git::Blob;
use super::source::{File, Registration};
use super::tokens::spelling;

pub type Types = BTreeMap<Rc<str>, Rc<Fields>>;

#[derive(Default)]
pub struct Reader {
    files: HashMap<Blob, Rc<File>>,
    /// By the file and the words of the registration.
    known: HashMap<(String, String), Known>,
}

struct Known {
    used: Vec<Rc<File>>,
    name: Rc<str>,
    fields: Rc<Fields>,
}

impl Reader {
    /// The types whose names start with `prefix`. `texts` is asked for the blobs that the last release lacked.
    pub fn read(
        &mut self,
        prefix: &str,
        blobs: &[Blob],
        texts: impl FnOnce(&[&Blob]) -> Result<Vec<String>>,
    ) -> Result<Types> {
        self.files = blobs.iter().filter_map(|blob| self.files.remove_entry(blob)).collect();
        let unchanged: HashSet<*const File> = self.files.values().map(Rc::as_ptr).collect();
        self.known.retain(|_, known| known.used.iter().all(|file| unchanged.contains(&Rc::as_ptr(file))));
        let new: Vec<&Blob> = blobs.iter().filter(|blob| !self.files.contains_key(blob)).collect();
        for (&blob, text) in new.iter().zip(texts(&new)?) {
            self.files.insert(blob.clone(), Rc::new(File::new(&blob.path, text)));
        }
        let files: Vec<Rc<File>> = blobs.iter().map(|blob| self.files[blob].clone()).collect();
        let mut packages = Packages::new();
        for file in &files {
            packages.entry(file.folder().to_owned()).or_default().push(file.clone());
        }
        let mut types = Types::new();
        for file in &files {
            for registration in &file.registrations {
                let key = (file.path.clone(), words(registration));
                let mut evaluator = Evaluator::new(&packages);
                if !self.known.contains_key(&key)
                    && let Some((name, fields)) = resource_type(&mut evaluator, file, registration, prefix)
                {
                    self.known.insert(key.clone(), Known { used: evaluator.used, name, fields: Rc::new(fields) });
                }
                types.extend(self.known.get(&key).map(|known| (known.name.clone(), known.fields.clone())));
            }
        }
        Ok(types)
    }
}

fn words(registration: &Registration) -> String {
    match registration {
        Registration::Plain { name, resource } => spelling(name) + &spelling(resource),
        Registration::Typed(kind) => kind.clone(),
    }
}
