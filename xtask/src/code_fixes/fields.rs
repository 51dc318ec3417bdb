//! Reads each argument's traits from the schema that a registration gives.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::expressions::Evaluator;
use super::shape::{Shape, hidden_by};
use super::source::{File, Registration};
use super::value::{Member, Place, Scope, Value};

const DEEPEST_PATH: usize = 8;

/// The arguments of one resource type, by dotted path. One whose traits are unknown is `None`.
pub type Fields = BTreeMap<String, Option<Field>>;

#[derive(Clone, Debug)]
pub struct Field {
    pub kind: Kind,
    pub is_optional: bool,
    pub is_required: bool,
    pub is_deprecated: bool,
    /// Whether another argument excludes it.
    pub has_rival: bool,
    pub has_zero_default: bool,
    pub guards: Vec<Guard>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Text,
    Bool,
    Number,
    Map,
    /// A list or a set of at most one member.
    Single,
    Several,
}

/// A trait that keeps differences out of plans.
#[derive(Clone, Debug)]
pub struct Guard {
    pub means: Means,
    /// `None` for a function whose purpose is unknown.
    pub shape: Option<Shape>,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Means {
    Computed,
    Default,
    Set,
    Function,
}

/// The name and the arguments of the resource type, if the registration is of one.
pub fn resource_type(
    evaluator: &mut Evaluator,
    file: &Rc<File>,
    registration: &Registration,
    prefix: &str,
) -> Option<(Rc<str>, Fields)> {
    let wanted = |name| if let Value::Text(name) = name { name.starts_with(prefix).then_some(name) } else { None };
    let (name, schema) = match registration {
        Registration::Plain { name, resource } => {
            let name = wanted(evaluator.evaluate(name, &Scope::of(file)))?;
            let resource = evaluator.evaluate(resource, &Scope::of(file));
            // A data source has the same form, but nothing creates it.
            ["Create", "CreateContext", "CreateWithoutTimeout"].iter().find_map(|key| resource.member(key))?;
            (name, schema_of(evaluator, &resource)?)
        }
        Registration::Typed(kind) => {
            let [create, name, arguments] =
                ["Create", "ResourceType", "Arguments"].map(|name| evaluator.beside(file, &format!("{kind}.{name}")));
            let Value::Function(_) = create else { return None };
            (wanted(result(evaluator, name)?)?, result(evaluator, arguments)?)
        }
    };
    let mut fields = Fields::new();
    collect(evaluator, &schema, "", &mut fields);
    Some((name, fields))
}

fn result(evaluator: &mut Evaluator, function: Value) -> Option<Value> {
    if let Value::Function(function) = function { evaluator.enter(&function, Vec::new(), false) } else { None }
}

fn schema_of(evaluator: &mut Evaluator, resource: &Value) -> Option<Value> {
    let plain = resource.member("Schema").map(|member| member.value);
    plain.or_else(|| result(evaluator, resource.member("SchemaFunc")?.value))
}

fn collect(evaluator: &mut Evaluator, schema: &Value, parent: &str, fields: &mut Fields) {
    for (name, Member { value, .. }) in schema.members() {
        let path = format!("{parent}{name}");
        let field = field(&value);
        if field.as_ref().is_some_and(|field| field.is_optional || field.is_required)
            && path.split('.').count() < DEEPEST_PATH
            && let Some(inner) = value.member("Elem").and_then(|element| schema_of(evaluator, &element.value))
        {
            collect(evaluator, &inner, &format!("{path}."), fields);
        }
        fields.insert(path, field);
    }
}

fn field(schema: &Value) -> Option<Field> {
    let present = |key: &str| schema.member(key).filter(|member| !matches!(member.value, Value::Nil));
    let flag = |key: &str| present(key).map_or(Some(false), |member| member.value.equals(&Value::Bool(true)));
    let Member { value: Value::Symbol(type_name), place } = present("Type")? else { return None };
    let kind = match (&*type_name, present("MaxItems").map(|member| member.value)) {
        ("TypeString", _) => Kind::Text,
        ("TypeBool", _) => Kind::Bool,
        ("TypeInt" | "TypeFloat", _) => Kind::Number,
        ("TypeMap", _) => Kind::Map,
        (_, Some(Value::Unknown)) => return None,
        (_, Some(Value::Symbol(most))) if &*most == "1" => Kind::Single,
        _ => Kind::Several,
    };
    let mut guards = Vec::new();
    if &*type_name == "TypeSet" {
        guards.push(Guard { means: Means::Set, shape: Some(Shape::Order), place });
    }
    if flag("Computed")? {
        guards.push(Guard { means: Means::Computed, shape: Some(Shape::FilledIn), place: present("Computed")?.place });
    }
    let default = present("Default").or_else(|| present("DefaultFunc"));
    let has_zero_default = default.as_ref().is_some_and(|default| is_zero(&default.value));
    if let Some(Member { value, place }) = default.filter(|_| !has_zero_default) {
        let is_known = matches!(value, Value::Bool(_) | Value::Text(_) | Value::Symbol(_));
        guards.push(Guard { means: Means::Default, shape: is_known.then_some(Shape::FilledIn), place });
    }
    let element = present("Elem").map_or(Value::Nil, |member| member.value);
    if matches!(element, Value::Unknown) {
        return None;
    }
    let is_block = element.member("Schema").is_some();
    let is_on_text = !is_block && ![Kind::Bool, Kind::Number].contains(&kind);
    for key in ["DiffSuppressFunc", "StateFunc"] {
        for Member { value, place } in present(key).into_iter().chain(element.member(key)) {
            guards.push(Guard { means: Means::Function, shape: hidden_by(&value, is_on_text), place });
        }
    }
    Some(Field {
        kind,
        is_optional: flag("Optional")?,
        is_required: flag("Required")?,
        is_deprecated: present("Deprecated").or_else(|| present("Removed")).is_some(),
        has_rival: present("ConflictsWith").or_else(|| present("ExactlyOneOf")).is_some(),
        has_zero_default,
        guards,
    })
}

fn is_zero(value: &Value) -> bool {
    match value {
        Value::Bool(truth) => !truth,
        Value::Text(text) => text.is_empty(),
        Value::Symbol(number) => number.parse() == Ok(0.0),
        _ => false,
    }
}
