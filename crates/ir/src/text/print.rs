//! Writes the text form, as the [`Display`] of a [`Module`].
//!
//! Values and blocks are numbered anew in the order in which they are printed. So the text does not
//! depend on what earlier passes have deleted, and tests can compare it.

use std::fmt::{self, Display, Formatter, Write, from_fn};

use super::{FLAG_NAMES, PLAIN_OPS, SCALAR_NAMES, name_in, numbered_ops};
use crate::cfg::Cfg;
use crate::entity::{Entity, Table};
use crate::order::sort;
use crate::{
    Annotations, Block, ConstantKind, Edge, Function, Module, Op, PixelOp, RawOperands, Scalar,
    Terminator, Type, TypeData, Types, Value, eval,
};

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let types = &self.types;
        self.capabilities.iter().try_for_each(|it| writeln!(f, "capability {it:?}"))?;
        self.raw_capabilities.iter().try_for_each(|number| writeln!(f, "capability {number}"))?;
        types.raw_classes.iter().try_for_each(|number| writeln!(f, "storage_class {number}"))?;
        self.extensions.iter().try_for_each(|name| writeln!(f, "extension {}", string(name)))?;
        if self.vulkan_memory_model {
            writeln!(f, "vulkan_memory_model")?;
        }
        let mut strides: Vec<_> = types.pointer_strides.iter().collect();
        sort(&mut strides);
        for (&pointer, stride) in strides {
            writeln!(f, "stride {} {stride}", types.display(pointer))?;
        }
        for (handle, data) in types.structs.iter() {
            let members = list(&data.members, |f, member| {
                write!(f, "{}{}", types.display(member.ty), member.annotations)
            });
            writeln!(f, "struct {handle}{} {{ {members} }}", data.annotations)?;
        }
        for (handle, data) in self.constants.table().iter() {
            write!(f, "const {handle}: {} = ", types.display(data.ty))?;
            match &data.kind {
                ConstantKind::Scalar(bits) => write!(f, "{}", literal(*bits, data.ty)),
                ConstantKind::Composite(parts) => write!(f, "composite({})", plain_list(parts)),
                ConstantKind::String(text) => write!(f, "{}", string(text)),
                ConstantKind::Null => write!(f, "null"),
                ConstantKind::Undef => write!(f, "undef"),
                ConstantKind::Specializable(bits) => {
                    write!(f, "specializable {}", literal(*bits, data.ty))
                }
                ConstantKind::Operation(op, args) => write!(f, "{op}({})", plain_list(args)),
            }?;
            writeln!(f, "{}", optional("", self.constants.annotations.get(&handle)))?;
        }
        for (handle, data) in self.globals.iter() {
            let ty = types.display(data.ty);
            let initializer = optional(" = ", data.initializer);
            writeln!(f, "global {handle}: {ty}{initializer}{}", data.annotations)?;
        }
        for mode in &self.raw_modes {
            writeln!(f, "mode {} {}{}", mode.function, mode.number, spaced(&mode.operands))?;
        }
        for entry in &self.entry_points {
            let modes = list(&entry.modes, |f, mode| {
                write!(f, "{:?}{}", mode.kind, spaced(&mode.operands))
            });
            let name = string(&entry.name);
            let interface = plain_list(&entry.interface);
            writeln!(
                f,
                "entry {:?} {} {name} [{modes}] ({interface})",
                entry.stage, entry.function
            )?;
        }
        for (handle, function) in self.functions.iter() {
            let result = types.display(function.result);
            writeln!(f, "function {handle} -> {result}{} {{", function.annotations)?;
            writeln!(f, "{}}}", Body::new(types, function))?;
        }
        Ok(())
    }
}

impl Types {
    /// `ty` in the text form.
    pub fn display(&self, ty: Type) -> impl Display {
        from_fn(move |f| self.write(f, ty))
    }

