//! Evaluates postfix text directly, token by token, as the language's description says. It shares no
//! code with the compiler, and knows the tokens that the generator writes for exact programs.

use std::collections::BTreeMap;

use raddle::pixel::{Boundary, Frame, Property, Sample, Shape};

use super::generator::Case;

/// The frame number that the tests run with.
pub(super) const NUMBER: i32 = 5;

#[derive(Clone, Copy, PartialEq)]
struct Item {
    float: f32,
    int: Option<i32>,
    exit: bool,
}

fn float(float: f32) -> Item {
    Item { float, int: None, exit: false }
}

fn whole(int: i32) -> Item {
    Item { int: Some(int), ..float(int as f32) }
}

#[derive(Clone, Default)]
struct State<'a> {
    stack: Vec<Item>,
    variables: BTreeMap<&'a str, Item>,
    array: Vec<f32>,
}

impl State<'_> {
    /// Forgets the integers that `other` lacks, and returns whether there were any.
    fn meet(&mut self, other: &Self) -> bool {
        let variables = self.variables.values_mut().zip(other.variables.values());
        let pairs = self.stack.iter_mut().zip(&other.stack).chain(variables);
        pairs.filter(|(_, other)| other.int.is_none()).filter_map(|(own, _)| own.int.take()).count()
            > 0
    }
}

/// The output, or `None` if some sample jumps too often.
pub(super) fn evaluate(case: &Case) -> Option<Frame> {
    let mut output = Frame::new(Shape { sample: case.output, ..case.frames[0].shape() });
    for (plane, target) in output.planes_mut().enumerate() {
        let size = case.frames[0].shape().plane_size(plane);
        let size = [size.width, size.height].map(u32::cast_signed);
        let mut machine =
            Machine { case, plane, size, stages: Vec::new(), stores: Vec::new(), at: [0, 0] };
        for text in case.text.split("##") {
            let items = machine.stage(&text.split_whitespace().collect::<Vec<_>>())?;
            machine.stages.push(items);
        }
        let storage = case.output.storage();
        for (bytes, &item) in target.data.chunks_mut(storage.bytes()).zip(machine.stages.last()?) {
            storage.store(bytes, machine.stored(item));
        }
    }
    Some(output)
}

struct Machine<'a> {
    case: &'a Case,
    plane: usize,
    size: [i32; 2],
    stages: Vec<Vec<Item>>,
    /// The samples of the current stage.
    stores: Vec<Item>,
    at: [i32; 2],
}

