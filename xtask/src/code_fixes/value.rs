//! What a Go expression in a schema can come to.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::source::File;
use super::tokens::Token;

#[derive(Clone)]
pub enum Value {
    /// Anything that the text does not settle. It never counts as absent.
    Unknown,
    Nil,
    Bool(bool),
    Text(Rc<str>),
    /// A number, or a name from a package that is not read, such as `TypeList`.
    Symbol(Rc<str>),
    /// A struct, a map or a slice.
    Object(Object),
    Function(Rc<Function>),
    /// The receiver of a method, by the name of its type.
    Receiver(Rc<str>),
}

pub type Object = Rc<RefCell<BTreeMap<Rc<str>, Member>>>;

#[derive(Clone)]
pub struct Member {
    pub value: Value,
    /// Where it was set.
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub file: Rc<str>,
    pub line: usize,
}

#[derive(Clone)]
pub struct Function {
    /// Its own name, or that of the function that returned it. Empty for a literal.
    pub name: Rc<str>,
    pub parameters: Rc<[Token]>,
    pub body: Rc<[Token]>,
    pub scope: Scope,
}

#[derive(Clone)]
pub struct Scope {
    pub file: Rc<File>,
    pub variables: BTreeMap<Rc<str>, Value>,
}

impl Scope {
    pub fn of(file: &Rc<File>) -> Self {
        Self { file: file.clone(), variables: BTreeMap::new() }
    }

    /// The place of the first word in `tokens`.
    pub fn place(&self, tokens: &[Token]) -> Place {
        let line = tokens.iter().find_map(|token| if let Token::Word(_, line) = token { Some(*line) } else { None });
        Place { file: self.file.path.as_str().into(), line: line.unwrap_or(1) }
    }
}

impl Value {
    pub fn member(&self, name: &str) -> Option<Member> {
        if let Self::Object(object) = self { object.borrow().get(name).cloned() } else { None }
    }

    pub fn members(&self) -> Vec<(Rc<str>, Member)> {
        if let Self::Object(object) = self { object.borrow().clone().into_iter().collect() } else { Vec::new() }
    }

    /// Drops all that is known of an object, after code that may have changed any part of it.
    pub fn forget(&self) {
        if let Self::Object(object) = self {
            object.take().values().for_each(|member| member.value.forget());
        }
    }

    pub fn equals(&self, other: &Self) -> Option<bool> {
        match (self, other) {
            (Self::Text(one), Self::Text(other)) => Some(one == other),
            (Self::Bool(one), Self::Bool(other)) => Some(one == other),
            (Self::Nil, Self::Nil) => Some(true),
            (Self::Object(_), Self::Nil) => Some(false),
            _ => None,
        }
    }
}
