//! Shows that each barrier is in control flow that WGSL calls uniform, or refuses it.
//!
//! As in the specification, a graph says what each value and each point of the code depends on. It has
//! one node for each variable, so it proves no more than a compiler of WGSL does. Where a barrier depends
//! on a load from workgroup memory, that becomes a `workgroupUniformLoad`, and must be uniform in turn.

use raddle_ir::Effect;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::function::Draft;
use crate::tree::{Access, Expr, Form, Kind, Stmt, walk_mut};
use crate::unit::Unit;
use crate::{Result, unsupported};

type Node = usize;

const DIVERGENT: Node = 0;
/// The control flow at the start of the function.
const START: Node = 1;
/// It depends on all that must be uniform.
const REQUIRED: Node = 2;
/// It depends on all that the caller gets back.
const RESULT: Node = 3;
/// The variables follow these.
const FIRST_VAR: Node = 4;

/// What a call needs to know of a function.
#[derive(Default)]
struct Summary {
    has_barrier: bool,
    /// The parameters that must be uniform.
    required: Vec<usize>,
    is_divergent: bool,
}

/// The functions that have been checked, by name.
#[derive(Default)]
pub(crate) struct Summaries {
    /// The name of the one that is being written.
    pub current: String,
    known: FxHashMap<String, Summary>,
}

/// The ways in which control may leave a statement, besides its end.
#[derive(Clone, Copy, Default)]
struct Exits {
    breaks: bool,
    continues: bool,
    returns: bool,
}

struct Graph<'a, 'm> {
    unit: &'a Unit<'m>,
    edges: Vec<Vec<Node>>,
    /// The loads from workgroup memory that could be made uniform, in the order of the code.
    loads: Vec<Node>,
}

pub(super) fn check(unit: &mut Unit<'_>, draft: &mut Draft) -> Result<()> {
    let mut graph =
        Graph { unit, edges: vec![Vec::new(); FIRST_VAR + draft.vars.len()], loads: Vec::new() };
    let params: Vec<Node> = draft.params.iter().map(|&param| node_of(param)).collect();
    graph.edges[RESULT].extend(params.iter().zip(&draft.changes).filter(|it| *it.1).map(|it| it.0));
    graph.list(&draft.body, START);

    let required = graph.reached(REQUIRED);
    if required.contains(&DIVERGENT) {
        return unsupported("a barrier in control flow that it cannot show to be uniform");
    }
    let given = graph.reached(RESULT);
    let is_plain = |load: &Node| given.contains(load) && !required.contains(load);
    let summary = Summary {
        has_barrier: !graph.edges[REQUIRED].is_empty(),
        required: (0..params.len()).filter(|&at| required.contains(&params[at])).collect(),
        is_divergent: given.contains(&DIVERGENT) || graph.loads.iter().any(is_plain),
    };
    let chosen: Vec<bool> = graph.loads.iter().map(|load| required.contains(load)).collect();
    if chosen.contains(&true) {
        let mut chosen = chosen.into_iter();
        walk_mut(&mut draft.body, &mut |stmt| {
            let has_target = stmt.form == Form::Assign;
            for (index, expr) in stmt.exprs.iter_mut().enumerate() {
                make_uniform(unit, expr, has_target && index == 0, &mut chosen);
            }
        });
    }
    let summaries = &mut unit.state.summaries;
    summaries.known.insert(summaries.current.clone(), summary);
    Ok(())
}

fn node_of(var: crate::tree::Var) -> Node {
    FIRST_VAR + raddle_ir::entity::Entity::index(var)
}

fn is_shared(unit: &Unit<'_>, place: &Expr) -> bool {
    matches!(&place.root().kind, Kind::Memory(name, _) if unit.state.interface.shared.contains(&**name))
}

/// Whether `expr` loads from workgroup memory, and is not stored to or pointed at.
fn is_load(unit: &Unit<'_>, expr: &Expr, is_place: bool) -> bool {
    !is_place && is_shared(unit, expr) && !matches!(expr.kind, Kind::Address(_))
}

/// Whether operand `index` of `expr` names a place without loading it.
fn continues_place(unit: &Unit<'_>, expr: &Expr, index: usize) -> bool {
    index == 0 && (expr.kind == Kind::Out || is_shared(unit, expr))
}

/// Rewrites the loads that `chosen` picks, which it lists in the order of [`Graph::value`].
fn make_uniform(
    unit: &Unit<'_>,
    expr: &mut Expr,
    is_place: bool,
    chosen: &mut impl Iterator<Item = bool>,
) {
    let is_chosen = is_load(unit, expr, is_place) && chosen.next() == Some(true);
    for index in 0..expr.args.len() {
        let is_place = continues_place(unit, expr, index);
        make_uniform(unit, &mut expr.args[index], is_place, chosen);
    }
    if is_chosen {
        // No pointer leads to a component.
        let mut whole = expr;
        while matches!(whole.kind, Kind::Swizzle(_)) {
            whole = &mut whole.args[0];
        }
        let load = Kind::Call("workgroupUniformLoad".into(), Effect::Synchronizes);
        *whole = Expr::new(load, [whole.clone().address()]);
    }
}

