//! Works out the Go expressions that build a schema. Nothing is compiled or run.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use super::source::File;
use super::tokens::Token::{self, Group, Sign, Text, Word};
use super::tokens::{items, split_once, statements};
use super::value::{Function, Member, Object, Scope, Value};

/// Calls nest no deeper, which ends a schema that holds itself.
const DEEPEST: usize = 14;
/// One resource type gets no more calls, which ends a schema that branches at every level.
const MOST_CALLS: usize = 20_000;
/// Struct fields that say nothing about differences.
const SKIPPED: [&str; 7] =
    ["Description", "ValidateFunc", "ValidateDiagFunc", "Importer", "Timeouts", "CustomizeDiff", "StateUpgraders"];

/// The files of one release, by folder.
pub type Packages = HashMap<String, Vec<Rc<File>>>;

pub struct Evaluator<'a> {
    packages: &'a Packages,
    /// The files that the result depends on.
    pub used: Vec<Rc<File>>,
    /// Whether the statement at hand is under a condition that is unknown.
    pub in_doubt: bool,
    depth: usize,
    calls: usize,
}

impl<'a> Evaluator<'a> {
    pub fn new(packages: &'a Packages) -> Self {
        Self { packages, used: Vec::new(), in_doubt: false, depth: 0, calls: 0 }
    }

    pub fn evaluate(&mut self, tokens: &[Token], scope: &Scope) -> Value {
        if let Some(value) = self.condition(tokens, scope) {
            return value.map_or(Value::Unknown, Value::Bool);
        }
        match tokens {
            [Text(text)] => Value::Text(text.clone()),
            [Word(word, _)] => self.name(word, scope),
            [Word(whole, _), Sign("."), Word(part, _)] if is_number(whole) => {
                Value::Symbol(format!("{whole}.{part}").into())
            }
            [Sign("&" | "*"), rest @ ..] | [rest @ .., Sign("...")] => self.evaluate(rest, scope),
            [Group(b'(', inside)] => self.evaluate(inside, scope),
            [first, Group(b'(', parameters), .., Group(b'{', body)] if first.is("func") => {
                function("", parameters, body, scope.clone())
            }
            [kind @ .., Group(b'{', inside)] => self.literal(kind, inside, scope),
            [asserted @ .., Sign("."), Group(b'(', _)] => self.evaluate(asserted, scope),
            [callee @ .., Group(b'(', arguments)] => self.call(callee, arguments, scope).unwrap_or(Value::Unknown),
            [owner @ .., Group(b'[', key)] => match self.evaluate(key, scope) {
                Value::Text(key) => self.select(owner, &key, scope),
                _ => Value::Unknown,
            },
            [owner @ .., Sign("."), Word(name, _)] => self.select(owner, name, scope),
            _ => Value::Unknown,
        }
    }

    pub fn truth(&mut self, tokens: &[Token], scope: &Scope) -> Option<bool> {
        if let Value::Bool(truth) = self.evaluate(tokens, scope) { Some(truth) } else { None }
    }

    /// The outer `None` says that the tokens are no condition, and the inner one that its truth is unknown.
    fn condition(&mut self, tokens: &[Token], scope: &Scope) -> Option<Option<bool>> {
        for (sign, decisive) in [("||", true), ("&&", false)] {
            if let Some((left, right)) = split_once(tokens, sign) {
                let (left, right) = (self.truth(left, scope), self.truth(right, scope));
                return Some(if [left, right].contains(&Some(decisive)) { Some(decisive) } else { left.and(right) });
            }
        }
        for (sign, wanted) in [("==", true), ("!=", false)] {
            if let Some((left, right)) = split_once(tokens, sign) {
                return Some(self.evaluate(left, scope).equals(&self.evaluate(right, scope)).map(|is| is == wanted));
            }
        }
        tokens.first()?.is("!").then(|| self.truth(&tokens[1..], scope).map(|truth| !truth))
    }

    fn name(&mut self, word: &Rc<str>, scope: &Scope) -> Value {
        match &**word {
            "true" => Value::Bool(true),
            "false" => Value::Bool(false),
            "nil" => Value::Nil,
            _ if is_number(word) => Value::Symbol(word.clone()),
            _ => scope.variables.get(word).cloned().unwrap_or_else(|| self.beside(&scope.file, word)),
        }
    }

    fn select(&mut self, owner: &[Token], name: &Rc<str>, scope: &Scope) -> Value {
        if let [Word(package, _)] = owner
            && !scope.variables.contains_key(package)
            && let Some(import) = scope.file.import(package)
        {
            let own_folder = import.splitn(4, '/').nth(3).map(without_major_version);
            let files = self.packages.get(&format!("vendor/{import}")).or_else(|| self.packages.get(own_folder?));
            return files.map_or_else(|| Value::Symbol(name.clone()), |files| self.declared(files, name));
        }
        match self.evaluate(owner, scope) {
            Value::Receiver(kind) => self.beside(&scope.file, &format!("{kind}.{name}")),
            owner => owner.member(name).map_or(Value::Unknown, |member| member.value),
        }
    }

