//! Parses the text form, by recursive descent.
//!
//! Every handle in the result exists, and all else is left to the verifier. So a test can write
//! down IR that is wrong.

use rustc_hash::FxHashMap;

use super::lex::{Result, Tokens};
use super::{FLAG_NAMES, PLAIN_OPS, SCALAR_NAMES, alu_named, named, numbered_ops};
use crate::entity::Entity;
use crate::verify::MAX_TYPE_DEPTH;
use crate::{
    Annotations, Block, Constant, ConstantKind, Decoration, Edge, EntryPoint, ExecutionMode, Flags,
    Function, GlobalData, Image, Intrinsic, Math, Member, Merge, Module, Op, RawDecoration,
    RawMode, RawOperands, Scalar, StructData, Terminator, Type, TypeData, Value, eval,
};
use raddle_diagnostic::{Diagnostic, Span};

/// Reads a module.
pub fn parse(text: &str) -> Result<Module> {
    let mut parser =
        Parser { tokens: Tokens::new(text), module: Module::default(), named: Vec::new() };
    while !parser.tokens.peek().is_empty() {
        if !parser.tokens.eat("\n") {
            parser.item()?;
        }
    }
    match parser.named.iter().find(|&&(prefix, index, _)| index >= parser.count(prefix)) {
        Some(&(prefix, index, span)) => {
            Err(Diagnostic::error(span, format!("{prefix}{index} is not declared")))
        }
        None => Ok(parser.module),
    }
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    module: Module,
    /// Each mention of a struct, constant, global or function, which may be declared later.
    named: Vec<(char, usize, Span)>,
}

