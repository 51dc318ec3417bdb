//! Follows the Go statements that build or alter a schema. What they may have changed becomes unknown.

use super::expressions::Evaluator;
use super::tokens::Token::{self, Group, Sign, Word};
use super::tokens::{items, split_once, statements};
use super::value::{Member, Scope, Value};

impl Evaluator<'_> {
    /// What the block returns, if it does.
    pub fn block(&mut self, body: &[Token], scope: &mut Scope) -> Option<Value> {
        statements(body).find_map(|statement| self.statement(statement, scope))
    }

    fn statement(&mut self, tokens: &[Token], scope: &mut Scope) -> Option<Value> {
        match (tokens.first()?.word().map_or("", |word| word), &tokens[1..]) {
            ("return", results) => Some(self.evaluate(items(results).next().unwrap_or_default(), scope)),
            ("if", rest) => self.branch(rest, scope),
            ("for", [head @ .., Group(b'{', body)]) => self.repeat(head, body, scope),
            ("switch", [.., Group(b'{', body)]) => self.doubting(|this| this.block(body, scope)),
            ("case" | "default", _) => self.statement(split_once(tokens, ":")?.1, scope),
            ("continue" | "break", _) => Some(Value::Unknown),
            ("var" | "const", rest) => {
                let value = split_once(rest, "=").map_or(Value::Unknown, |(_, value)| self.evaluate(value, scope));
                scope.variables.insert(rest.first()?.word()?.clone(), value);
                None
            }
            _ => {
                self.simple(tokens, scope);
                None
            }
        }
    }

    fn simple(&mut self, tokens: &[Token], scope: &mut Scope) {
        if let Some((names, value)) = split_once(tokens, ":=") {
            let mut value = Some(self.evaluate(value, scope));
            for name in names.iter().filter_map(Token::word) {
                scope.variables.insert(name.clone(), value.take().unwrap_or(Value::Unknown));
            }
        } else if let Some((target, value)) = split_once(tokens, "=") {
            let value = if self.in_doubt { Value::Unknown } else { self.evaluate(value, scope) };
            self.assign(items(target).next().unwrap_or_default(), value, scope);
        } else if let [callee @ .., Group(b'(', arguments)] = tokens
            && self.call(callee, arguments, scope).is_none()
        {
            items(arguments).for_each(|argument| self.evaluate(argument, scope).forget());
        }
    }

    fn assign(&mut self, target: &[Token], value: Value, scope: &mut Scope) {
        let (owner, key) = match target {
            [Word(name, _)] => {
                scope.variables.insert(name.clone(), value);
                return;
            }
            [owner @ .., Sign("."), Word(field, _)] => (owner, Value::Text(field.clone())),
            [owner @ .., Group(b'[', key)] => (owner, self.evaluate(key, scope)),
            _ => (target, Value::Unknown),
        };
        if let (Value::Object(object), Value::Text(key)) = (self.evaluate(owner, scope), key) {
            object.borrow_mut().insert(key, Member { value, place: scope.place(target) });
        } else if let Some(root) = target.iter().find_map(Token::word).and_then(|name| scope.variables.get(name)) {
            root.forget();
        }
    }

    /// An `if` statement, from after that word.
    fn branch(&mut self, tokens: &[Token], scope: &mut Scope) -> Option<Value> {
        let (first, otherwise) = split_once(tokens, "else").unwrap_or((tokens, &[]));
        let [head @ .., Group(b'{', body)] = first else { return Some(Value::Unknown) };
        let (preparation, condition) = split_once(head, ";").unwrap_or((&[], head));
        self.simple(preparation, scope);
        let otherwise = if let [Group(b'{', body)] = otherwise { body } else { otherwise };
        match self.truth(condition, scope) {
            Some(true) => self.block(body, scope),
            Some(false) => self.block(otherwise, scope),
            None => self.doubting(|this| this.block(body, scope).or(this.block(otherwise, scope))),
        }
    }

    fn repeat(&mut self, head: &[Token], body: &[Token], scope: &mut Scope) -> Option<Value> {
        let (names, collection) = split_once(head, "range").unwrap_or((head, &[]));
        let bind = |scope: &mut Scope, values: [Value; 2]| {
            scope.variables.extend(names.iter().filter_map(Token::word).cloned().zip(values));
        };
        let collection @ Value::Object(_) = self.evaluate(collection, scope) else {
            bind(scope, [Value::Unknown, Value::Unknown]);
            return self.doubting(|this| this.block(body, scope));
        };
        for (key, member) in collection.members() {
            bind(scope, [Value::Text(key), member.value]);
            if self.block(body, scope).is_some() {
                collection.forget();
                return Some(Value::Unknown);
            }
        }
        None
    }

    /// Follows code that may or may not run.
    fn doubting(&mut self, work: impl FnOnce(&mut Self) -> Option<Value>) -> Option<Value> {
        let before = std::mem::replace(&mut self.in_doubt, true);
        let returned = work(self);
        self.in_doubt = before;
        returned.map(|_| Value::Unknown)
    }
}