    /// What the package of `file` declares under `name`.
    pub fn beside(&mut self, file: &Rc<File>, name: &str) -> Value {
        let packages = self.packages;
        self.declared([file].into_iter().chain(&packages[file.folder()]), name)
    }

    fn declared<'f>(&mut self, files: impl IntoIterator<Item = &'f Rc<File>>, name: &str) -> Value {
        let Some((file, tokens)) = files.into_iter().find_map(|file| Some((file, file.declaration(name)?))) else {
            return Value::Unknown;
        };
        if !self.used.iter().any(|used| Rc::ptr_eq(used, file)) {
            self.used.push(file.clone());
        }
        let mut scope = Scope::of(file);
        match statements(&tokens).next().unwrap_or_default() {
            [first, Word(..), Group(b'(', parameters), .., Group(b'{', body)] if first.is("func") => {
                function(name, parameters, body, scope)
            }
            [_, Group(b'(', receiver), Word(..), Group(b'(', parameters), .., Group(b'{', body)] => {
                if let [Word(variable, _), .., Word(kind, _)] = &**receiver {
                    scope.variables.insert(variable.clone(), Value::Receiver(kind.clone()));
                }
                function(name, parameters, body, scope)
            }
            variable => match split_once(variable, "=") {
                Some((_, value)) => self.nested(|this| this.evaluate(value, &scope)).unwrap_or(Value::Unknown),
                None => Value::Unknown,
            },
        }
    }

    fn literal(&mut self, kind: &[Token], inside: &[Token], scope: &Scope) -> Value {
        let is_map = kind.first().is_some_and(|first| first.is("map"));
        let mut members = BTreeMap::new();
        for (index, item) in statements(inside).flat_map(items).enumerate() {
            let (key, value) = match split_once(item, ":") {
                None => (position(index), item),
                Some(([Word(field, _)], _)) if !is_map && SKIPPED.contains(&&**field) => continue,
                Some(([Word(field, _)], value)) if !is_map => (field.clone(), value),
                Some((key, value)) => match self.evaluate(key, scope) {
                    Value::Text(key) => (key, value),
                    _ => continue,
                },
            };
            members.insert(key, Member { value: self.evaluate(value, scope), place: scope.place(item) });
        }
        Value::Object(Rc::new(RefCell::new(members)))
    }

    /// The result of a call, or `None` if the function cannot be followed.
    pub fn call(&mut self, callee: &[Token], written: &[Token], scope: &Scope) -> Option<Value> {
        let arguments: Vec<Value> = items(written).map(|argument| self.evaluate(argument, scope)).collect();
        let name = callee.last().and_then(Token::word).cloned().unwrap_or_default();
        if let Value::Function(function) = self.evaluate(callee, scope) {
            let is_spread = written.last().is_some_and(|last| last.is("..."));
            return self.enter(&function, arguments, is_spread);
        }
        match (&*name, &arguments[..]) {
            ("string" | "int", [value]) => Some(value.clone()),
            ("make", _) => Some(Value::Object(Object::default())),
            ("delete", [Value::Object(object), Value::Text(key)]) => {
                object.borrow_mut().remove(key);
                Some(Value::Nil)
            }
            // Switches for the next major release read the environment, where users have not set them.
            ("Getenv", _) => Some(Value::Text("".into())),
            ("EqualFold", [Value::Text(one), Value::Text(other)]) => Some(Value::Bool(one.eq_ignore_ascii_case(other))),
            _ => None,
        }
    }

    pub fn enter(&mut self, function: &Function, arguments: Vec<Value>, is_spread: bool) -> Option<Value> {
        let mut scope = function.scope.clone();
        let mut arguments = arguments.into_iter();
        for parameter in items(&function.parameters) {
            let value = if parameter.iter().any(|token| token.is("...")) && !is_spread {
                let member = |(index, value)| (position(index), Member { value, place: scope.place(parameter) });
                Value::Object(Rc::new(RefCell::new(arguments.by_ref().enumerate().map(member).collect())))
            } else {
                arguments.next().unwrap_or(Value::Unknown)
            };
            scope.variables.extend(parameter[0].word().map(|name| (name.clone(), value)));
        }
        Some(match self.nested(|this| this.block(&function.body, &mut scope))? {
            Some(Value::Function(made)) if made.name.is_empty() => {
                Value::Function(Rc::new(Function { name: function.name.clone(), ..Function::clone(&made) }))
            }
            returned => returned.unwrap_or(Value::Unknown),
        })
    }

    fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth == DEEPEST || self.calls == MOST_CALLS {
            return None;
        }
        self.calls += 1;
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        Some(result)
    }
}

fn function(name: &str, parameters: &Rc<[Token]>, body: &Rc<[Token]>, scope: Scope) -> Value {
    Value::Function(Rc::new(Function { name: name.into(), parameters: parameters.clone(), body: body.clone(), scope }))
}

/// The key of a slice's element, which sorts in the slice's order.
fn position(index: usize) -> Rc<str> {
    format!("{index:04}").into()
}

fn is_number(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_digit())
}

fn without_major_version(path: &str) -> &str {
    let versioned = path.split_once('/').filter(|(first, _)| first.strip_prefix('v').is_some_and(is_number));
    versioned.map_or(path, |(_, rest)| rest)
}