impl Parser<'_> {
    /// Parses one declaration, which its first word tells apart.
    fn item(&mut self) -> Result<()> {
        if self.tokens.eat("capability") {
            match self.tokens.parse("a number") {
                Ok(number) => self.module.add_capability(number),
                Err(_) => self.module.capabilities.push(self.tokens.parse("a capability")?),
            }
        } else if self.tokens.eat("storage_class") {
            let types = &mut self.module.types;
            self.tokens.take("a storage class", |word| types.storage_class(word.parse().ok()?))?;
        } else if self.tokens.eat("mode") {
            let function = self.handle('f')?;
            let number = self.tokens.parse("a number")?;
            let operands = self.constants();
            self.module.raw_modes.push(RawMode { function, number, operands });
        } else if self.tokens.eat("extension") {
            self.module.extensions.push(self.tokens.string()?);
        } else if self.tokens.eat("vulkan_memory_model") {
            self.module.vulkan_memory_model = true;
        } else if self.tokens.eat("stride") {
            let pointer = self.ty(0)?;
            let stride = self.tokens.parse("a stride")?;
            self.module.types.pointer_strides.insert(pointer, stride);
        } else if self.tokens.eat("struct") {
            self.declare('s')?;
            let annotations = self.annotations()?;
            let members = self.list("{", "}", |this| {
                Ok(Member { ty: this.ty(0)?, annotations: this.annotations()? })
            })?;
            self.module.types.structs.push(StructData { members, annotations });
        } else if self.tokens.eat("const") {
            self.constant()?;
        } else if self.tokens.eat("global") {
            self.declare('g')?;
            let ty = self.type_after(":")?;
            let initializer = self.tokens.eat("=").then(|| self.handle('c')).transpose()?;
            let annotations = self.annotations()?;
            self.module.globals.push(GlobalData { ty, initializer, annotations });
        } else if self.tokens.eat("entry") {
            self.entry_point()?;
        } else if self.tokens.eat("function") {
            self.declare('f')?;
            let mut function = Function::new(self.type_after("->")?);
            function.annotations = self.annotations()?;
            let (values, blocks) = Default::default();
            let function = Body { parser: self, function, values, blocks }.parse()?;
            self.module.functions.push(function);
        } else {
            return Err(self.tokens.expected("a declaration"));
        }
        Ok(())
    }

    fn constant(&mut self) -> Result<()> {
        let span = self.tokens.span();
        let index = self.count('c');
        self.declare('c')?;
        let ty = self.type_after(":")?;
        self.tokens.expect("=")?;
        let kind = if self.tokens.eat("null") {
            ConstantKind::Null
        } else if self.tokens.eat("undef") {
            ConstantKind::Undef
        } else if self.tokens.peek().starts_with('"') {
            ConstantKind::String(self.tokens.string()?)
        } else if self.tokens.eat("specializable") {
            ConstantKind::Specializable(self.literal()?.0)
        } else if self.tokens.eat("composite") {
            ConstantKind::Composite(self.list("(", ")", |this| this.handle('c'))?)
        } else if let Ok(op) = self.op() {
            ConstantKind::Operation(op, self.list("(", ")", |this| this.handle('c'))?)
        } else {
            ConstantKind::Scalar(self.literal()?.0)
        };
        let annotations = self.annotations()?;
        let constants = &mut self.module.constants;
        if annotations != Annotations::default() || matches!(kind, ConstantKind::Specializable(_)) {
            constants.add(ty, kind, annotations);
        } else if constants.intern(ty, kind.clone()).index() != index {
            return Err(Diagnostic::error(span, "this repeats an earlier constant"));
        }
        Ok(())
    }

    fn entry_point(&mut self) -> Result<()> {
        let stage = self.tokens.parse("a stage")?;
        let function = self.handle('f')?;
        let name = self.tokens.string()?;
        let modes = self.list("[", "]", |this| {
            let kind = this.tokens.parse("an execution mode")?;
            Ok(ExecutionMode { kind, operands: this.constants() })
        })?;
        let interface = self.list("(", ")", |this| this.handle('g'))?;
        self.module.entry_points.push(EntryPoint { name, stage, function, modes, interface });
        Ok(())
    }

    fn count(&self, prefix: char) -> usize {
        match prefix {
            's' => self.module.types.structs.len(),
            'c' => self.module.constants.table().len(),
            'g' => self.module.globals.len(),
            _ => self.module.functions.len(),
        }
    }

    /// Takes the name of a new struct, constant, global or function, which must have the next
    /// number.
    fn declare(&mut self, prefix: char) -> Result<()> {
        self.tokens.expect(&format!("{prefix}{}", self.count(prefix)))
    }

    fn handle<E: Entity>(&mut self, prefix: char) -> Result<E> {
        let span = self.tokens.span();
        let index = self.tokens.take(&format!("{prefix} and a number"), |token| {
            token.strip_prefix(prefix)?.parse::<u32>().ok()
        })? as usize;
        self.named.push((prefix, index, span));
        Ok(E::new(index))
    }

    fn list<T>(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.tokens.expect(open)?;
        let mut items = Vec::new();
        while !self.tokens.eat(close) {
            items.push(item(self)?);
            self.tokens.eat(",");
        }
        Ok(items)
    }

    fn words<C: FromIterator<u32>>(&mut self) -> C {
        std::iter::from_fn(|| self.tokens.parse("a number").ok()).collect()
    }

    fn annotations(&mut self) -> Result<Annotations> {
        let name = self.tokens.peek().starts_with('"').then(|| self.tokens.string()).transpose()?;
        let mut annotations = Annotations { name: name.map(Into::into), ..Annotations::default() };
        if self.tokens.peek() == "[" {
            self.list("[", "]", |this| this.decoration(&mut annotations))?;
        }
        Ok(annotations)
    }

    fn decoration(&mut self, annotations: &mut Annotations) -> Result<()> {
        let Ok(number) = self.tokens.parse("a number") else {
            let kind = self.tokens.parse("a decoration")?;
            annotations.decorations.push(Decoration { kind, operands: self.words() });
            return Ok(());
        };
        let operands = if self.tokens.eat("ids") {
            RawOperands::Ids(self.constants())
        } else if self.tokens.eat("strings") {
            RawOperands::Strings(self.words())
        } else {
            RawOperands::Words(self.words())
        };
        annotations.raw_decorations.push(RawDecoration { number, operands });
        Ok(())
    }

    fn constants(&mut self) -> Vec<Constant> {
        std::iter::from_fn(|| self.handle('c').ok()).collect()
    }

    fn type_after(&mut self, token: &str) -> Result<Type> {
        self.tokens.expect(token)?;
        self.ty(0)
    }

    fn ty(&mut self, depth: u32) -> Result<Type> {
        if depth > MAX_TYPE_DEPTH {
            return Err(self.tokens.expected("a type that is less deeply nested"));
        }
        let data = match self.tokens.peek() {
            kind @ ("array" | "ptr" | "sampled" | "image" | "cooperative" | "raw"
            | "heap_array" | "buffer" | "tensor") => {
                self.tokens.advance();
                self.tokens.expect("<")?;
                let data = self.type_arguments(kind, depth + 1)?;
                self.tokens.expect(">")?;
                data
            }
            _ => match self.handle('s') {
                Ok(handle) => TypeData::Struct(handle),
                Err(_) => self.tokens.take("a type", simple_type)?,
            },
        };
        Ok(self.module.types.intern(data))
    }

    fn type_arguments(&mut self, kind: &str, depth: u32) -> Result<TypeData> {
        Ok(match kind {
            "array" => {
                let element = self.ty(depth)?;
                self.tokens.expect(",")?;
                let length = (!self.tokens.eat("_")).then(|| self.handle('c')).transpose()?;
                let stride = self.tokens.eat(",").then(|| self.tokens.parse("a stride"));
                TypeData::Array { element, length, stride: stride.transpose()? }
            }
            "ptr" => {
                let class = self.tokens.parse("a storage class")?;
                self.tokens.expect(",")?;
                TypeData::Pointer(class, self.pointee(depth)?)
            }
            "heap_array" => TypeData::HeapArray {
                element: self.ty(depth)?,
                length: (!self.tokens.eat("_")).then(|| self.handle('c')).transpose()?,
                stride: self.handle('c')?,
            },
            "buffer" => TypeData::Buffer(self.tokens.parse("a storage class")?),
            "tensor" => TypeData::Tensor {
                element: self.tokens.take("a scalar type", scalar)?,
                rank: self.handle('c')?,
            },
            "sampled" => TypeData::SampledImage(self.ty(depth)?),
            "cooperative" => TypeData::CooperativeMatrix {
                component: self.tokens.take("a scalar type", scalar)?,
                scope: self.handle('c')?,
                rows: self.handle('c')?,
                columns: self.handle('c')?,
                usage: self.handle('c')?,
            },
            "raw" => TypeData::Raw {
                opcode: self.tokens.parse("an opcode")?,
                operands: self.handle('c')?,
            },
            _ => TypeData::Image(Image {
                texel: self.tokens.take("a scalar type", scalar)?,
                dim: self.tokens.parse("a dimensionality")?,
                format: self.tokens.parse("an image format")?,
                depth: self.tokens.parse("0, 1 or 2")?,
                arrayed: self.tokens.eat("arrayed"),
                multisampled: self.tokens.eat("multisampled"),
                storage: self.tokens.eat("storage"),
            }),
        })
    }

    fn pointee(&mut self, depth: u32) -> Result<Type> {
        let span = self.tokens.span();
        let ty = self.ty(depth)?;
        match ty.local_pointee() {
            Some(_) => Err(Diagnostic::error(span, "a pointer to a local cannot be stored")),
            None => Ok(ty),
        }
    }

    fn literal(&mut self) -> Result<(u64, Type)> {
        let error = self.tokens.expected("a value");
        let word = self.tokens.advance();
        let suffix = self.tokens.eat(":").then(|| self.tokens.take("a scalar type", scalar));
        literal(word, suffix.transpose()?).ok_or(error)
    }

    fn op(&mut self) -> Result<Op> {
        let span = self.tokens.span();
        let op = self.tokens.take("an operation", op)?;
        if let Op::Call(callee) = op {
            self.named.push(('f', callee.index(), span));
        }
        Ok(op)
    }
}

