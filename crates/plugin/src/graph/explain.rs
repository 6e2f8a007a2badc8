//! `Explain`, which describes how the nodes before a clip are divided into regions, and why.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::{CStr, CString};
use std::fmt::Write;
use std::sync::{Arc, Mutex};

use raddle::graph::Placement;

use super::program::Program;
use super::region::{Region, Source};
use super::vertex::{Need, Vertex};
use crate::lock;
use crate::vs::{Core, Map, Node, Result};

pub(crate) const NAME: &CStr = c"Explain";

/// Why Raddle does not stand in for a node, with that node's name, by its address. Nothing tells when such a
/// node is freed. So this keeps as many entries as there were nodes at one time, until their addresses recur.
static LEFT: Mutex<BTreeMap<usize, (CString, &'static str)>> = Mutex::new(BTreeMap::new());

/// Remembers why `node` was left as it is.
pub(crate) fn note_left(node: &Node, reason: &'static str) {
    lock(&LEFT).insert(node.address(), (node.name().into(), reason));
}

pub(crate) fn call(args: &Map, results: &mut Map, _: Core) -> Result<()> {
    let clip = args.nodes(c"clip").pop().ok_or("there is no clip")?;
    results.append_text(c"text", &Script::before(clip).describe());
    Ok(())
}

/// The nodes of a script, each after those that it reads.
struct Script {
    nodes: Vec<(Node, Option<Arc<Vertex>>)>,
    /// The position of each node, by its address.
    positions: HashMap<usize, usize>,
    /// The position of each vertex, by its id.
    vertices: HashMap<u64, usize>,
    /// The vertices that need frames of their own, by their ids, each with the reason.
    reasons: HashMap<u64, String>,
}

impl Script {
    fn before(clip: Node) -> Self {
        let (nodes, positions, vertices, reasons) = Default::default();
        let mut this = Self { nodes, positions, vertices, reasons };
        let (mut pending, mut opened) = (vec![(clip, false)], HashSet::new());
        while let Some((node, has_inputs)) = pending.pop() {
            if has_inputs {
                this.add(node);
            } else if opened.insert(node.address()) {
                let inputs = node.dependencies();
                pending.push((node, true));
                pending.extend(inputs.into_iter().rev().map(|input| (input, false)));
            }
        }
        this
    }

    /// Adds a node, and notes what it needs whole frames of.
    fn add(&mut self, node: Node) {
        let (position, vertex) = (self.nodes.len(), Vertex::of(&node));
        let name = label(&node, position);
        let needed: Vec<_> = match vertex.as_ref().filter(|vertex| !vertex.has_declined()) {
            None => node.dependencies().into_iter().map(|input| (input, "reads it")).collect(),
            Some(reader) => (reader.inputs.iter())
                .filter_map(|input| match input.need {
                    Need::Offset(_) => Some((input.node.clone(), "reads its other frames")),
                    _ if input.node.info().length() < reader.info.length() => {
                        Some((input.node.clone(), "is longer"))
                    }
                    _ => None,
                })
                .collect(),
        };
        for (input, reason) in needed {
            if let Some(input) = Vertex::of(&input) {
                self.reasons.entry(input.id).or_insert_with(|| format!("{name} {reason}"));
            }
        }
        self.positions.insert(node.address(), position);
        self.vertices.extend(vertex.as_ref().map(|vertex| (vertex.id, position)));
        self.nodes.push((node, vertex));
    }

    fn describe(&self) -> String {
        // Later nodes come first, since each root decides about the vertices before it.
        let (mut paragraphs, mut merged) = (Vec::new(), HashSet::new());
        for (position, (node, vertex)) in self.nodes.iter().enumerate().rev() {
            match vertex {
                Some(vertex) if merged.contains(&vertex.id) => {}
                Some(vertex) if !vertex.has_declined() => {
                    let is_needed =
                        |it: &Vertex| self.reasons.contains_key(&it.id) || it.is_requested();
                    let region = Region::of(vertex, is_needed);
                    merged.extend(region.members.iter().map(|member| member.vertex.id));
                    paragraphs.push(self.describe_region(&region, position));
                }
                _ => {
                    let noted = lock(&LEFT).get(&node.address()).cloned();
                    let reason = match noted.filter(|(name, _)| **name == *node.name()) {
                        _ if vertex.is_some() => {
                            "Raddle does not cover the properties of its frames"
                        }
                        Some((_, reason)) => reason,
                        None => "Raddle does not stand in for it",
                    };
                    paragraphs
                        .push(format!("{}: left as it is, since {reason}\n", self.label(position)));
                }
            }
        }
        paragraphs.into_iter().rev().collect()
    }

    fn describe_region(&self, region: &Region, position: usize) -> String {
        let root = region.root();
        let reason = match self.reasons.get(&root.id) {
            _ if position + 1 == self.nodes.len() => "it is the output",
            Some(reason) => reason,
            None if root.is_requested() => "its frames have been requested",
            None if root.readers() > 1 => "its readers are not all merged into one node",
            None => "its reader has merged as many nodes as it can",
        };
        let mut text = format!("{}: makes frames, since {reason}\n", self.label(position));
        let program = Program::new(region, vec![0; region.members.len()]);
        let merged = &region.members[..region.members.len() - 1];
        for (member, images) in merged.iter().zip(&program.images) {
            let is_passed_on = |image| {
                let mut sources = member.sources.iter();
                sources.any(
                    |&it| matches!(it, Source::Member(it) if program.images[it].contains(image)),
                ) || program.is_input(*image)
            };
            let planes = images.iter().map(|image| match program.schedule.placement(*image) {
                Placement::Unused => "not needed".into(),
                _ if is_passed_on(image) => "passed on".into(),
                Placement::Inlined => "inlined".into(),
                Placement::Ring(rows) => format!("{rows} rows"),
                Placement::Whole => "whole".to_owned(),
            });
            let planes = planes.collect::<Vec<_>>().join(", ");
            _ = writeln!(
                text,
                "    {} is merged: {planes}",
                self.label(self.vertices[&member.vertex.id])
            );
        }
        text
    }

    fn label(&self, position: usize) -> String {
        label(&self.nodes[position].0, position)
    }
}

fn label(node: &Node, position: usize) -> String {
    let name = node.name().to_string_lossy();
    format!("#{position} {}", name.strip_prefix("raddle.").unwrap_or(&name))
}
