//! Families of graphs: lowered programs with certain kinds of statements, and worst cases.

use fastrand::Rng;

use super::{Graph, chain};

/// A name, and what makes a graph of about so many blocks, at least 4.
pub type Family = (&'static str, fn(&mut Rng, usize) -> Graph);

/// The families.
pub const FAMILIES: [Family; 11] = {
    use Statement::*;
    [
        ("structured", |rng, size| program(&[If, Loop, Break, Plain], rng, size)),
        ("multilevel", |rng, size| program(&[If, Loop, Loop, Far, Far, Far], rng, size)),
        ("shortcircuit", |rng, size| program(&[Logic, Logic, Loop, Break], rng, size)),
        ("crossing", |rng, size| {
            chain(size, |block| beyond_next(block, (block + rng.usize(2..=8)).min(size - 1)))
        }),
        ("irreducible", |rng, size| program(&[If, Loop, Tangle, Far], rng, size)),
        ("switch", |rng, size| program(&[If, Loop, Switch, Switch, Break], rng, size)),
        ("random", |rng, size| {
            chain(size, |_| {
                (0..[0, 1, 1, 1, 3][rng.usize(..5)]).map(|_| rng.usize(1..size)).collect()
            })
        }),
        ("deadends", dead_ends),
        // Each test of the first half may drop onto its step in the second.
        ("ladder", |_, size| {
            chain(size, |block| Vec::from_iter(Some(block + size / 2).filter(|&it| it < size)))
        }),
        // Tests that may all jump to one block. A phi takes at most 32,766 values.
        ("guards", |_, size| {
            chain(size, |block| {
                beyond_next(block, (block + 1).next_multiple_of(30_000).min(size - 1))
            })
        }),
        // Ifs and loops in turn, nested half as deep as the graph is long.
        ("nest", |_, size| {
            chain(size, |block| match size - 1 - block {
                twin if twin > block + 1 && block % 2 == 1 || twin < block && twin % 2 == 0 => {
                    vec![twin]
                }
                _ => Vec::new(),
            })
        }),
    ]
};

fn beyond_next(block: usize, target: usize) -> Vec<usize> {
    Vec::from_iter((target > block + 1).then_some(target))
}

fn dead_ends(rng: &mut Rng, size: usize) -> Graph {
    let mut graph = (FAMILIES[0].1)(rng, size);
    for block in 1..graph.len() {
        if let ([next], true) = (&graph[block][..], rng.u32(..10) < 3) {
            let (next, new) = (*next, graph.len());
            graph.push(vec![[new, new, next][rng.usize(..3)]]);
            graph[block].push([new, next][rng.usize(..2)]);
        }
    }
    graph
}

#[derive(Clone, Copy, PartialEq)]
enum Statement {
    Plain,
    If,
    /// An if, in a program whose conditions use `&&` and `||`.
    Logic,
    Loop,
    /// A cycle with two to four entries.
    Tangle,
    Switch,
    /// A `break` or `continue`.
    Break,
    /// A `break` or `continue` of an outer loop.
    Far,
}

fn program(kinds: &[Statement], rng: &mut Rng, size: usize) -> Graph {
    let mut program = Program { kinds, rng, graph: vec![Vec::new(), Vec::new()] };
    program.graph[0] = vec![program.code(size, 1, &[])];
    program.graph
}

struct Program<'a> {
    kinds: &'a [Statement],
    rng: &'a mut Rng,
    graph: Graph,
}

impl Program<'_> {
    fn block(&mut self, targets: &[usize]) -> usize {
        self.graph.push(targets.into());
        self.graph.len() - 1
    }

    fn pick(&mut self, choices: &[usize]) -> usize {
        choices[self.rng.usize(..choices.len())]
    }

    fn test(&mut self, yes: usize, no: usize, depth: u32) -> usize {
        let flip = self.rng.bool();
        if !self.kinds.contains(&Statement::Logic) || depth == 3 || self.rng.u32(..100) < 45 {
            return self.block(&if flip { [no, yes] } else { [yes, no] });
        }
        let right = self.test(yes, no, depth + 1);
        if flip { self.test(right, no, depth + 1) } else { self.test(yes, right, depth + 1) }
    }

    /// Builds statements backward from `after`. `exits` are the targets of `break` and `continue`.
    fn code(&mut self, size: usize, mut after: usize, exits: &[usize]) -> usize {
        let stop = self.graph.len() + size;
        while self.graph.len() < stop {
            let most = (stop - self.graph.len()).min(120);
            let mut part = self.rng.usize(..=most) / 2;
            if self.kinds.contains(&Statement::Far) && exits.len() < 4 {
                part = most * 3 / 4;
            }
            let kind = self.kinds[self.rng.usize(..self.kinds.len())];
            after = self.statement(kind, part, after, exits);
        }
        after
    }

    fn statement(&mut self, kind: Statement, size: usize, after: usize, exits: &[usize]) -> usize {
        let inside = |next: usize| [exits, &[after, next]].concat();
        let first = match kind {
            Statement::If | Statement::Logic => {
                let other = self.pick(&[0, size]);
                let (yes, no) = (self.code(size, after, exits), self.code(other, after, exits));
                let yes = self.block(&[yes]);
                self.test(yes, no, 0)
            }
            Statement::Loop => {
                let (head, tests_first) = (self.block(&[]), self.rng.bool());
                let latch =
                    if tests_first { self.block(&[head]) } else { self.test(head, after, 0) };
                let body = self.code(size, latch, &inside(latch));
                self.graph[head] = vec![if tests_first { self.test(body, after, 0) } else { body }];
                head
            }
            Statement::Tangle => {
                let doors: Vec<_> = (0..self.rng.usize(2..=4)).map(|_| self.block(&[])).collect();
                for (index, &door) in doors.iter().enumerate() {
                    let (end, any) =
                        (self.test(doors[(index + 1) % doors.len()], after, 0), self.pick(&doors));
                    self.graph[door] = vec![self.code(size / 2, end, &inside(any))];
                }
                return self.block(&doors);
            }
            Statement::Switch => {
                let (mut cases, exits) =
                    (vec![after], [&[after], &exits[exits.len().saturating_sub(1)..]].concat());
                for _ in 0..self.rng.usize(2..=5) {
                    let end = self.pick(&[after, cases[cases.len() - 1]]);
                    let body = self.code(size / 3, end, &exits);
                    cases.extend(std::iter::repeat_n(self.block(&[body]), self.pick(&[1, 1, 2])));
                }
                self.rng.shuffle(&mut cases);
                return self.block(&cases);
            }
            Statement::Break | Statement::Far if !exits.is_empty() => {
                let (far, near) = exits.split_at(exits.len().saturating_sub(2));
                let target =
                    self.pick(if kind == Statement::Far && !far.is_empty() { far } else { near });
                let target = if self.rng.bool() { self.block(&[target]) } else { target };
                self.test(target, after, 0)
            }
            _ if self.rng.u32(..10) == 0 => {
                let exit = self.block(&[]);
                self.test(exit, after, 0)
            }
            _ => after,
        };
        self.block(&[first])
    }
}
