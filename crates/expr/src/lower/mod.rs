//! Lowers the graph of one stage to a kernel.
//!
//! The translation is naive, and the kernel pipeline improves it. A value of the language is up to
//! three IR values: its float, its integer if it is whole, and a flag that says whether it is the
//! exit marker. Places that are live across blocks become locals.
//!
//! This file lowers control flow and dispatches on instructions. `arithmetic`, `arrays` and `sort`
//! lower operators. `planes` builds per-sample kernels, and `frame` per-frame ones.

mod arithmetic;
mod arrays;
mod frame;
mod planes;
mod sort;

use raddle_ir::entity::{Entity, Table};
use raddle_ir::kernel::{Binding, Kernel};
use raddle_ir::{Alu, Block, Builder, Function, Module, PixelOp, Type, Value};
use rustc_hash::FxHashMap;

pub(crate) use self::arrays::growing_arrays;
pub(crate) use self::frame::lower_frame;
pub use self::frame::{FrameKernel, Outcome, PropertyWrite};
pub(crate) use self::planes::lower_stages;
pub use self::planes::{Pass, Passes};
use crate::code::{Code, Counted, Inst, Name, Source, Word};
use crate::graph::{Graph, Kind, Node, Place};
use crate::uniform::{Uniform, Uniforms};
use crate::{Fault, Mode, Sample, Setting};

/// A value of the language.
#[derive(Clone, Copy, Debug)]
struct Item {
    float: Value,
    int: Option<Value>,
    /// Whether it is the exit marker. `None` if it never is.
    exit: Option<Value>,
}

impl From<Value> for Item {
    fn from(float: Value) -> Self {
        Self { float, int: None, exit: None }
    }
}

/// The state for building one kernel.
struct Lowering<'a> {
    b: Builder<'a>,
    module: &'a mut Module,
    setting: &'a Setting,
    code: &'a Code,
    graph: &'a Graph,
    uniforms: &'a mut Uniforms,
    /// The type that stores convert to.
    output: Sample,
    /// The source and plane behind each input of the kernel.
    inputs: Vec<(Source, u32)>,
    input_numbers: FxHashMap<(Source, u32), u32>,
    items: Table<Node, Option<Item>>,
    locals: FxHashMap<(Place, Type), Value>,
    /// Whether the exit marker occurs in this stage, so that places need a flag for it.
    has_exit: bool,
    arrays: arrays::Arrays,
    frame: frame::State,
}

/// The stage to lower, and what it is lowered against.
#[derive(Clone, Copy)]
struct Job<'a> {
    setting: &'a Setting,
    code: &'a Code,
    graph: &'a Graph,
    output: Sample,
}

impl Job<'_> {
    /// Builds a kernel. `body` lowers the code, and returns the bindings of the outputs and any
    /// result of its own. This returns the kernel, the source and plane of each input, and that
    /// result.
    fn kernel<T>(
        self,
        uniforms: &mut Uniforms,
        body: impl FnOnce(&mut Lowering) -> (Vec<Binding>, T),
    ) -> (Kernel, Vec<(Source, u32)>, T) {
        let Self { setting, code, graph, output } = self;
        let mut module = Module::default();
        let mut function = Function::new(Type::VOID);
        let mut lowering = Lowering {
            b: Builder::new(&mut function),
            module: &mut module,
            setting,
            code,
            graph,
            uniforms,
            output,
            inputs: Vec::new(),
            input_numbers: FxHashMap::default(),
            items: Table::filled(graph.nodes.len(), None),
            locals: FxHashMap::default(),
            has_exit: code.contains(|inst| inst == Inst::Word(Word::Exit)),
            arrays: arrays::Arrays::default(),
            frame: frame::State::default(),
        };
        let (outputs, extra) = body(&mut lowering);
        lowering.b.ret(None);
        let sources = lowering.inputs;
        raddle_opt::keep_products_apart(&mut function);
        let inputs = sources.iter().map(|&(source, plane)| Binding {
            format: setting.sample_of(source).storage(),
            size: match source {
                Source::Clip(clip) if setting.mode == Mode::Frame => {
                    Some(setting.clips[clip as usize].plane_size(plane as usize))
                }
                _ => None,
            },
        });
        let entry = module.functions.push(function);
        let uniforms = uniforms.list.len() as u32;
        (Kernel { module, entry, inputs: inputs.collect(), outputs, uniforms }, sources, extra)
    }
}