fn scalar(word: &str) -> Option<Scalar> {
    SCALAR_NAMES.iter().position(|&name| name == word).map(|index| Scalar::WITH_COMPACT[index])
}

fn simple_type(word: &str) -> Option<TypeData> {
    let size = |digits: &str| digits.parse().ok().filter(|size| (2..=4).contains(size));
    Some(match word.split('x').collect::<Vec<_>>()[..] {
        ["void"] => TypeData::Void,
        ["sampler"] => TypeData::Sampler,
        ["acceleration_structure"] => TypeData::AccelerationStructure,
        ["ray_query"] => TypeData::RayQuery,
        ["hit_object"] => TypeData::HitObject,
        [name] => TypeData::Scalar(scalar(name)?),
        [name, rows] => TypeData::Vector(scalar(name)?, size(rows)?),
        [name, rows, columns] => {
            TypeData::Matrix { scalar: scalar(name)?, columns: size(columns)?, rows: size(rows)? }
        }
        _ => return None,
    })
}

fn literal(word: &str, suffix: Option<Scalar>) -> Option<(u64, Type)> {
    if let Some(digits) = word.strip_prefix('#') {
        return Some((digits.parse::<u32>().ok()?.into(), Type::VOID));
    }
    if let Ok(truth) = word.parse::<bool>() {
        return Some((truth.into(), Type::BOOL));
    }
    let integer = word.parse::<i128>().ok();
    let ty = suffix.unwrap_or(if integer.is_some() { Scalar::I32 } else { Scalar::F32 });
    let bits = match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok()?,
        None if ty == Scalar::F32 => word.parse::<f32>().ok()?.to_bits().into(),
        None if ty.is_float() => eval::from_f64(word.parse().ok()?, ty),
        None => integer? as u64,
    };
    Some((eval::truncate(bits, ty), Type::scalar(ty)))
}

