//! Finds whether a call that a compiler wants uniform depends on something that it takes to vary.
//!
//! As in the specification of WGSL, a graph says what each value and each point of the code depends on.
//! It has one node for each variable, so it proves no more than a compiler does. What varies, and which
//! calls mind, are the [`Rules`] of each compiler.

use raddle_ir::{Effect, Global};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::function::Draft;
use crate::text::Text;
use crate::tree::{Expr, Form, Kind, Stmt};
use crate::unit::Unit;

pub(crate) struct Rules {
    /// Whether this node may vary, whatever its operands are. It is no call of a user's function.
    pub varies: fn(&Unit<'_>, &Expr) -> bool,
    /// What the built-in function with this name and effect needs.
    pub demands: fn(&str, Effect) -> Demand,
    /// Whether a load from shared memory varies, unless the dialect makes it uniform.
    pub tracks_shared: bool,
}

/// What must be uniform at a call.
#[derive(PartialEq)]
pub(crate) enum Demand {
    Nothing,
    Flow,
    FlowAndOperands,
}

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
    demands_flow: bool,
    /// The parameters that must be uniform.
    required: Vec<usize>,
    is_divergent: bool,
}

/// The functions that have been checked, by name.
#[derive(Default)]
pub(crate) struct Summaries {
    /// The name of the one that is being written.
    pub current: Text,
    known: FxHashMap<Text, Summary>,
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
    rules: &'a Rules,
    edges: Vec<Vec<Node>>,
    /// The private variables outside the function.
    globals: FxHashMap<Global, Node>,
    /// The loads from workgroup memory that could be made uniform, in the order of the code.
    loads: Vec<Node>,
}

/// Returns `None` if the function breaks the rules. Otherwise it says for each [load](is_load) from shared
/// memory, in the order of the code and outer ones first, whether that must be made uniform.
pub(crate) fn check(unit: &mut Unit<'_>, draft: &Draft, rules: &Rules) -> Option<Vec<bool>> {
    let edges = vec![Vec::new(); FIRST_VAR + draft.vars.len()];
    let mut graph = Graph { unit, rules, edges, globals: FxHashMap::default(), loads: Vec::new() };
    let params: Vec<Node> = draft.params.iter().map(|&param| node_of(param)).collect();
    graph.edges[RESULT].extend(params.iter().zip(&draft.changes).filter(|it| *it.1).map(|it| it.0));
    graph.list(&draft.body, START);

    let required = graph.reached(REQUIRED);
    if required.contains(&DIVERGENT) {
        return None;
    }
    let given = graph.reached(RESULT);
    let is_plain = |load: &Node| given.contains(load) && !required.contains(load);
    let summary = Summary {
        demands_flow: !graph.edges[REQUIRED].is_empty(),
        required: (0..params.len()).filter(|&at| required.contains(&params[at])).collect(),
        is_divergent: given.contains(&DIVERGENT) || graph.loads.iter().any(is_plain),
    };
    let chosen: Vec<bool> = graph.loads.iter().map(|load| required.contains(load)).collect();
    let summaries = &mut unit.state.summaries;
    summaries.known.insert(summaries.current.clone(), summary);
    Some(chosen)
}

fn node_of(var: crate::tree::Var) -> Node {
    FIRST_VAR + raddle_ir::entity::Entity::index(var)
}

pub(crate) fn is_shared(unit: &Unit<'_>, place: &Expr) -> bool {
    matches!(&place.root().kind, Kind::Memory(name, _) if unit.state.interface.shared.contains(&**name))
}

/// Whether `expr` loads from workgroup memory, and is not stored to or pointed at.
pub(crate) fn is_load(unit: &Unit<'_>, expr: &Expr, is_place: bool) -> bool {
    !is_place && is_shared(unit, expr) && !matches!(expr.kind, Kind::Address(_))
}

/// Whether operand `index` of `expr` names a place without loading it.
pub(crate) fn continues_place(unit: &Unit<'_>, expr: &Expr, index: usize) -> bool {
    index == 0 && (expr.kind == Kind::Out || is_shared(unit, expr))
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

    /// The node of the variable that `expr` names, if it is a local or a private one.
    fn variable(&mut self, expr: &Expr) -> Option<Node> {
        match expr.kind {
            Kind::Var(var) => Some(node_of(var)),
            Kind::Memory(_, Some(global)) => {
                Some(*self.globals.entry(global).or_insert_with(|| {
                    self.edges.push(Vec::new());
                    self.edges.len() - 1
                }))
            }
            _ => None,
        }
    }

    fn assign(&mut self, place: &Expr, value: Node) {
        if let Some(variable) = self.variable(place.root()) {
            self.edges[variable].push(value);
        }
    }

    /// The node for the value of `expr`, which is evaluated under `flow`.
    fn value(&mut self, expr: &Expr, is_place: bool, flow: Node) -> Node {
        let node = self.node(vec![flow]);
        if self.rules.tracks_shared && is_load(self.unit, expr, is_place) {
            self.loads.push(node);
        }
        let arg = |(index, arg)| self.value(arg, continues_place(self.unit, expr, index), flow);
        let args: Vec<Node> = expr.args.iter().enumerate().map(arg).collect();
        self.edges[node].extend(&args);
        let own = self.variable(expr);
        self.edges[node].extend(own);
        let mut callee = None;
        if let Kind::Call(name, effect) = &expr.kind {
            callee = self.unit.state.summaries.known.get(&**name);
            let required = &mut self.edges[REQUIRED];
            match (callee, (self.rules.demands)(name, *effect)) {
                (Some(callee), _) => {
                    required.extend(callee.demands_flow.then_some(flow));
                    required.extend(callee.required.iter().map(|&at| args[at]));
                }
                (None, Demand::Nothing) => {}
                (None, Demand::Flow) => required.push(flow),
                (None, Demand::FlowAndOperands) => required.push(node),
            }
        }
        let is_divergent =
            callee.map_or_else(|| (self.rules.varies)(self.unit, expr), |it| it.is_divergent);
        self.edges[node].extend(is_divergent.then_some(DIVERGENT));
        // A call may leave anything that it depends on in the variables that it changes.
        for out in expr.args.iter().filter(|arg| arg.kind == Kind::Out) {
            self.assign(&out.args[0], node);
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
            Form::Assign | Form::Declare => self.assign(&stmt.exprs[0], inner),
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
