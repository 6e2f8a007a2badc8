//! The functions on storage images and subpass inputs, and what they share with textures.

use raddle_glsl_tables::availability::Extension;
use raddle_glsl_tables::function::Special;
use raddle_ir::spirv::{Dim, ImageFormat, ImageOperands as Mask};
use raddle_ir::{Image, Intrinsic, Op, Scalar, Type, TypeData};

use super::BuiltinCall;
use super::argument::Argument;
use crate::syntax::{Keyword, Keywords, Result, SHARING};
use crate::value::{Place, Rvalue, Rvalues, Term};

/// The operands of an image instruction. SPIR-V wants the required ones first, then a mask, and
/// then the optional ones in the order of their bits in the mask.
pub(super) struct ImageArguments {
    list: Rvalues,
    mask: Mask,
    /// The optional operands with their bits, in that order.
    optional: Vec<(Mask, Rvalue)>,
}

impl ImageArguments {
    pub(super) fn new(image: Rvalue) -> Self {
        Self { list: Rvalues::from_slice(&[image]), mask: Mask::NONE, optional: Vec::new() }
    }

    /// Appends a required operand.
    pub(super) fn push(&mut self, value: Rvalue) {
        self.list.push(value);
    }

    /// Sets a bit of the mask that has no operand.
    pub(super) fn set(&mut self, bit: Mask) {
        self.mask |= bit;
    }

    /// Adds an optional operand.
    pub(super) fn add(&mut self, bit: Mask, value: Rvalue) {
        self.set(bit);
        let position = self.optional.partition_point(|(other, _)| other.bits() <= bit.bits());
        self.optional.insert(position, (bit, value));
    }

    fn finish(&mut self) -> &[Rvalue] {
        if !self.mask.is_empty() {
            self.list.push(Rvalue::immediate(self.mask.bits()));
        }
        for &(_, value) in &self.optional {
            self.list.push(value);
        }
        &self.list
    }
}

/// The components of a position or direction within one layer.
pub(super) fn axes(image: Image) -> u32 {
    match image.dim {
        Dim::Dim1D | Dim::DimBuffer => 1,
        Dim::Dim3D | Dim::DimCube => 3,
        _ => 2,
    }
}

/// The components of a coordinate, counting the layer of an array.
pub(super) fn coordinates(image: Image) -> u32 {
    axes(image) + u32::from(image.arrayed)
}

/// The type of an image's size. The size of a cube is that of one face.
pub(super) fn size_type(image: Image) -> Type {
    Type::vector(Scalar::I32, coordinates(image) - u32::from(image.dim == Dim::DimCube))
}

impl BuiltinCall<'_, '_> {
    /// Any function on an image but an atomic one.
    pub(super) fn image_function(&mut self, function: Special) -> Result<Rvalue> {
        let at = self.at;
        let (place, image) = self.take_storage_image()?;
        let handle = self.emit().load(at, &place)?;
        let (query, ty) = match function {
            Special::ImageSize => (Intrinsic::ImageQuerySize, size_type(image)),
            Special::ImageSamples if image.multisampled => {
                (Intrinsic::ImageQuerySamples, Type::I32)
            }
            Special::ImageSamples => {
                fail!(self.cx, at, "`{}` takes a multisampled image", self.name)
            }
            _ => return self.load_or_store(function, handle, place.keywords, image),
        };
        Ok(self.emit().intrinsic(query, ty, &[handle]))
    }