fn op(word: &str) -> Option<Op> {
    let numbered = || {
        let (name, number) = word.split_once('.')?;
        named(&numbered_ops(number.parse().ok()?), name)
    };
    named(&PLAIN_OPS, word)
        .or_else(|| alu_named(word).map(Op::Alu))
        .or_else(|| Math::ALL.iter().find(|op| op.name() == word).copied().map(Op::Math))
        .or_else(numbered)
        .or_else(|| Intrinsic::from_name(word).map(Op::Intrinsic))
        .or_else(|| super::compute::parse(word).map(Op::Compute))
}

/// What each name stands for, and where it was first used if it is not defined yet.
type Names<'a, E> = FxHashMap<&'a str, (E, Option<Span>)>;

struct Body<'a, 'p> {
    parser: &'p mut Parser<'a>,
    function: Function,
    values: Names<'a, Value>,
    blocks: Names<'a, Block>,
}

impl<'a> Body<'a, '_> {
    fn parse(mut self) -> Result<Function> {
        self.tokens().expect("{")?;
        while self.next_line().starts_with('%') {
            let local = self.value(true)?;
            self.tokens().expect("=")?;
            self.tokens().expect("local")?;
            let ty = self.parser.pointee(0)?.local_pointer();
            self.define(local, Op::Local, ty, &[])?;
        }
        while self.next_line() != "}" {
            self.block_body()?;
        }
        self.tokens().advance();
        let undefined = self
            .values
            .values()
            .map(|entry| entry.1)
            .chain(self.blocks.values().map(|block| block.1));
        match undefined.flatten().min_by_key(|span| span.start) {
            Some(span) => Err(Diagnostic::error(span, "this is never defined")),
            None => Ok(self.function),
        }
    }

    fn tokens(&mut self) -> &mut Tokens<'a> {
        &mut self.parser.tokens
    }

    fn next_line(&mut self) -> &'a str {
        while self.tokens().eat("\n") {}
        self.tokens().peek()
    }

    fn block_body(&mut self) -> Result<()> {
        let block = self.block(true)?;
        if self.tokens().eat("(") {
            while !self.tokens().eat(")") {
                let param = self.value(true)?;
                let ty = self.parser.type_after(":")?;
                self.define(param, Op::Param, ty, &[])?;
                self.function.blocks[block].params.push(param);
                self.tokens().eat(",");
            }
        }
        self.tokens().expect(":")?;
        loop {
            self.next_line();
            if let Some(terminator) = self.terminator()? {
                self.function.blocks[block].terminator = terminator;
                return Ok(());
            }
            if self.tokens().eat("merge") {
                let merge = self.block(false)?;
                let continuing =
                    self.tokens().eat("continue").then(|| self.block(false)).transpose()?;
                let control = self.parser.words();
                self.function.blocks[block].merge =
                    Some(Merge { block: merge, continuing, control });
            } else {
                let inst = self.inst()?;
                self.function.blocks[block].insts.push(inst);
            }
        }
    }

    fn inst(&mut self) -> Result<Value> {
        let (inst, ty) = if self.tokens().peek().starts_with('%') {
            let result = (self.value(true)?, self.parser.type_after(":")?);
            self.tokens().expect("=")?;
            result
        } else {
            (self.function.add_node(Op::Undef, Type::VOID, &[]), Type::VOID)
        };
        let flags = FLAG_NAMES.iter().filter(|flag| self.parser.tokens.eat(flag.1));
        self.function[inst].flags = flags.fold(Flags::NONE, |all, flag| all | flag.0);
        let op = self.parser.op()?;
        let args = self.operands()?;
        self.define(inst, op, ty, &args)?;
        Ok(inst)
    }

    /// Gives a value its definition, and reads its annotations.
    fn define(&mut self, value: Value, op: Op, ty: Type, args: &[Value]) -> Result<()> {
        self.function.rewrite(value, op, args);
        self.function[value].ty = ty;
        let annotations = self.parser.annotations()?;
        if annotations != Annotations::default() {
            self.function.value_annotations.insert(value, annotations);
        }
        Ok(())
    }

    fn terminator(&mut self) -> Result<Option<Terminator>> {
        Ok(Some(if self.tokens().eat("jump") {
            Terminator::Jump(self.edge()?)
        } else if self.tokens().eat("branch") {
            Terminator::Branch(self.operand()?, [self.edge_after(",")?, self.edge_after(",")?])
        } else if self.tokens().eat("switch") {
            let selector = self.operand()?;
            let mut cases = Vec::new();
            let mut edges = Vec::new();
            self.tokens().expect(",")?;
            while !self.tokens().eat("default") {
                cases.push(self.tokens().parse("a case or \"default\"")?);
                edges.push(self.edge_after(":")?);
                self.tokens().expect(",")?;
            }
            edges.push(self.edge_after(":")?);
            Terminator::Switch { selector, cases, edges }
        } else if self.tokens().eat("return") {
            Terminator::Return((self.tokens().peek() != "\n").then(|| self.operand()).transpose()?)
        } else if self.tokens().eat("exit") {
            let intrinsic = self.tokens().take("an intrinsic", Intrinsic::from_name)?;
            Terminator::Exit(intrinsic, self.operands()?)
        } else if self.tokens().eat("unreachable") {
            Terminator::Unreachable
        } else {
            return Ok(None);
        }))
    }

    fn edge_after(&mut self, token: &str) -> Result<Edge> {
        self.tokens().expect(token)?;
        self.edge()
    }

    fn edge(&mut self) -> Result<Edge> {
        let mut edge = Edge::from(self.block(false)?);
        if self.tokens().eat("(") {
            edge.args = self.operands()?.into();
            self.tokens().expect(")")?;
        }
        Ok(edge)
    }

    fn operands(&mut self) -> Result<Vec<Value>> {
        let mut operands = Vec::new();
        let mut more = !self.tokens().peek().starts_with(['\n', '"', '[', ')']);
        while more {
            operands.push(self.operand()?);
            more = self.tokens().eat(",");
        }
        Ok(operands)
    }

    fn operand(&mut self) -> Result<Value> {
        if self.tokens().peek().starts_with('%') {
            return self.value(false);
        }
        let error = self.tokens().expected("something that is declared above");
        let (op, ty) = if self.tokens().eat("undef") {
            (Op::Undef, self.parser.type_after(":")?)
        } else if let Ok(constant) = self.parser.handle('c') {
            let data = self.parser.module.constants.table().get(constant);
            (Op::Constant(constant), data.ok_or(error)?.ty)
        } else if let Ok(global) = self.parser.handle('g') {
            (Op::Global(global), self.parser.module.globals.get(global).ok_or(error)?.ty)
        } else if self.tokens().eat("function") {
            (Op::Function(self.parser.handle('f')?), Type::VOID)
        } else {
            let (bits, ty) = self.parser.literal()?;
            (Op::Literal(bits), ty)
        };
        Ok(self.function.leaf(op, ty))
    }

    fn value(&mut self, defines: bool) -> Result<Value> {
        let create = || self.function.add_node(Op::Undef, Type::VOID, &[]);
        resolve(&mut self.parser.tokens, &mut self.values, defines, create)
    }

    fn block(&mut self, defines: bool) -> Result<Block> {
        let is_first = self.blocks.is_empty();
        let create = || if is_first { Block::ENTRY } else { self.function.add_block() };
        resolve(&mut self.parser.tokens, &mut self.blocks, defines, create)
    }
}

/// Takes the name of a value or a block. Its first mention creates it, so it may be used before it
/// is defined.
fn resolve<'a, E: Copy>(
    tokens: &mut Tokens<'a>,
    names: &mut Names<'a, E>,
    defines: bool,
    create: impl FnOnce() -> E,
) -> Result<E> {
    let span = tokens.span();
    let is_name = |word: &&str| word.starts_with(|c: char| c == '%' || c.is_alphanumeric());
    let name = tokens.take("a name", |word| Some(word).filter(is_name))?;
    let (entity, pending) = names.entry(name).or_insert_with(|| (create(), Some(span)));
    if defines && pending.take().is_none() {
        return Err(Diagnostic::error(span, format!("{name} is defined twice")));
    }
    Ok(*entity)
}