impl Lowering<'_> {
    /// Lowers all blocks, leaves the cursor at the end of the last, and returns the result.
    fn blocks(&mut self) -> Option<Item> {
        let graph = self.graph;
        let starts: Table<Block, Block> = (graph.blocks.keys())
            .map(|block| if block == Block::ENTRY { self.b.block } else { self.add_block() })
            .collect();
        let zero = self.b.i32(0);
        let jumps_taken = graph.loops().then(|| self.variable(zero));
        for (block, data) in graph.blocks.iter() {
            self.b.block = starts[block];
            for node in data.nodes() {
                self.node(node);
            }
            for &(place, node) in data.outgoing.iter().filter(|&&(place, _)| !graph.is_array(place))
            {
                self.store_place(place, self.item(node));
            }
            let Some(&next) = starts.get(Block::new(block.index() + 1)) else { break };
            let Some((condition, target)) = data.jump else {
                self.b.jump(next);
                continue;
            };
            let condition = self.truth(self.item(condition));
            // A backward jump gets a block on its edge, which counts it against the limit.
            match jumps_taken.filter(|_| target <= block) {
                None => self.b.branch(condition, starts[target], next),
                Some(counter) => {
                    let edge = self.add_block();
                    self.b.branch(condition, edge, next);
                    self.b.block = edge;
                    self.count_jump(counter);
                    self.b.jump(starts[target]);
                }
            }
        }
        graph.result.map(|node| self.item(node))
    }

    /// Adds one to the count of backward jumps, and traps if that passes the limit.
    fn count_jump(&mut self, counter: Value) {
        let one = self.b.i32(1);
        let limit = self.b.i32(self.setting.max_jumps().cast_signed());
        let before = self.b.load_local(counter);
        let after = self.b.alu(Alu::IAdd, &[before, one]);
        self.b.store(counter, after);
        let spent = self.b.alu(Alu::SGt, &[after, limit]);
        self.trap(Fault::TooManyJumps, spent);
    }

    fn node(&mut self, node: Node) {
        let data = &self.graph.nodes[node];
        let item = match data.kind {
            Kind::Incoming(place) if self.graph.is_array(place) => None,
            Kind::Incoming(place) => Some(self.load_place(place, data.whole)),
            // Lowering the sort has already given its ranks their values.
            Kind::Rank => return,
            Kind::Inst(Inst::Counted(counted @ (Counted::Sort | Counted::ArgSort), _)) => {
                return self.sort(node, counted == Counted::ArgSort);
            }
            Kind::Inst(inst) => {
                let args = data.args.iter().map(|&arg| self.item(arg));
                let args: smallvec::SmallVec<[Item; 3]> = args.collect();
                self.inst(inst, &args, data.whole)
            }
        };
        self.items[node] = item.map(|item| Item { int: item.int.filter(|_| data.whole), ..item });
    }

    /// Lowers an instruction and returns its value, if any. `whole` asks for its integer too.
    fn inst(&mut self, inst: Inst, args: &[Item], whole: bool) -> Option<Item> {
        Some(match inst {
            Inst::Number(number) => match number.int.filter(|_| whole).map(|int| self.b.i32(int)) {
                Some(int) if self.setting.options.integers => self.whole(int),
                int => Item { int, ..self.b.f32(number.float).into() },
            },
            Inst::Word(Word::Scatter) => {
                self.scatter(0, args, Alu::Trunc);
                return None;
            }
            Inst::Word(word) => self.word(word, args, whole),
            Inst::Counted(counted, _) => self.extreme(args, counted == Counted::ArgMax),
            Inst::Near { source, offset, boundary } => self.near(source, offset, boundary),
            Inst::Gather { source, boundary } => self.gather(source, 0, args, boundary),
            Inst::ReadPlane { clip, plane } => self.gather(Source::Clip(clip), plane, args, None),
            Inst::Property { clip, name } => self.property(clip, name).into(),
            Inst::HasProperty { clip, name, numeric } => self.has_property(clip, name, numeric),
            Inst::Side { clip, plane, axis } => self.side(clip, plane, axis),
            Inst::Element(name) => self.element(name, args[0].float).into(),
            _ => {
                self.statement(inst, args);
                return None;
            }
        })
    }

    /// Lowers an instruction that has only a side effect.
    fn statement(&mut self, inst: Inst, args: &[Item]) {
        match inst {
            Inst::Declare(name, length) => self.declare(name, length),
            Inst::Grow(name) => self.grow(name, args[0].float),
            Inst::SetElement(name) => self.set_element(name, args[1].float, args[0].float),
            Inst::WritePlane(plane) => self.write_plane(plane, args),
            Inst::SetProperty(name, _) => self.set_property(name, Some(args[0].float)),
            Inst::DeleteProperty(name) => self.set_property(name, None),
            _ => unreachable!("{inst:?} has no node"),
        }
    }

    fn item(&self, node: Node) -> Item {
        self.items[node].expect("an operand has a value and comes before its use")
    }

    /// The local for one part of a place: its float, its integer or its exit flag.
    fn local(&mut self, place: Place, ty: Type) -> Value {
        *self.locals.entry((place, ty)).or_insert_with(|| self.b.function.add_local(ty))
    }

    fn load_place(&mut self, place: Place, whole: bool) -> Item {
        let has_exit = self.has_exit;
        let integers = self.setting.options.integers;
        let mut load = |ty| {
            let local = self.local(place, ty);
            self.b.load_local(local)
        };
        let int = whole.then(|| load(Type::I32));
        match int {
            Some(int) if integers => self.whole(int),
            _ => Item { float: load(Type::F32), int, exit: has_exit.then(|| load(Type::BOOL)) },
        }
    }

    fn store_place(&mut self, place: Place, item: Item) {
        let exit = self.has_exit.then(|| self.is_exit(item));
        for value in [Some(item.float), item.int, exit].into_iter().flatten() {
            let local = self.local(place, self.b.function[value].ty);
            self.b.store(local, value);
        }
    }

    /// A new local that starts as `value`.
    fn variable(&mut self, value: Value) -> Value {
        let local = self.b.function.add_local(self.b.function[value].ty);
        self.b.store(local, value);
        local
    }

    fn add_block(&mut self) -> Block {
        self.b.function.add_block()
    }

    fn trap(&mut self, fault: Fault, condition: Value) {
        self.b.pixel(PixelOp::Trap(fault.code()), Type::VOID, &[condition]);
    }

    fn uniform(&mut self, uniform: Uniform) -> Value {
        let ty = uniform.ty();
        let slot = self.uniforms.slot(uniform);
        self.b.pixel(PixelOp::Uniform(slot), ty, &[])
    }

    fn key(&self, name: Name) -> std::ffi::CString {
        std::ffi::CString::new(&*self.code.names[name]).expect("neither parser lets a NUL pass")
    }
}