    fn write(&self, f: &mut Formatter<'_>, ty: Type) -> fmt::Result {
        match self.get(ty) {
            TypeData::Void => write!(f, "void"),
            TypeData::Scalar(scalar) => write!(f, "{scalar}"),
            TypeData::Vector(scalar, rows) => write!(f, "{scalar}x{rows}"),
            TypeData::Matrix { scalar, columns, rows } => write!(f, "{scalar}x{rows}x{columns}"),
            TypeData::Array { element, length, stride } => {
                let length = length.map_or("_".to_owned(), |length| length.to_string());
                write!(f, "array<{}, {length}{}>", self.display(element), optional(", ", stride))
            }
            TypeData::Struct(handle) => write!(f, "{handle}"),
            TypeData::Pointer(class, to) => write!(f, "ptr<{class:?}, {}>", self.display(to)),
            TypeData::Image(image) => {
                write!(
                    f,
                    "image<{} {:?} {:?} {}",
                    image.texel, image.dim, image.format, image.depth
                )?;
                let words = [
                    (image.arrayed, " arrayed"),
                    (image.multisampled, " multisampled"),
                    (image.storage, " storage"),
                ];
                words.iter().filter(|word| word.0).try_for_each(|word| f.write_str(word.1))?;
                write!(f, ">")
            }
            TypeData::Sampler => write!(f, "sampler"),
            TypeData::SampledImage(image) => write!(f, "sampled<{}>", self.display(image)),
            TypeData::AccelerationStructure => write!(f, "acceleration_structure"),
            TypeData::RayQuery => write!(f, "ray_query"),
            TypeData::HitObject => write!(f, "hit_object"),
            TypeData::Buffer(class) => write!(f, "buffer<{class:?}>"),
            TypeData::Tensor { element, rank } => write!(f, "tensor<{element} {rank}>"),
            TypeData::HeapArray { element, length, stride } => {
                let length = length.map_or("_".to_owned(), |length| length.to_string());
                write!(f, "heap_array<{} {length} {stride}>", self.display(element))
            }
            TypeData::CooperativeMatrix { component, scope, rows, columns, usage } => {
                write!(f, "cooperative<{component} {scope} {rows} {columns} {usage}>")
            }
            TypeData::Raw { opcode, operands } => write!(f, "raw<{opcode} {operands}>"),
        }
    }
}

impl Display for Scalar {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(SCALAR_NAMES[*self as usize - 1])
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        use PixelOp::{Read, Sample, Scatter, Trap, Uniform, Write};
        let number = match *self {
            Op::Alu(alu) => return f.write_str(alu.name()),
            Op::Math(math) => return f.write_str(math.name()),
            Op::Intrinsic(intrinsic) => return f.write_str(intrinsic.name()),
            Op::Compute(op) => return op.fmt(f),
            Op::Call(callee) => callee.index() as u32,
            Op::Pixel(Uniform(n) | Read(n, _) | Sample(n, _) | Write(n) | Scatter(n) | Trap(n)) => {
                n
            }
            _ => 0,
        };
        match (name_in(&PLAIN_OPS, *self), name_in(&numbered_ops(number), *self)) {
            (Some(name), _) => f.write_str(name),
            (_, Some(name)) => write!(f, "{name}.{number}"),
            _ => write!(f, "{self:?}"),
        }
    }
}

impl Display for Annotations {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", optional(" ", self.name.as_deref().map(string)))?;
        let known = self
            .decorations
            .iter()
            .map(|decoration| format!("{:?}{}", decoration.kind, spaced(&decoration.operands)));
        let raw = self.raw_decorations.iter().map(|decoration| match &decoration.operands {
            RawOperands::Words(words) => format!("{}{}", decoration.number, spaced(words)),
            RawOperands::Strings(words) => {
                format!("{} strings{}", decoration.number, spaced(words))
            }
            RawOperands::Ids(ids) => format!("{} ids{}", decoration.number, spaced(ids)),
        });
        let all: Vec<_> = known.chain(raw).collect();
        if all.is_empty() { Ok(()) } else { write!(f, " [{}]", plain_list(&all)) }
    }
}