impl Machine<'_> {
    fn stage(&mut self, tokens: &[&str]) -> Option<Vec<Item>> {
        let [width, height] = self.size;
        let positions = || (0..height).flat_map(move |y| (0..width).map(move |x| [x, y]));
        let joins = self.joins(tokens);
        self.stores = positions().map(|at| self.read("x", at.map(i64::from), "")).collect();
        for (index, at) in positions().enumerate() {
            let (mut state, mut next, mut jumps) = (State::default(), 0, 0);
            self.at = at;
            while let Some(&token) = tokens.get(next) {
                if let Some(join) = &joins[next] {
                    state.meet(join);
                }
                let target = self.step(token, &mut state).then(|| label(tokens, token));
                jumps += u32::from(target.is_some_and(|target| target < next));
                next = target.unwrap_or(next + 1);
                self.case.options.max_jumps.is_none_or(|limit| jumps <= limit).then_some(())?;
            }
            if !state.stack[0].exit {
                self.stores[index] = state.stack[0];
            }
        }
        Some(std::mem::take(&mut self.stores))
    }

    /// For each label, a state that has integers only where every path brings one.
    fn joins<'a>(&mut self, tokens: &[&'a str]) -> Vec<Option<State<'a>>> {
        let (mut joins, mut changed) = (vec![None::<State>; tokens.len()], true);
        while std::mem::take(&mut changed) {
            let mut state = State::default();
            for (position, &token) in tokens.iter().enumerate() {
                self.step(token, &mut state);
                if token.contains('#') {
                    let join = &mut joins[label(tokens, token)];
                    changed |= join.is_none() | join.get_or_insert(state.clone()).meet(&state);
                }
                joins[position].as_ref().map(|join| state.meet(join));
            }
        }
        joins
    }

    /// Returns whether to jump.
    fn step<'a>(&mut self, token: &'a str, state: &mut State<'a>) -> bool {
        let stack = &mut state.stack;
        let stem = token.trim_end_matches(|c: char| c.is_ascii_digit());
        let (count, top) = (token[stem.len()..].parse::<usize>().ok(), stack.len().wrapping_sub(1));
        let element = |index: Item| (index.float > -1.0).then_some(index.float as usize);
        match stem {
            _ if token.starts_with('#') => {}
            _ if token.ends_with('#') => return stack.pop().unwrap().float > 0.0,
            "dup" => stack.push(stack[top - count.unwrap_or(0)]),
            "swap" => stack.swap(top, top - count.unwrap_or(1)),
            "drop" => stack.truncate(stack.len() - count.unwrap_or(1)),
            "sort" | "argsort" | "argmin" | "argmax" => {
                let items = stack.split_off(stack.len() - count.unwrap());
                stack.extend(self.order(stem, &items));
            }
            "a{}^" => state.array = vec![0.0; count.unwrap()],
            "a{}@" => {
                let value = element(stack[top]).and_then(|index| state.array.get(index));
                stack[top] = float(value.copied().unwrap_or(0.0));
            }
            "a{}!" => {
                let [value, index] = pop(stack);
                if let Some(slot) = element(index).and_then(|index| state.array.get_mut(index)) {
                    *slot = value.float;
                }
            }
            "@[]" => {
                let ([value, x, y], [width, height]) =
                    (pop(stack), self.size.map(|it| it as usize));
                let at = element(x).filter(|&x| x < width).zip(element(y).filter(|&y| y < height));
                if let Some(slot) = at.and_then(|(x, y)| self.stores.get_mut(y * width + x)) {
                    *slot = value;
                }
            }
            _ if token.ends_with('!') => {
                _ = state.variables.insert(&token[..token.len() - 1], stack.pop().unwrap())
            }
            _ if token.ends_with('@') => stack.push(state.variables[&token[..token.len() - 1]]),
            _ => {
                let item = self.operate(token, stack);
                stack.push(item.int.filter(|_| self.case.options.integers).map_or(item, whole));
            }
        }
        false
    }

    /// The number that an item is compared by.
    fn exact(&self, item: Item, all_whole: bool) -> f64 {
        item.int
            .filter(|_| all_whole && self.case.options.integers)
            .map_or(item.float.into(), f64::from)
    }

    fn order(&self, word: &str, items: &[Item]) -> Vec<Item> {
        let all_whole = items.iter().all(|item| item.int.is_some()) && self.case.options.integers;
        let keys: Vec<f64> =
            items.iter().map(|&it| self.exact(it, all_whole).min(f64::INFINITY)).collect();
        let mut falling: Vec<usize> = (0..items.len()).collect();
        falling.sort_by(|&a, &b| keys[b].partial_cmp(&keys[a]).unwrap());
        let least = keys.iter().position(|&key| key == keys[falling[items.len() - 1]]).unwrap();
        match word {
            "argmax" => vec![whole(falling[0] as i32)],
            "argmin" => vec![whole(least as i32)],
            "argsort" => falling.iter().map(|&it| whole(it as i32)).collect(),
            _ if all_whole => falling.iter().map(|&it| items[it]).collect(),
            _ => falling.iter().map(|&it| float(keys[it] as f32)).collect(),
        }
    }

    fn operate(&self, token: &str, stack: &mut Vec<Item>) -> Item {
        let nearest = |item: Item| item.float.round_ties_even() as i32;
        let bits = |item: Item| item.int.unwrap_or(nearest(item));
        let unary: Option<fn(f32) -> f32> = match token {
            "floor" => Some(f32::floor),
            "ceil" => Some(f32::ceil),
            "trunc" => Some(f32::trunc),
            "round" => Some(f32::round_ties_even),
            "sqrt" => Some(|v| if v > 0.0 { v.sqrt() } else { 0.0 }),
            "sgn" => Some(|v| f32::from(i8::from(v > 0.0) - i8::from(v < 0.0))),
            _ => None,
        };
        if let Some(function) = unary {
            return float(function(stack.pop().unwrap().float));
        }
        match token {
            "abs" | "neg" | "not" | "bitnot" => match (token, stack.pop().unwrap()) {
                ("abs", a) if self.case.options.integers => {
                    Item { int: a.int.map(i32::wrapping_abs), ..float(a.float.abs()) }
                }
                ("abs", a) => float(a.float.abs()),
                ("neg", a) => Item { int: a.int.map(i32::wrapping_neg), ..float(-a.float) },
                ("not", a) => whole((a.float <= 0.0).into()),
                (_, a) => whole(!bits(a)),
            },
            "?" => {
                let [condition, yes, no] = pop(stack);
                let chosen = if condition.float > 0.0 { yes } else { no };
                Item { int: yes.int.and(no.int).and(chosen.int), ..chosen }
            }
            "clip" => {
                let mut items = pop(stack);
                if items.iter().any(|item| item.int.is_none()) {
                    items = items.map(|item| float(item.float));
                }
                let [value, low, high] = items;
                self.binary("max", [self.binary("min", [high, value]), low])
            }
            "bitand" | "bitor" | "bitxor" => {
                let [a, b] = pop(stack).map(bits);
                whole(if token == "bitand" {
                    a & b
                } else if token == "bitor" {
                    a | b
                } else {
                    a ^ b
                })
            }
            "+" | "-" | "*" | "/" | "%" | "min" | "max" | "copysign" | "<" | "<=" | "=" | ">="
            | ">" | "and" | "or" | "xor" => self.binary(token, pop(stack)),
            _ => match token.split_once("[]") {
                Some((source, suffix)) => {
                    let at = pop(stack).map(|it| {
                        it.int.filter(|_| self.case.options.integers).unwrap_or(nearest(it))
                    });
                    self.read(
                        source,
                        at.map(i64::from),
                        if suffix.is_empty() { ":c" } else { suffix },
                    )
                }
                None => self.leaf(token),
            },
        }
    }

    fn binary(&self, token: &str, [a, b]: [Item; 2]) -> Item {
        let ints = a.int.zip(b.int);
        let ring = |value, op: fn(i32, i32) -> i32| Item {
            int: ints.map(|(a, b)| op(a, b)),
            ..float(value)
        };
        let keep = |item: Item| {
            if ints.is_some() && self.case.options.integers { item } else { float(item.float) }
        };
        let [x, y] = [a, b].map(|item| self.exact(item, ints.is_some()));
        whole(i32::from(match token {
            "+" => return ring(a.float + b.float, i32::wrapping_add),
            "-" => return ring(a.float - b.float, i32::wrapping_sub),
            "*" => return ring(a.float * b.float, i32::wrapping_mul),
            "/" => return float(a.float / b.float),
            "%" => return float(a.float % b.float),
            "copysign" => return float(a.float.copysign(b.float)),
            "min" => return keep(if x < y { a } else { b }),
            "max" => return keep(if x > y { a } else { b }),
            "<" => x < y,
            "<=" => x <= y,
            "=" => x == y,
            ">=" => x >= y,
            ">" => x > y,
            "and" => x > 0.0 && y > 0.0,
            "or" => x > 0.0 || y > 0.0,
            _ => (x > 0.0) != (y > 0.0),
        }))
    }

    fn leaf(&self, token: &str) -> Item {
        let [x, y] = self.at;
        let number = |value: f64| Item {
            int: (value.fract() == 0.0 && value < 5e9).then_some(value as i64 as i32),
            ..float(value as f32)
        };
        match token {
            "X" => whole(x),
            "Y" => whole(y),
            "N" => whole(NUMBER),
            "width" => whole(self.size[0]),
            "height" => whole(self.size[1]),
            "y.Gain?" => whole(1),
            "z.Missing?" => whole(0),
            "x.Gain" => match self.case.frames[0].properties[c"Gain"] {
                Property::Float(value) => float(value as f32),
                _ => unreachable!(),
            },
            "^exit^" => Item { exit: true, ..float(f32::NAN) },
            "0xFFFFFF00" => number(0xFFFF_FF00_u32.into()),
            _ => token.parse().map(number).unwrap_or_else(|_| {
                let parts: Vec<&str> = token.split(['[', ',', ']']).collect();
                let offset =
                    |part: usize| parts.get(part).map_or(0, |text| text.parse::<i64>().unwrap());
                let at = [i64::from(x) + offset(1), i64::from(y) + offset(2)];
                self.read(parts[0], at, parts.get(3).unwrap_or(&""))
            }),
        }
    }

    fn read(&self, source: &str, at: [i64; 2], suffix: &str) -> Item {
        let mirrors =
            suffix == ":m" || suffix != ":c" && self.case.options.boundary == Boundary::Mirror;
        let [x, y] = [0, 1].map(|axis| match (at[axis], i64::from(self.size[axis])) {
            (at, side) if !mirrors => at.clamp(0, side - 1),
            (at, side) if at.div_euclid(side) % 2 == 0 => at.rem_euclid(side),
            (at, side) => side - 1 - at.rem_euclid(side),
        });
        let index = (y * i64::from(self.size[0]) + x) as usize;
        if let Some(stage) = source.strip_prefix("buf") {
            return float(self.stages[stage.parse::<usize>().unwrap()][index].float);
        }
        let frame = &self.case.frames["xyz".find(source).unwrap()];
        let storage = frame.shape().sample.storage();
        let bits = storage.load(&frame.plane(self.plane).data[index * storage.bytes()..]);
        match frame.shape().sample {
            Sample::Integer(_) if self.case.options.integers => whole(bits.cast_signed()),
            Sample::Integer(_) => Item { int: Some(bits.cast_signed()), ..float(bits as f32) },
            _ => float(f32::from_bits(bits)),
        }
    }

    fn stored(&self, item: Item) -> u32 {
        match (self.case.output, item.int) {
            (Sample::Integer(32), Some(int)) if self.case.options.integers => int.cast_unsigned(),
            (Sample::Integer(bits), _) => {
                (self.exact(item, true).round_ties_even() as u32).min(u32::MAX >> (32 - bits))
            }
            _ => item.float.to_bits(),
        }
    }
}

fn pop<const N: usize>(stack: &mut Vec<Item>) -> [Item; N] {
    stack.split_off(stack.len() - N).try_into().ok().unwrap()
}

/// Where the label of a label or jump token stands.
fn label(tokens: &[&str], token: &str) -> usize {
    tokens.iter().position(|it| it.strip_prefix('#') == Some(token.trim_matches('#'))).unwrap()
}
