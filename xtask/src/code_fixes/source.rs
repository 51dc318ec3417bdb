//! Indexes a Go file: what it imports, what it declares, and which resource types it registers.
//! It relies on the layout that `gofmt` gives, and tokenises a declaration only when that is used.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use super::tokens::{Token, is_in_word, tokens};

pub struct File {
    pub path: String,
    text: String,
    /// The import path for each package name.
    imports: HashMap<String, String>,
    /// A method is under `Type.name`.
    declarations: HashMap<String, Declaration>,
    pub registrations: Vec<Registration>,
}

struct Declaration {
    bytes: Range<usize>,
    line: usize,
    tokens: OnceCell<Rc<[Token]>>,
}

/// What may be a resource type. Only evaluating it tells.
pub enum Registration {
    /// Go expressions for the type's name and for its `schema.Resource`.
    Plain { name: Rc<[Token]>, resource: Rc<[Token]> },
    /// A Go type with the methods `ResourceType` and `Arguments`.
    Typed(String),
}

impl File {
    pub fn new(path: &str, text: String) -> Self {
        let (mut imports, mut declarations) = (HashMap::new(), HashMap::new());
        let mut open: Option<(String, usize, usize)> = None;
        let (mut start, mut group) = (0, "");
        for (index, line) in text.split_inclusive('\n').chain(["type "]).enumerate() {
            let keyword = ["func ", "var ", "const ", "type ", "import "].into_iter().find(|one| line.starts_with(one));
            let member = line.strip_prefix('\t').filter(|rest| !group.is_empty() && !first_word(rest).is_empty());
            if keyword.is_some() || member.is_some() {
                if let Some((name, from, line)) = open.take() {
                    declarations.insert(name, Declaration { bytes: from..start, line, tokens: OnceCell::new() });
                }
                let rest = member.unwrap_or(&line[keyword.map_or(0, str::len)..]);
                if rest.starts_with('(') && keyword != Some("func ") {
                    group = keyword.unwrap_or_default();
                } else if !["type ", "import "].contains(&keyword.unwrap_or(group)) {
                    open = Some((declared_name(rest), start, index + 1));
                }
            }
            if keyword.unwrap_or(group) == "import " {
                imports.extend(import(line.trim_start_matches("import ")));
            }
            if line.starts_with(')') {
                group = "";
            }
            start += line.len();
        }
        let mut registrations = plain_registrations(&text);
        let typed = declarations.keys().filter_map(|name| name.strip_suffix(".ResourceType"));
        registrations.extend(typed.map(|name| Registration::Typed(name.to_owned())));
        Self { path: path.to_owned(), text, imports, declarations, registrations }
    }

    pub fn folder(&self) -> &str {
        self.path.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    pub fn import(&self, package: &str) -> Option<&str> {
        self.imports.get(package).map(String::as_str)
    }

    /// The tokens from the start of a declaration to the start of the next.
    pub fn declaration(&self, name: &str) -> Option<Rc<[Token]>> {
        let found = self.declarations.get(name)?;
        Some(found.tokens.get_or_init(|| tokens(&self.text[found.bytes.clone()], found.line)).clone())
    }
}

fn first_word(text: &str) -> &str {
    &text[..text.bytes().take_while(|&byte| is_in_word(byte)).count()]
}

fn declared_name(text: &str) -> String {
    match text.strip_prefix('(').and_then(|method| method.split_once(") ")) {
        Some((receiver, rest)) => {
            format!("{}.{}", receiver.rsplit([' ', '*']).next().unwrap_or_default(), first_word(rest))
        }
        None => first_word(text).to_owned(),
    }
}

fn import(line: &str) -> Option<(String, String)> {
    let (alias, rest) = line.trim_start().split_once('"')?;
    let (path, _) = rest.split_once('"')?;
    let name = if alias.is_empty() { path.rsplit('/').next()? } else { alias.trim() };
    Some((name.to_owned(), path.to_owned()))
}

fn plain_registrations(text: &str) -> Vec<Registration> {
    let lines: Vec<&str> = text.lines().map(str::trim_ascii).collect();
    let mut found = Vec::new();
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| line.ends_with([',', ')'])) {
        let (before, after) = (&lines[..index], &lines[index + 1..]);
        let Some((name, resource)) = registration(before, line, after) else { continue };
        found.push(Registration::Plain { name: tokens(name, 0), resource: tokens(&resource, index + 1) });
    }
    found
}

fn registration<'a>(before: &[&'a str], line: &'a str, after: &[&'a str]) -> Option<(&'a str, String)> {
    let value = |line: &'a str, key: &str| Some(line.strip_prefix(key)?.trim_start().trim_end_matches(','));
    if let Some(rest) = line.strip_prefix("// @SDKResource(") {
        let function = after.iter().find_map(|line| line.strip_prefix("func "))?;
        return Some((rest.split([',', ')']).next()?, format!("{}()", first_word(function))));
    }
    if line.ends_with("registry.SchemaTypeResource,") {
        let name = before.iter().rev().find_map(|line| value(line, "Name:"))?;
        return Some((name, value(after.first()?, "Schema:")?.to_owned()));
    }
    if let Some(resource) = value(line, "Resource:") {
        return Some((before.last()?.strip_suffix(": {")?, resource.to_owned()));
    }
    let (name, resource) = match line.split_once("RegisterResource(") {
        Some((_, arguments)) => arguments.strip_suffix(')')?.split_once(',')?,
        None => line.strip_suffix(',')?.split_once(':')?,
    };
    let is_likely = line.contains("esource") || (name.starts_with('"') && resource.ends_with("()"));
    (is_likely && resource.ends_with(')') && !name.contains(' ')).then(|| (name, resource.to_owned()))
}
