//! Gives variables that are copied to each other one name, where their values never conflict. That
//! removes most of the assignments that block parameters become.
//! This is the coalescing of a register allocator, with Chaitin's conflicts: a variable is set
//! while another is live, and not by a copy of it. On structured code, what is live at a loop's
//! start takes one extra pass and no fixed point.

use raddle_ir::entity::Table;
use raddle_ir::order::sort_by_key;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::tree::{Access, Expr, Form, Kind, Role, Stmt, Var, Vars, retain, walk};

/// The work on live sets that a function may take, and how much each of its statements adds. Beyond
/// it, the copies stay. The numbers are a choice that keeps the time linear.
const BUDGET: (usize, usize) = (1 << 22, 256);

type Live = FxHashSet<Var>;

/// Merges the variables, and notes what each loop carries. Returns a set that holds those
/// `InOut` parameters that are live at the start, unless it gave up.
pub(super) fn coalesce(body: &mut Vec<Stmt>, vars: &mut Vars) -> Option<Live> {
    // Find the copies, and the families of variables that they connect. Only conflicts within a
    // family matter.
    let mut copies = Vec::new();
    let (mut budget, mut has_self_copies, mut has_loops) = (BUDGET.0, false, false);
    let is_free = |var: Var| matches!(vars[var].role, Role::Result | Role::Variable);
    walk(body, &mut |stmt| {
        budget += BUDGET.1;
        has_loops |= matches!(stmt.form, Form::Loop(_));
        has_self_copies |= copy(stmt).is_some_and(|(to, from)| to == from);
        let pair = copy(stmt).filter(|&(to, from)| vars[to].ty == vars[from].ty);
        copies.extend(pair.filter(|&(to, from)| is_free(to) && is_free(from)));
    });
    let returned: Live = vars.keys().filter(|&var| vars[var].role == Role::InOut).collect();
    let has_copies = !copies.is_empty() || has_self_copies;
    if !has_copies && !has_loops && returned.is_empty() {
        return Some(returned);
    }
    let mut families = Sets::new(vars);
    copies.iter().for_each(|&(to, from)| families.join(to, from));
    let mut family = Table::filled(vars.len(), None);
    copies.iter().flat_map(|&(a, b)| [a, b]).for_each(|var| family[var] = Some(families.find(var)));

    // Find the conflicts, by a backward walk with the set of live variables.
    let conflicts = Table::filled(vars.len(), Live::default());
    let mut analysis = Analysis { family, conflicts, returned: &returned, budget, records: true };
    let live_in = analysis.list(body, returned.clone(), [&returned; 2])?;
    if !has_copies {
        return Some(live_in);
    }

    // Merge the two ends of each copy, unless they conflict or have different names.
    let mut conflicts = analysis.conflicts;
    let mut sets = Sets::new(vars);
    for (to, from) in copies {
        let mut pair = [sets.find(to), sets.find(from)];
        sort_by_key(&mut pair, |&var| conflicts[var].len());
        let [small, large] = pair;
        let names = vars[small].name.as_ref().zip(vars[large].name.as_ref());
        if small == large || conflicts[small].contains(&large) || names.is_some_and(|(a, b)| a != b)
        {
            continue;
        }
        // The two together are `mediump` only if both are, and one with a name stays so.
        let is_relaxed = vars[small].is_relaxed && vars[large].is_relaxed;
        if pair.iter().any(|&var| vars[var].name.is_some() && vars[var].is_relaxed != is_relaxed) {
            continue;
        }
        for other in std::mem::take(&mut conflicts[small]) {
            conflicts[other].remove(&small);
            conflicts[other].insert(large);
            conflicts[large].insert(other);
        }
        sets.join(small, large);
        let absorbed = vars[small].clone();
        let kept = &mut vars[large];
        (kept.name, kept.role) = (kept.name.take().or(absorbed.name), Role::Variable);
        kept.is_precise |= absorbed.is_precise;
        kept.is_pinned |= absorbed.is_pinned;
        kept.is_relaxed = is_relaxed;
    }

    // Rename the variables, and drop the copies that now copy a variable to itself.
    retain(body, &mut |stmt| {
        stmt.exprs.iter_mut().for_each(|expr| sets.rename(expr));
        if let Form::Loop(data) = &mut stmt.form {
            data.carried = data.carried.iter().map(|&var| sets.find(var)).collect();
        }
        copy(stmt).is_none_or(|(to, from)| to != from)
    });
    Some(live_in)
}