/// A function's blocks and values, numbered in the order in which they are printed.
struct Body<'a> {
    types: &'a Types,
    function: &'a Function,
    order: Vec<Block>,
    locals: Vec<Value>,
    blocks: Table<Block, Option<usize>>,
    values: Table<Value, Option<usize>>,
}

impl<'a> Body<'a> {
    fn new(types: &'a Types, function: &'a Function) -> Self {
        let mut order = Cfg::new(function).order;
        let mut blocks = Table::filled(function.blocks.len(), None);
        for (number, &block) in order.iter().enumerate() {
            blocks[block] = Some(number);
        }
        // Hints may name unreachable blocks, and those may lead to more.
        let mut visited = 0;
        while let Some(&block) = order.get(visited) {
            for next in function.blocks[block].named_blocks() {
                if blocks[next].is_none() {
                    blocks[next] = Some(order.len());
                    order.push(next);
                }
            }
            visited += 1;
        }
        let mut values = Table::filled(function.value_count(), None);
        let mut locals = Vec::new();
        let mut count = 0;
        for data in order.iter().map(|&block| &function.blocks[block]) {
            let args = data.insts.iter().flat_map(|&inst| function.args(inst)).copied();
            for value in args.chain(data.terminator.uses()) {
                if function[value].op == Op::Local && values[value].is_none() {
                    values[value] = Some(count);
                    locals.push(value);
                    count += 1;
                }
            }
            for &value in data.params.iter().chain(&data.insts) {
                values[value] = Some(count);
                count += usize::from(function[value].ty != Type::VOID);
            }
        }
        Self { types, function, order, locals, blocks, values }
    }

    fn value(&self, value: Value) -> impl Display {
        let node = self.function[value];
        from_fn(move |f| match (node.op, self.values[value]) {
            (Op::Literal(bits), _) => write!(f, "{}", literal(bits, node.ty)),
            (Op::Constant(constant), _) => write!(f, "{constant}"),
            (Op::Global(global), _) => write!(f, "{global}"),
            (Op::Function(callback), _) => write!(f, "function {callback}"),
            (Op::Undef, _) => write!(f, "undef:{}", self.types.display(node.ty)),
            (_, Some(number)) => write!(f, "%{number}"),
            (_, None) => write!(f, "%missing_{value}"),
        })
    }

    fn values(&self, values: &[Value]) -> impl Display {
        list(values, |f, &value| write!(f, "{}", self.value(value)))
    }

    fn operands(&self, values: &[Value]) -> impl Display {
        optional(" ", (!values.is_empty()).then(|| self.values(values)))
    }

    fn annotations(&self, value: Value) -> impl Display {
        optional("", self.function.value_annotations.get(&value))
    }

    fn block(&self, block: Block) -> Block {
        Block::new(self.blocks[block].expect("every block that is named is printed"))
    }

    fn edge(&self, edge: &Edge) -> impl Display {
        from_fn(move |f| match &edge.args[..] {
            [] => write!(f, "{}", self.block(edge.target)),
            args => write!(f, "{}({})", self.block(edge.target), self.values(args)),
        })
    }

    fn write_inst(&self, f: &mut Formatter<'_>, inst: Value) -> fmt::Result {
        let node = self.function[inst];
        if node.ty != Type::VOID {
            write!(f, "{}: {} = ", self.value(inst), self.types.display(node.ty))?;
        }
        for (_, name) in FLAG_NAMES.iter().filter(|flag| node.flags.contains(flag.0)) {
            write!(f, "{name} ")?;
        }
        writeln!(
            f,
            "{}{}{}",
            node.op,
            self.operands(self.function.args(inst)),
            self.annotations(inst)
        )
    }

