//! Walks the blocks, and lowers their parameters and terminators.
//!
//! A branch on a constant becomes a jump, and the blocks that only it led to are never lowered. So code
//! that specialization has turned off costs no time, and cannot be refused.

use raddle_ir::cfg::Cfg;
use raddle_ir::dispatch::Refusal;
use raddle_ir::entity::Table;
use raddle_ir::order::sort_by_key;
use raddle_ir::query::line_of;
use raddle_ir::{Block, Edge, Intrinsic, Merge, Scalar, Terminator, Value, eval};
use rustc_hash::FxHashMap;

use super::values::Lowered;
use super::{Result, Scalarizer, unknown};
use crate::number::{Number, Numbers, words_of};

/// The kernel's side of the shader's graph.
struct Graph<'a> {
    /// The block that starts the code of each block that an edge has led to.
    blocks: Table<Block, Option<Block>>,
    /// For a long parameter, the variable that edges copy its value to. For a pointer or a handle, the
    /// base that all its arguments share.
    arrivals: FxHashMap<Value, Lowered<'a>>,
    /// The block that returns.
    exit: Option<Block>,
}

impl<'a> Scalarizer<'a> {
    /// Lowers the whole function. In `cfg`, which is reducible, a block comes after some edge to it.
    pub(super) fn lower_blocks(&mut self, cfg: &Cfg) -> std::result::Result<(), Refusal> {
        let source = self.source;
        let blocks = Table::filled(source.blocks.len(), None);
        let mut graph = Graph { blocks, arrivals: FxHashMap::default(), exit: None };
        // The kernel's own entry is for the values that the host gives.
        let first = self.emitter.add_block();
        self.emitter.terminate(Terminator::Jump(first.into()));
        graph.blocks[Block::ENTRY] = Some(first);

        let mut line = None;
        let refused = |what| Refusal { what, line: None };
        if self.host.is_fragment() {
            self.emitter.enter(first);
            self.clear_colour().map_err(refused)?;
        }
        for &block in &cfg.order {
            let Some(start) = graph.blocks[block] else { continue };
            let data = &source.blocks[block];
            self.emitter.enter(start);
            self.receive(&graph, &data.params).map_err(|what| Refusal { what, line })?;
            for &inst in &data.insts {
                line = line_of(source, inst).or(line);
                self.lower(inst).map_err(|what| Refusal { what, line })?;
            }
            self.terminate(&mut graph, &data.terminator).map_err(|what| Refusal { what, line })?;
        }
        if let Some(exit) = graph.exit {
            self.emitter.enter(exit);
            if self.host.is_fragment() {
                self.write_colour().map_err(refused)?;
            }
            self.emitter.terminate(Terminator::Return(None));
        }
        if self.has_subgroup_operations {
            self.keep_loop_hints(&graph);
        }
        Ok(())
    }

    fn keep_loop_hints(&self, graph: &Graph<'a>) {
        for (block, data) in self.source.blocks.iter() {
            if let Some(Merge { block: merge, continuing: Some(continuing), .. }) = data.merge
                && let (Some(header), continuing @ Some(_)) =
                    (graph.blocks[block], graph.blocks[continuing])
            {
                let block = graph.blocks[merge].unwrap_or_else(|| self.emitter.add_block());
                let hint = Merge { block, continuing, control: Default::default() };
                self.emitter.function().blocks[header].merge = Some(hint);
            }
        }
    }

    /// Completes the parameters that are more than numbers, at the start of their block.
    fn receive(&mut self, graph: &Graph<'a>, params: &[Value]) -> Result<()> {
        for &param in params {
            let lowered = match graph.arrivals.get(&param) {
                // An edge may pass one parameter to another, so each needs a copy that edges leave alone.
                Some(&Lowered::Long(arrival)) => self.snapshot(arrival)?,
                Some(base) => base.clone().at_offset(self.number(param)?),
                None if self.is_handle(self.source[param].ty) => {
                    self.values.forget(param);
                    continue;
                }
                None => continue,
            };
            self.values.set(param, lowered);
        }
        Ok(())
    }