impl Graph<'_, '_> {
    fn node(&mut self, edges: Vec<Node>) -> Node {
        self.edges.push(edges);
        self.edges.len() - 1
    }

    fn reached(&self, from: Node) -> FxHashSet<Node> {
        let mut seen = FxHashSet::default();
        let mut pending = vec![from];
        while let Some(node) = pending.pop() {
            pending.extend(self.edges[node].iter().filter(|&&next| seen.insert(next)));
        }
        seen
    }

    /// The node for the value of `expr`, which is evaluated under `flow`.
    fn value(&mut self, expr: &Expr, is_place: bool, flow: Node) -> Node {
        let node = self.node(vec![flow]);
        if is_load(self.unit, expr, is_place) {
            self.loads.push(node);
        }
        let arg = |(index, arg)| self.value(arg, continues_place(self.unit, expr, index), flow);
        let args: Vec<Node> = expr.args.iter().enumerate().map(arg).collect();
        self.edges[node].extend(&args);
        let state = &self.unit.state;
        let is_divergent = match &expr.kind {
            Kind::Var(var) => {
                self.edges[node].push(node_of(*var));
                false
            }
            Kind::Name(name) => state.interface.divergent.contains(&**name),
            Kind::Memory(..) => !is_shared(self.unit, expr),
            Kind::Call(name, effect) => match state.summaries.known.get(&**name) {
                Some(callee) => {
                    self.edges[REQUIRED].extend(callee.has_barrier.then_some(flow));
                    self.edges[REQUIRED].extend(callee.required.iter().map(|&at| args[at]));
                    callee.is_divergent
                }
                None if name.ends_with("Barrier") => {
                    self.edges[REQUIRED].push(flow);
                    false
                }
                None => {
                    *effect > Effect::Reads
                        || name.starts_with("atomic")
                        || name == "textureLoad"
                        || name.starts_with("textureSample")
                }
            },
            _ => false,
        };
        self.edges[node].extend(is_divergent.then_some(DIVERGENT));
        // A call may leave anything that it depends on in the variables that it changes.
        for out in expr.args.iter().filter(|arg| arg.kind == Kind::Out) {
            out.args[0]
                .root()
                .as_var()
                .into_iter()
                .for_each(|var| self.edges[node_of(var)].push(node));
        }
        node
    }

    /// Returns the control flow after `list`.
    fn list(&mut self, list: &[Stmt], mut flow: Node) -> (Node, Exits) {
        let mut all = Exits::default();
        for stmt in list {
            let exits;
            (flow, exits) = self.stmt(stmt, flow);
            all = all.or(exits);
        }
        (flow, all)
    }

    fn stmt(&mut self, stmt: &Stmt, before: Node) -> (Node, Exits) {
        let is_loop = matches!(stmt.form, Form::Loop(_));
        let flow = if is_loop { self.node(vec![before]) } else { before };
        let has_target = stmt.form == Form::Assign;
        let value = |(index, expr)| self.value(expr, has_target && index == 0, flow);
        let mut values: Vec<Node> = stmt.exprs.iter().enumerate().map(value).collect();
        values.push(flow);
        let inner = self.node(values);
        let mut exits = Exits {
            breaks: stmt.form == Form::Break,
            continues: stmt.form == Form::Continue,
            returns: stmt.form == Form::Return,
        };
        match stmt.form {
            Form::Assign | Form::Declare => stmt.exprs[0]
                .root()
                .vars(Access::Read, &mut |var, _| self.edges[node_of(var)].push(inner)),
            Form::Return => self.edges[RESULT].push(inner),
            _ => {}
        }
        let mut ends = vec![inner];
        for (index, list) in stmt.lists.iter().enumerate() {
            // The third list of a loop is the declaration before it.
            let (end, own) = self.list(list, if is_loop && index == 2 { before } else { inner });
            ends.push(end);
            exits = exits.or(own);
        }
        let after = self.node(ends);
        if is_loop {
            self.edges[flow].push(after);
        }
        exits.breaks &= stmt.lists.is_empty() || stmt.form == Form::If;
        exits.continues &= !is_loop;
        // Invocations meet again after a statement that can only be left at its end.
        let is_left = exits.breaks || exits.continues || exits.returns;
        (if is_left { after } else { before }, exits)
    }
}

impl Exits {
    fn or(self, other: Self) -> Self {
        Self {
            breaks: self.breaks || other.breaks,
            continues: self.continues || other.continues,
            returns: self.returns || other.returns,
        }
    }
}