    fn write_terminator(&self, f: &mut Formatter<'_>, terminator: &Terminator) -> fmt::Result {
        let operands = self.operands(terminator.operands());
        match terminator {
            Terminator::Jump(edge) => writeln!(f, "jump {}", self.edge(edge)),
            Terminator::Branch(_, [yes, no]) => {
                writeln!(f, "branch{operands}, {}, {}", self.edge(yes), self.edge(no))
            }
            Terminator::Switch { cases, edges, .. } => {
                write!(f, "switch{operands}")?;
                for (case, edge) in cases.iter().zip(edges) {
                    write!(f, ", {case}: {}", self.edge(edge))?;
                }
                writeln!(f, "{}", optional(", default: ", edges.last().map(|edge| self.edge(edge))))
            }
            Terminator::Return(_) => writeln!(f, "return{operands}"),
            Terminator::Exit(intrinsic, _) => writeln!(f, "exit {}{operands}", intrinsic.name()),
            Terminator::Unreachable => writeln!(f, "unreachable"),
        }
    }
}

impl Display for Body<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for &local in &self.locals {
            let ty =
                self.types.display(self.function[local].ty.local_pointee().unwrap_or(Type::VOID));
            writeln!(f, "    {} = local {ty}{}", self.value(local), self.annotations(local))?;
        }
        for &block in &self.order {
            let data = &self.function.blocks[block];
            let params = list(&data.params, |f, &param| {
                let ty = self.types.display(self.function[param].ty);
                write!(f, "{}: {ty}{}", self.value(param), self.annotations(param))
            });
            match data.params.len() {
                0 => writeln!(f, "{}:", self.block(block))?,
                _ => writeln!(f, "{}({params}):", self.block(block))?,
            }
            for &inst in &data.insts {
                write!(f, "    ")?;
                self.write_inst(f, inst)?;
            }
            if let Some(merge) = &data.merge {
                let continuing =
                    optional(" continue ", merge.continuing.map(|target| self.block(target)));
                let control = spaced(&merge.control);
                writeln!(f, "    merge {}{continuing}{control}", self.block(merge.block))?;
            }
            write!(f, "    ")?;
            self.write_terminator(f, &data.terminator)?;
        }
        Ok(())
    }
}

fn literal(bits: u64, ty: Type) -> impl Display {
    from_fn(move |f| {
        let Some(scalar) = ty.as_scalar() else { return write!(f, "#{bits}") };
        let float = eval::to_f64(bits, scalar);
        match scalar {
            Scalar::Bool => write!(f, "{}", bits != 0),
            _ if scalar.is_float() && float.is_nan() => write!(f, "{bits:#x}:{scalar}"),
            Scalar::F32 => write!(f, "{:?}", float as f32),
            Scalar::I32 => write!(f, "{}", bits as i32),
            _ if scalar.is_float() => write!(f, "{float:?}:{scalar}"),
            _ if scalar.is_signed() => write!(f, "{}:{scalar}", eval::to_i64(bits, scalar)),
            _ => write!(f, "{bits}:{scalar}"),
        }
    })
}

fn string(text: &str) -> impl Display {
    from_fn(move |f| {
        f.write_char('"')?;
        for c in text.chars() {
            match c {
                '"' | '\\' | '\0'..' ' => write!(f, "\\{:02x}", c as u32)?,
                _ => f.write_char(c)?,
            }
        }
        f.write_char('"')
    })
}

fn list<T>(items: &[T], write: impl Fn(&mut Formatter<'_>, &T) -> fmt::Result) -> impl Display {
    from_fn(move |f| {
        for (index, item) in items.iter().enumerate() {
            f.write_str(if index == 0 { "" } else { ", " })?;
            write(f, item)?;
        }
        Ok(())
    })
}

fn plain_list(items: &[impl Display]) -> impl Display {
    list(items, |f, item| write!(f, "{item}"))
}

fn spaced(items: &[impl Display]) -> impl Display {
    from_fn(move |f| items.iter().try_for_each(|item| write!(f, " {item}")))
}

fn optional(prefix: &str, item: Option<impl Display>) -> impl Display {
    from_fn(move |f| item.as_ref().map_or(Ok(()), |item| write!(f, "{prefix}{item}")))
}
