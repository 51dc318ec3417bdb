//! What the provider's messages cannot teach, from `xtask/hints/PROVIDER.json`.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::lab;
use crate::plugin::schema::{last_two, split_last};

/// For each resource type, or `*` for all, the values of dotted paths, which then count as required;
/// `{}` asks for a block. Under `by name`, values for `NAME` or `BLOCK.NAME` at any depth, which do not.
#[derive(Default, serde::Deserialize)]
pub struct Hints(BTreeMap<String, BTreeMap<String, Value>>);

impl Hints {
    pub fn load(provider: &str) -> Result<Self> {
        let path = lab::repository().join(format!("xtask/hints/{provider}.json"));
        if !path.exists() {
            return Ok(Self::default());
        }
        serde_json::from_slice(&fs::read(&path)?).with_context(|| format!("reading {}", path.display()))
    }

    pub fn requires(&self, resource_type: &str, path: &str) -> bool {
        self.get(resource_type, path).is_some()
    }

    pub fn value(&self, resource_type: &str, path: &str) -> Option<&Value> {
        let by_name = |name| self.0.get("by name")?.get(name);
        self.get(resource_type, path).or_else(|| by_name(last_two(path))).or_else(|| by_name(split_last(path).1))
    }

    fn get(&self, resource_type: &str, path: &str) -> Option<&Value> {
        let of_type = |key| self.0.get(key)?.get(path);
        of_type(resource_type).or_else(|| of_type("*"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_of_hints_can_be_read() {
        for file in fs::read_dir(lab::repository().join("xtask/hints")).unwrap() {
            let path = file.unwrap().path();
            let provider = path.file_stem().unwrap().to_str().unwrap();
            assert!(!Hints::load(provider).unwrap().0.is_empty());
        }
    }
}
