//! Draws control flow with Graphviz.
//!
//! Blocks keep their numbers through the structurizer, so two pictures can be compared. A block
//! without instructions is round, and a back edge is dashed.

use std::fmt::Write;

use raddle_ir::cfg::Cfg;
use raddle_ir::{Block, Func, Function, Module, Terminator};
use raddle_opt::regions::{Dialect, Flow, Region, regions};

pub(super) fn draw(module: &Module) -> String {
    let mut out = String::from(
        "digraph {\n  graph [fontname=Helvetica, labeljust=l, style=rounded, newrank=true]\n",
    );
    out.push_str("  node [fontname=Helvetica, shape=box, style=filled, fillcolor=white]\n");
    out.push_str("  edge [fontname=Helvetica, fontsize=10]\n");
    for (handle, function) in module.functions.iter() {
        let name = function.annotations.name.as_deref().map_or(handle.to_string(), escaped);
        let mut drawing =
            Drawing { handle, function, out: &mut out, edges: String::new(), boxes: 0 };
        drawing.boxed(&name, "color=gray", |this| match regions(function, Dialect::SpirV) {
            Ok(tree) => this.sequence(&tree),
            Err(_) => this.plain_graph(),
        });
        let edges = drawing.edges;
        out.push_str(&edges);
    }
    out + "}\n"
}

fn escaped(text: &str) -> String {
    let visible = text.replace(char::is_control, " ");
    visible.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}

struct Drawing<'a> {
    handle: Func,
    function: &'a Function,
    out: &'a mut String,
    /// The edges are written after all boxes, since Graphviz draws both ends of an edge inside the
    /// box in which the edge is written.
    edges: String,
    boxes: usize,
}

impl Drawing<'_> {
    fn boxed(&mut self, label: &str, style: &str, draw: impl FnOnce(&mut Self)) {
        self.boxes += 1;
        _ = writeln!(
            self.out,
            "  subgraph cluster_{}_{} {{ graph [label=\"{label}\", {style}]",
            self.handle, self.boxes
        );
        draw(self);
        self.out.push_str("  }\n");
    }

    fn construct(&mut self, label: &str, color: &str, draw: impl FnOnce(&mut Self)) {
        self.boxed(label, &format!("style=\"rounded,filled\", fillcolor=\"{color}\""), draw);
    }

    fn node(&mut self, block: Block) {
        let data = &self.function.blocks[block];
        let end = match data.terminator {
            Terminator::Return(_) => "\\nreturn".into(),
            Terminator::Exit(intrinsic, _) => format!("\\n{}", intrinsic.name()),
            Terminator::Unreachable => "\\nunreachable".into(),
            _ => String::new(),
        };
        let shape = if data.insts.is_empty() { ", shape=ellipse, fillcolor=gray92" } else { "" };
        _ = writeln!(self.out, "  {}{block} [label=\"{block}{end}\"{shape}]", self.handle);
    }

    /// Draws one arrow for the edges of `from` with these `indices`, which all have one target.
    fn edge(&mut self, from: Block, indices: &[usize], flow: Flow) {
        let terminator = &self.function.blocks[from].terminator;
        let condition = |&index: &usize| match terminator {
            Terminator::Branch(..) => Some(["T", "F"][index].into()),
            Terminator::Switch { cases, .. } => {
                Some(cases.get(index).map_or("default".into(), u64::to_string))
            }
            _ => None,
        };
        let (jump, style) = match flow {
            Flow::Fall => (None, ""),
            Flow::Break | Flow::LeaveSwitch => (Some("break".into()), ""),
            Flow::Continue => (Some("continue".into()), ""),
            Flow::Back => (None, ", style=dashed, constraint=false"),
        };
        let label =
            indices.iter().filter_map(condition).chain(jump).collect::<Vec<String>>().join(", ");
        let name = self.handle;
        let to = terminator.edges()[indices[0]].target;
        _ = writeln!(self.edges, "  {name}{from} -> {name}{to} [label=\" {label}\"{style}]");
    }

    /// Draws a function that is not structured, without boxes.
    fn plain_graph(&mut self) {
        let cfg = Cfg::new(self.function);
        for block in self.function.blocks.keys().filter(|&block| cfg.is_reachable(block)) {
            self.node(block);
            for (index, edge) in self.function.blocks[block].terminator.edges().iter().enumerate() {
                let is_back = cfg.rank(edge.target) <= cfg.rank(block);
                self.edge(block, &[index], if is_back { Flow::Back } else { Flow::Fall });
            }
        }
    }

    /// Draws part of the region tree, with a box around each construct.
    fn sequence(&mut self, regions: &[Region]) {
        let heads_selection = |block: Block| {
            self.function.blocks[block]
                .merge
                .as_ref()
                .is_some_and(|merge| merge.continuing.is_none())
        };
        for region in regions {
            match *region {
                // The header of a selection is drawn inside that selection's box.
                Region::Code(block) if heads_selection(block) => {}
                Region::Code(block) => self.node(block),
                Region::Edge { from, index, flow } => self.edge(from, &[index], flow),
                Region::If { block, ref arms } if heads_selection(block) => {
                    self.construct("if", "#fff3d6", |this| {
                        this.node(block);
                        arms.iter().for_each(|arm| this.sequence(arm));
                    })
                }
                Region::If { ref arms, .. } => arms.iter().for_each(|arm| self.sequence(arm)),
                Region::Loop { ref body, ref continuing, .. } => {
                    self.construct("loop", "#dcebfa", |this| {
                        this.sequence(body);
                        this.sequence(continuing);
                    })
                }
                Region::Switch { block, ref cases } => {
                    self.construct("switch", "#e1f3dc", |this| {
                        this.node(block);
                        for case in cases {
                            this.edge(block, &case.edges, case.flow);
                            this.sequence(&case.body);
                        }
                    })
                }
            }
        }
    }
}
