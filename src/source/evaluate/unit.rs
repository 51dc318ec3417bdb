//! The values of a Terragrunt unit's files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Data, Evaluator, Inputs, Purpose, ROOT, Scope, Term};
use crate::model::path::Step;
use crate::source::terragrunt::UNIT_FILE;
use crate::source::tree::{Block, Module};
use crate::source::{Disk, Files, Workspace, hcl, joined, seen_from};

/// Files may read each other, also in a circle.
const DEEPEST_READ: usize = 4;

/// What Terragrunt's own functions need to know.
#[derive(Clone)]
pub struct UnitContext {
    /// Absolute, as Terragrunt gives it. For a file that is read, not included, that file's folder.
    pub unit: PathBuf,
    /// The folder of the included file, which is the unit's own if it includes none.
    pub included: PathBuf,
    pub boundary: PathBuf,
    pub files: Arc<dyn Files>,
    /// How many files were read on the way to this one.
    pub depth: usize,
}

/// The values of one Terragrunt file, with those of the files that it includes.
pub struct UnitSettings {
    pub locals: Term,
    pub inputs: Term,
    /// `terraform.source`, or null.
    pub source: Term,
    /// The blocks that change the configuration or how it is run.
    pub generated: Term,
}

impl UnitSettings {
    pub fn of_unit(files: Arc<dyn Files>, unit: &Path, boundary: PathBuf) -> Option<Self> {
        let unit = joined(&Disk.identity(Path::new(".")), unit);
        Self::read(&unit.join(UNIT_FILE), UnitContext { included: unit.clone(), unit, boundary, files, depth: 0 })
    }

    pub(super) fn read(path: &Path, mut context: UnitContext) -> Option<Self> {
        context.depth += 1;
        let path = seen_from(&Disk.identity(Path::new(".")), path);
        let file = context.files.read_source(&path).ok().filter(|_| context.depth <= DEEPEST_READ)?;
        let top = hcl::parse_file(&file).ok()?;
        let locals = top.children("locals").flat_map(|block| &block.attributes);
        let module =
            Module { locals: locals.map(|local| (local.name.clone(), local.clone())).collect(), ..Module::default() };
        let workspace = Workspace::of_module(context.files.clone(), &context.unit, module);
        let inputs = Inputs { terragrunt: Some(context.clone()), ..Inputs::unknown(context.boundary.clone()) };
        let mut evaluator = Evaluator::new(&workspace, Purpose::Compare, inputs);
        let included = read_includes(&mut evaluator, &top, &context)?;
        Some(Self::evaluate(&mut evaluator, &top, included))
    }

    fn evaluate(evaluator: &mut Evaluator<'_>, top: &Block, included: Vec<Self>) -> Self {
        let scope = Scope::of(ROOT);
        let locals = evaluator.workspace.root.locals.iter();
        let locals = locals.map(|(name, local)| (name.as_str().into(), evaluator.value_of(&scope, &local.expr)));
        let locals = Data::Map(locals.collect()).into();
        let own_inputs = top.expr("inputs").map(|inputs| evaluator.value_of(&scope, inputs));
        let own_source = top.children("terraform").find_map(|block| block.expr("source"));
        let own_source = own_source.map(|source| evaluator.value_of(&scope, source));
        let own_blocks = top.children("generate").chain(top.children("terraform"));
        let mut generated: Vec<Term> = own_blocks.map(|block| evaluator.arguments(&scope, block)).collect();
        generated.extend(included.iter().map(|outer| outer.generated.clone()));
        let inputs = included.iter().map(|outer| outer.inputs.clone()).chain(own_inputs).collect();
        let source = own_source.or(included.into_iter().map(|outer| outer.source).rfind(|source| !source.is_null()));
        Self {
            locals,
            inputs: evaluator.merge(inputs),
            source: source.unwrap_or(Data::Null.into()),
            generated: Data::List(generated).into(),
        }
    }

    /// As `read_terragrunt_config` and an exposed `include` give it.
    pub(super) fn as_object(&self) -> Term {
        Term::object([("locals", self.locals.clone()), ("inputs", self.inputs.clone())])
    }

    /// The value for a variable, or null.
    pub fn input(&self, evaluator: &mut Evaluator<'_>, name: &str) -> Term {
        evaluator.part(&self.inputs, &Step::Attribute(name.to_owned()))
    }
}

/// Also tells `evaluator` of them. `None` where one cannot be read, since it could set anything.
fn read_includes(evaluator: &mut Evaluator<'_>, top: &Block, context: &UnitContext) -> Option<Vec<UnitSettings>> {
    let (mut all, mut exposed) = (Vec::new(), Vec::new());
    for include in top.children("include") {
        let path = joined(&context.unit, evaluator.value_of(&Scope::of(ROOT), include.expr("path")?).scalar()?);
        let context = UnitContext { included: path.parent()?.to_owned(), ..context.clone() };
        let settings = UnitSettings::read(&path, context.clone())?;
        evaluator.inputs.terragrunt = Some(context);
        exposed.extend(include.labels.first().map(|name| (name.as_str().into(), settings.as_object())));
        all.push(settings);
    }
    evaluator.inputs.includes = Some(Data::Map(exposed.into_iter().collect()).into());
    Some(all)
}