pub(super) fn copy(stmt: &Stmt) -> Option<(Var, Var)> {
    stmt.as_definition().and_then(|(to, value)| Some((to, value.as_var()?)))
}

/// Disjoint sets of variables.
struct Sets(Table<Var, Var>);

impl Sets {
    fn new(vars: &Vars) -> Self {
        Self(vars.keys().collect())
    }

    fn find(&mut self, mut var: Var) -> Var {
        while self.0[var] != var {
            self.0[var] = self.0[self.0[var]];
            var = self.0[var];
        }
        var
    }

    /// The set of `kept` keeps its representative.
    fn join(&mut self, absorbed: Var, kept: Var) {
        let absorbed = self.find(absorbed);
        let kept = self.find(kept);
        self.0[absorbed] = kept;
    }

    fn rename(&mut self, expr: &mut Expr) {
        match &mut expr.kind {
            Kind::Var(var) => *var = self.find(*var),
            _ => expr.args.iter_mut().for_each(|arg| self.rename(arg)),
        }
    }
}

struct Analysis<'a> {
    /// For a variable in a copy, one that stands for all that copies connect it to.
    family: Table<Var, Option<Var>>,
    conflicts: Table<Var, Live>,
    returned: &'a Live,
    budget: usize,
    /// Whether the live sets are final.
    records: bool,
}

impl Analysis<'_> {
    fn spend(&mut self, live: &Live) -> Option<()> {
        self.budget = self.budget.checked_sub(live.capacity())?;
        Some(())
    }

    fn copied(&mut self, live: &Live) -> Option<Live> {
        self.spend(live).map(|()| live.clone())
    }

    /// What is live before `list`, given what is live after it and where `break` and `continue` go.
    fn list(&mut self, list: &mut [Stmt], mut live: Live, jumps: [&Live; 2]) -> Option<Live> {
        for stmt in list.iter_mut().rev() {
            live = match (&mut stmt.form, &mut stmt.lists[..]) {
                (Form::Break, _) => self.copied(jumps[0])?,
                (Form::Continue, _) => self.copied(jumps[1])?,
                (Form::Return, _) => self.copied(self.returned)?,
                (Form::Exit(_), _) => Live::default(),
                (Form::If, [yes, no]) => {
                    let after = self.copied(&live)?;
                    let mut before = self.list(yes, after, jumps)?;
                    before.extend(self.list(no, live, jumps)?);
                    before
                }
                (Form::Switch(_), cases) => {
                    let mut before = Live::default();
                    let mut next = self.copied(&live)?;
                    for case in cases.iter_mut().rev() {
                        next = self.list(case, next, [&live, jumps[1]])?;
                        self.spend(&next)?;
                        before.extend(&next);
                    }
                    before
                }
                (Form::Loop(data), parts) => {
                    // A first pass finds what is live at the loop's start, and a second records the
                    // conflicts.
                    let records = std::mem::replace(&mut self.records, false);
                    let start = self.iteration(parts, Live::default(), &live)?;
                    self.records = records;
                    if records {
                        data.carried = self.copied(&start)?;
                        self.iteration(parts, start, &live)?
                    } else {
                        start
                    }
                }
                _ => live,
            };
            self.own_effects(stmt, &mut live)?;
        }
        Some(live)
    }

    fn iteration(&mut self, parts: &mut [Vec<Stmt>], next: Live, after: &Live) -> Option<Live> {
        let continuing = self.list(&mut parts[1], next, [after; 2])?;
        let end = self.copied(&continuing)?;
        self.list(&mut parts[0], end, [after, &continuing])
    }

    fn own_effects(&mut self, stmt: &Stmt, live: &mut Live) -> Option<()> {
        if let Some((var, value)) = stmt.as_definition() {
            live.remove(&var);
            if value.kind != Kind::Undef {
                self.conflict(var, live, value.as_var())?;
            }
        }
        let mut updated = SmallVec::<[Var; 4]>::new();
        stmt.vars(&mut |var, access| {
            live.extend((access != Access::Write).then_some(var));
            updated.extend((access == Access::Update).then_some(var));
        });
        updated.into_iter().try_for_each(|var| self.conflict(var, live, None))
    }

    fn conflict(&mut self, var: Var, live: &Live, source: Option<Var>) -> Option<()> {
        if self.records && self.family[var].is_some() {
            self.spend(live)?;
            for &other in live.iter().filter(|&&other| other != var && Some(other) != source) {
                if self.family[other] == self.family[var] {
                    self.conflicts[var].insert(other);
                    self.conflicts[other].insert(var);
                }
            }
        }
        Some(())
    }
}
