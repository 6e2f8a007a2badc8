//! Reflects an entry point: its inputs and outputs with their locations, and its execution modes.

use std::collections::{BTreeMap, BTreeSet};

use raddle_ir::layout;
use raddle_ir::order::sort_by_key;
use raddle_ir::spirv::{BuiltIn, Decoration, ExecutionMode, StorageClass};
use raddle_ir::{self as ir, Annotations, Constant, Global, TypeData};

use super::constants::Size;
use super::{
    Attribute, EntryPoint, Format, ITEM_BYTES, Qualifiers, Reader, Result, Type, Variable,
};
use crate::glsl::Stage;

impl Reader<'_> {
    /// Reflects `entry`, which statically uses the globals in `used`. What it requires is left
    /// empty, since that belongs to the whole module.
    pub(super) fn entry_point(
        &mut self,
        entry: &ir::EntryPoint,
        used: &BTreeSet<Global>,
    ) -> Result<EntryPoint> {
        use ExecutionMode::*;
        // Unused vertex inputs are reported too, as attributes that are not required. They can be
        // attributed only if the module has no other entry point.
        let has_all = entry.stage == Stage::Vertex && self.module.entry_points.len() == 1;
        let all = has_all.then(|| self.module.globals.keys().collect());
        let mut inputs = Vec::new();
        let mut outputs = Vec::new();
        let mut shader_record = None;
        let mut attributes = BTreeMap::new();
        for &global in all.as_ref().unwrap_or(used) {
            match (self.variable(global), used.contains(&global)) {
                ((StorageClass::Input, _), is_used) => {
                    let Some(input) = self.varying(global, entry.stage)? else { continue };
                    if entry.stage == Stage::Vertex {
                        self.add_attributes(&input, is_used, &mut attributes)?;
                    }
                    inputs.push(input);
                }
                ((StorageClass::Output, _), true) => {
                    outputs.extend(self.varying(global, entry.stage)?)
                }
                ((StorageClass::ShaderRecordBufferKHR, ty), true) => {
                    shader_record = self.as_struct(ty).map(|data| self.block(data)).transpose()?;
                }
                _ => {}
            }
        }
        for list in [&mut inputs, &mut outputs] {
            sort_by_key(list, |variable| (variable.location, variable.component, variable.index));
        }
        // Read the execution modes.
        const PRIMITIVES: [ExecutionMode; 7] = [
            InputPoints,
            InputLines,
            InputLinesAdjacency,
            Triangles,
            InputTrianglesAdjacency,
            Quads,
            Isolines,
        ];
        let vertices = operands(entry, &[OutputVertices]).first().map(|&count| self.size(count, 0));
        let sizes = self.workgroup_size(entry)?;
        Ok(EntryPoint {
            name: entry.name.to_string(),
            stage: entry.stage,
            capabilities: Vec::new(),
            extensions: Vec::new(),
            inputs,
            outputs,
            attributes: attributes.into_values().collect(),
            workgroup_size: sizes.as_ref().map(|sizes| sizes.each_ref().map(|size| size.0)),
            workgroup_size_constants: sizes.unwrap_or_default().map(|size| size.1),
            primitive: entry
                .modes
                .iter()
                .map(|mode| mode.kind)
                .find(|kind| PRIMITIVES.contains(kind)),
            output_vertices: vertices.transpose()?.map(|size| size.0),
            shader_record,
        })
    }

    /// The workgroup size along each axis. A `WorkgroupSize` constant overrides the execution mode.
    fn workgroup_size(&self, entry: &ir::EntryPoint) -> Result<Option<[Size; 3]>> {
        use Stage::*;
        if !matches!(entry.stage, GLCompute | TaskEXT | MeshEXT | TaskNV | MeshNV) {
            return Ok(None);
        }
        let annotated = &self.module.constants.annotations;
        self.spend(annotated.len())?;
        let is_size = |annotations: &Annotations| {
            annotations.word(Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32)
        };
        let builtin = annotated
            .iter()
            .filter(|(_, annotations)| is_size(annotations))
            .map(|(&constant, _)| constant)
            .min();
        let mode = operands(entry, &[ExecutionMode::LocalSize, ExecutionMode::LocalSizeId]);
        let [x, y, z] = match (builtin, mode) {
            (Some(vector), _) => [0, 1, 2].map(|axis| self.size(vector, axis)),
            (None, &[x, y, z]) => [x, y, z].map(|scalar| self.size(scalar, 0)),
            _ => return Ok(None),
        };
        Ok(Some([x?, y?, z?]))
    }

    /// Reflects an input or output. Gives `None` if it has no location, as is true of built-ins.
    fn varying(&self, global: Global, stage: Stage) -> Result<Option<Variable>> {
        let annotations = &self.module.globals[global].annotations;
        let (class, ty) = self.variable(global);
        let members = self.as_struct(self.dimensions(ty)?.1).map_or(&[][..], |data| &data.members);
        let mut all =
            std::iter::once(annotations).chain(members.first().map(|member| &member.annotations));
        let Some(location) = all.find_map(|own| own.word(Decoration::Location)) else {
            return Ok(None);
        };
        let qualifiers = Qualifiers::of(annotations, members);
        // In some stages the outermost array has one element for each vertex or primitive. That
        // array takes no locations.
        let arrayed = match (stage, class) {
            (Stage::TessellationControl, _)
            | (Stage::TessellationEvaluation, StorageClass::Input) => {
                !qualifiers.contains(Decoration::Patch)
            }
            (Stage::Geometry, StorageClass::Input) => true,
            (Stage::MeshEXT | Stage::MeshNV, StorageClass::Output) => true,
            _ => qualifiers.contains(Decoration::PerVertexKHR),
        };
        let ty = match self.module.types.get(ty) {
            TypeData::Array { element, .. } if arrayed => element,
            _ => ty,
        };
        Ok(Some(Variable { arrayed, qualifiers, ..self.located(annotations, ty, location, 0)? }))
    }

    /// Reflects a variable or member with its locations. It starts at `next` if it has no location.
    fn located(
        &self,
        own: &Annotations,
        ty: ir::Type,
        next: u32,
        depth: usize,
    ) -> Result<Variable> {
        let name = self.name(own, depth)?;
        let (array, element) = self.dimensions(ty)?;
        let mut location = own.word(Decoration::Location).unwrap_or(next);
        let mut members = Vec::new();
        let mut next = location;
        let mut locations =
            element.component().map_or(1, |scalar| layout::locations(scalar, element.rows()));
        locations *= element.columns();
        // Members follow one another, and the struct spans all their locations.
        if let Some(data) = self.as_struct(element) {
            for member in &data.members {
                let member = self.located(&member.annotations, member.ty, next, depth + 1)?;
                next = member.location.saturating_add(member.locations);
                members.push(member);
            }
            location = members.iter().map(|member| member.location).min().unwrap_or(location);
            let ends =
                members.iter().map(|member| member.location.saturating_add(member.locations));
            locations = ends.max().unwrap_or(location) - location;
        }
        Ok(Variable {
            name,
            ty: self.ty(element)?,
            arrayed: false,
            location,
            locations: array.iter().fold(locations, |all, dimension| {
                all.saturating_mul(dimension.length.unwrap_or(1))
            }),
            array,
            component: own.word(Decoration::Component).unwrap_or(0),
            index: own.word(Decoration::Index).unwrap_or(0),
            qualifiers: Qualifiers::of(own, &[]),
            members,
        })
    }

    /// Adds an attribute for each column of each element of a vertex input.
    fn add_attributes(
        &self,
        input: &Variable,
        required: bool,
        attributes: &mut BTreeMap<u32, Attribute>,
    ) -> Result<()> {
        let Type::Numeric { scalar, rows, .. } = input.ty else { return Ok(()) };
        // A format starts at component 0, so it also covers the components before this input.
        // `component` counts in units of 32 bits.
        let skipped = input.component / if scalar.bits() == 64 { 2 } else { 1 };
        let format = Format { scalar, components: skipped.saturating_add(rows).min(4) };
        let end = input.location.saturating_add(input.locations);
        for location in (input.location..end).step_by(layout::locations(scalar, rows) as usize) {
            self.spend(ITEM_BYTES + input.name.len())?;
            let new = || Attribute { name: input.name.clone(), location, format, required };
            let shared = attributes.entry(location).or_insert_with(new);
            shared.format.components = shared.format.components.max(format.components);
            shared.required |= required;
        }
        Ok(())
    }
}

/// The operands of the first mode that is one of these `kinds`.
fn operands<'a>(entry: &'a ir::EntryPoint, kinds: &[ExecutionMode]) -> &'a [Constant] {
    entry.modes.iter().find(|mode| kinds.contains(&mode.kind)).map_or(&[], |mode| &mode.operands)
}