    fn load_or_store(
        &mut self,
        function: Special,
        handle: Rvalue,
        keywords: Keywords,
        image: Image,
    ) -> Result<Rvalue> {
        let is_store = function == Special::ImageStore;
        let forbidding = if is_store { Keyword::Readonly } else { Keyword::Writeonly };
        if keywords.has(forbidding) {
            fail!(
                self.cx,
                self.at,
                "`{}` does not apply to a `{}` image",
                self.name,
                forbidding.text()
            );
        }
        let mut args = ImageArguments::new(handle);
        args.push(self.take_texel_coordinate(image)?);
        if image.multisampled {
            args.add(Mask::SAMPLE, self.take(Type::I32)?);
        }
        if self.cx.vulkan_memory_model {
            let direction =
                if is_store { Mask::MAKE_TEXEL_AVAILABLE } else { Mask::MAKE_TEXEL_VISIBLE };
            if let Some(scope) = self.emit().coherence(keywords) {
                args.add(direction, Rvalue::u32(scope as u32));
            }
            args.mask.set(Mask::NON_PRIVATE_TEXEL, keywords.has_any(SHARING));
            args.mask.set(Mask::VOLATILE_TEXEL, keywords.has(Keyword::Volatile));
        }
        args.mask
            .set(Mask::NONTEMPORAL, keywords.has(Keyword::Nontemporal) && self.cx.spirv_reaches(6));

        let texel = Type::vector(image.texel, 4);
        if is_store {
            args.push(self.take(texel)?);
            return Ok(self.emit().intrinsic(Intrinsic::ImageWrite, Type::VOID, args.finish()));
        }
        if image.format == ImageFormat::Unknown && function != Special::SubpassLoad {
            let providers = &[Extension::EXT_shader_image_load_formatted];
            self.cx.require_extension(self.at, "reading an image without a format", providers)?;
        }
        if function == Special::SparseImageLoad {
            let output = self.take_argument()?;
            return self.read_image(Intrinsic::ImageSparseRead, texel, &mut args, Some(output));
        }
        self.read_image(Intrinsic::ImageRead, texel, &mut args, None)
    }

    /// `colorAttachmentReadEXT(attachment)`, perhaps with a sample.
    pub(super) fn attachment_read(&mut self) -> Result<Rvalue> {
        let argument = self.take_argument()?;
        let TypeData::Image(Image { dim: Dim::DimTileImageDataEXT, texel, .. }) =
            self.types.get(argument.ty())
        else {
            return Err(self.does_not_apply(argument.at, argument.ty()));
        };
        let mut args = ImageArguments::new(argument.value(&mut self.emit())?);
        if !self.rest.is_empty() {
            args.push(self.take(Type::I32)?);
        }
        self.read_image(Intrinsic::ColorAttachmentReadEXT, Type::vector(texel, 4), &mut args, None)
    }

    /// Emits a read. A sparse read stores its texel in `output`, and returns a residency code.
    pub(super) fn read_image(
        &mut self,
        intrinsic: Intrinsic,
        ty: Type,
        args: &mut ImageArguments,
        output: Option<&Argument>,
    ) -> Result<Rvalue> {
        let op = Op::Intrinsic(intrinsic);
        let args = args.finish();
        let mut emit = self.emit();
        let Some(output) = output else {
            return Ok(emit.op_with_precision(args[0].precision, op, ty, args));
        };
        let [code, texel] = emit.op_with_two_results(op, [Type::I32, ty], args);
        output.write_back(&mut emit, texel)?;
        Ok(code)
    }

    pub(super) fn take_storage_image(&mut self) -> Result<(Place, Image)> {
        let argument = self.take_argument()?;
        let wants_subpass = self.name == "subpassLoad";
        match (argument.term, self.types.get(argument.ty())) {
            (Term::Place(place), TypeData::Image(image))
                if image.storage
                    && image.dim != Dim::DimTileImageDataEXT
                    && (image.dim == Dim::DimSubpassData) == wants_subpass =>
            {
                Ok((place, image))
            }
            _ => Err(self.does_not_apply(argument.at, argument.ty())),
        }
    }

    pub(super) fn take_texel_coordinate(&mut self, image: Image) -> Result<Rvalue> {
        match image.dim {
            // A subpass input is read at an offset of zero from the current fragment.
            Dim::DimSubpassData => Ok(self.emit().filled(Scalar::I32, 2, 0)),
            // An array of cubes has its layer and face together in the third component.
            _ => self.take(Type::vector(Scalar::I32, coordinates(image).min(3))),
        }
    }
}