    fn terminate(&mut self, graph: &mut Graph<'a>, terminator: &Terminator) -> Result<()> {
        let taken = match terminator {
            Terminator::Jump(edge) => self.edge(graph, edge)?,
            Terminator::Branch(condition, [yes, no]) => {
                let condition = self.number(*condition)?;
                let Some(holds) = condition.literal() else {
                    self.emitter.branch(condition, self.edge(graph, yes)?, self.edge(graph, no)?);
                    return Ok(());
                };
                self.edge(graph, if holds != 0 { yes } else { no })?
            }
            Terminator::Switch { selector, cases, edges } => {
                let selector = self.number(*selector)?.unsigned();
                let cases = cases.iter().map(|&case| eval::truncate(case, selector.scalar));
                match selector.literal() {
                    Some(known) => {
                        let position = cases.take_while(|&case| case != known).count();
                        self.edge(graph, &edges[position])?
                    }
                    None => {
                        let edges = edges.iter().map(|edge| self.edge(graph, edge));
                        let mut edges = edges.collect::<Result<Vec<_>>>()?;
                        let default = edges.pop().expect("a switch has a default");
                        let mut cases: Vec<_> = cases.zip(edges).collect();
                        sort_by_key(&mut cases, |case| case.0);
                        self.search(selector, &cases, &default);
                        return Ok(());
                    }
                }
            }
            Terminator::Return(_) | Terminator::Unreachable => self.exit(graph),
            Terminator::Exit(Intrinsic::Kill | Intrinsic::TerminateInvocation, _)
                if self.host.is_fragment() =>
            {
                self.clear_colour()?;
                self.exit(graph)
            }
            Terminator::Exit(intrinsic, _) => return Err(unknown(intrinsic.name())),
        };
        self.emitter.terminate(Terminator::Jump(taken));
        Ok(())
    }

    fn exit(&self, graph: &mut Graph<'a>) -> Edge {
        (*graph.exit.get_or_insert_with(|| self.emitter.add_block())).into()
    }

    /// Ends the block with a binary search among sorted cases.
    fn search(&self, selector: Number<'a>, cases: &[(u64, Edge)], default: &Edge) {
        let emitter = self.emitter;
        match cases {
            [] => emitter.terminate(Terminator::Jump(default.clone())),
            [(case, edge)] => emitter.branch(selector.equals(*case), edge.clone(), default.clone()),
            _ => {
                let (below, above) = cases.split_at(cases.len() / 2);
                let halves = [below, above].map(|half| (emitter.add_block(), half));
                emitter.branch(selector.lt(above[0].0), halves[0].0, halves[1].0);
                for (block, half) in halves {
                    emitter.enter(block);
                    self.search(selector, half, default);
                }
            }
        }
    }

    fn edge(&mut self, graph: &mut Graph<'a>, edge: &Edge) -> Result<Edge> {
        let target = self.block(graph, edge.target)?;
        let mut numbers = Numbers::new();
        let mut copies = Vec::new();
        for (&param, &arg) in self.source.blocks[edge.target].params.iter().zip(&edge.args) {
            match graph.arrivals.get(&param) {
                Some(&Lowered::Long(arrival)) => copies.push((arrival, arg)),
                _ if !self.is_handle(self.source[param].ty) => numbers.extend(self.numbers(arg)?),
                _ if self.is_zero(arg) => numbers.push(self.emitter.uint(0)),
                Some(base) => numbers.push(self.offset_from(base, arg)?),
                None => {
                    let (base, offset) = self.base_and_offset(arg)?;
                    graph.arrivals.insert(param, base);
                    numbers.push(offset);
                }
            }
        }
        let edge = Edge::new(target, &words_of(&numbers));
        if copies.is_empty() {
            return Ok(edge);
        }
        let (emitter, between) = (self.emitter, self.emitter.add_block());
        emitter.in_block(between, || {
            copies.into_iter().try_for_each(|(arrival, arg)| self.store_value(arrival, arg))?;
            emitter.terminate(Terminator::Jump(edge));
            Ok(between.into())
        })
    }

    /// The kernel's block for one of the shader. The first edge to it makes it, with its parameters.
    fn block(&mut self, graph: &mut Graph<'a>, block: Block) -> Result<Block> {
        if let Some(start) = graph.blocks[block] {
            return Ok(start);
        }
        let start = *graph.blocks[block].insert(self.emitter.add_block());
        for &param in &self.source.blocks[block].params {
            let ty = self.source[param].ty;
            if self.is_handle(ty) {
                self.values.set(param, self.emitter.add_param(start, Scalar::U32).into());
            } else if self.shapes.shape(ty)?.is_long() {
                graph.arrivals.insert(param, Lowered::Long(self.temporary(ty)?));
            } else {
                let scalars = self.shapes.scalars(ty)?.into_iter();
                let numbers = scalars.map(|scalar| self.emitter.add_param(start, scalar)).collect();
                self.values.set(param, Lowered::Numbers(numbers));
            }
        }
        Ok(start)
    }
}
