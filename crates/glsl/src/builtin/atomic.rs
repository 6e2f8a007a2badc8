//! Atomics, and the scopes and memory semantics that they share with barriers.

use raddle_glsl_tables::availability::Extension::*;
use raddle_glsl_tables::function::Choice;
use raddle_ir::spirv::{ImageFormat, MemorySemantics as Semantics, Scope, StorageClass};
use raddle_ir::{Intrinsic, Op, Scalar, Type};

use super::BuiltinCall;
use super::argument::Argument;
use crate::syntax::{Keyword, Keywords, Result};
use crate::value::{Place, Rvalue, Rvalues, Term};

const ACQUIRING: Semantics = Semantics::ACQUIRE.union(Semantics::ACQUIRE_RELEASE);
const RELEASING: Semantics = Semantics::RELEASE.union(Semantics::ACQUIRE_RELEASE);
const ORDERINGS: Semantics = ACQUIRING.union(RELEASING);
/// The flags that only Vulkan's memory model has.
const VULKAN_FLAGS: Semantics =
    Semantics::MAKE_AVAILABLE.union(Semantics::MAKE_VISIBLE).union(Semantics::VOLATILE);
const STORAGE_CLASSES: Semantics = Semantics::UNIFORM_MEMORY
    .union(Semantics::WORKGROUP_MEMORY)
    .union(Semantics::IMAGE_MEMORY)
    .union(Semantics::OUTPUT_MEMORY);

fn is_load(choice: Choice) -> bool {
    choice.contains(Op::Intrinsic(Intrinsic::AtomicLoad))
}

impl BuiltinCall<'_, '_> {
    pub(super) fn memory_atomic(&mut self, choice: Choice) -> Result<Rvalue> {
        const SHARED: Keywords =
            Keywords::of(&[Keyword::Buffer, Keyword::Shared, Keyword::TaskPayload]);
        let &Argument { at, ref term, .. } = self.take_argument()?;
        let place = match term {
            Term::Place(place)
                if place.keywords.has_any(SHARED)
                    || place.class == StorageClass::PhysicalStorageBuffer =>
            {
                place
            }
            _ => fail!(
                self.cx,
                at,
                "`{}` works only on a member of a buffer or a shared variable",
                self.name
            ),
        };
        let Some(scalar) = place.ty.as_scalar() else {
            return Err(self.does_not_apply(at, place.ty));
        };
        if !is_load(choice) {
            self.emit().writable(at, term)?;
        }
        if scalar.is_int() && scalar.bits() == 64 {
            let providers = &[EXT_shader_atomic_int64, KHR_memory_scope_semantics];
            self.cx.require_extension(at, "a 64-bit atomic", providers)?;
        }
        self.emit().share_member(place);
        let pointer = self.emit().address(place);
        self.atomic(choice, scalar, pointer, place)
    }

    pub(super) fn image_atomic(&mut self, choice: Choice) -> Result<Rvalue> {
        use ImageFormat::*;
        let (place, image) = self.take_storage_image()?;
        if !matches!(image.format, R32i | R32ui | R32f | R64i | R64ui) {
            fail!(
                self.cx,
                self.at,
                "`{}` needs an image with one 32-bit or 64-bit component, such as `r32ui`",
                self.name
            );
        }
        if !is_load(choice) && place.keywords.has(Keyword::Readonly) {
            fail!(self.cx, self.at, "this image is `readonly`, and cannot be changed");
        }
        let coordinate = self.take_texel_coordinate(image)?;
        let sample = if image.multisampled { self.take(Type::I32)? } else { Rvalue::u32(0) };
        let args = [self.emit().address(&place), coordinate, sample];
        let ty = self.types.table.pointer(StorageClass::Image, Type::scalar(image.texel));
        let pointer = self.emit().intrinsic(Intrinsic::ImageTexelPointer, ty, &args);
        self.atomic(choice, image.texel, pointer, &place)
    }

    /// Takes the rest of an atomic call: its data, and then perhaps a scope and semantics.
    fn atomic(
        &mut self,
        choice: Choice,
        scalar: Scalar,
        pointer: Rvalue,
        place: &Place,
    ) -> Result<Rvalue> {
        use Intrinsic::*;
        let at = self.at;
        let ty = Type::scalar(scalar);
        let intrinsic = match choice.pick(scalar) {
            Some(Op::Intrinsic(intrinsic)) if scalar.bits() >= 32 || scalar == Scalar::F16 => {
                intrinsic
            }
            _ => return Err(self.does_not_apply(at, ty)),
        };
        // Core GLSL has one atomic on floats, which is the exchange on an image.
        if scalar == Scalar::F16 || matches!(intrinsic, AtomicFMinEXT | AtomicFMaxEXT) {
            self.cx.require_extension(at, "this atomic on floats", &[EXT_shader_atomic_float2])?;
        } else if scalar.is_float()
            && (intrinsic != AtomicExchange || !self.types.is_opaque(place.ty))
        {
            let providers = &[EXT_shader_atomic_float, EXT_shader_atomic_float2];
            self.cx.require_extension(at, "an atomic on floats", providers)?;
        }

        let count = match intrinsic {
            AtomicLoad => 0,
            AtomicCompareExchange => 2,
            _ => 1,
        };
        let mut data = [Rvalue::VOID; 2];
        for value in &mut data[..count] {
            *value = self.take(ty)?;
        }

        let is_explicit = !self.rest.is_empty() || matches!(intrinsic, AtomicLoad | AtomicStore);
        let mut args = Rvalues::from_slice(&[pointer, self.device_scope()]);
        if is_explicit {
            self.cx.require_extension(at, "a scope", &[KHR_memory_scope_semantics])?;
            args[1] = self.take_constant(Type::I32)?;
            self.check_scope(args[1])?;
        }
        // A comparison has second semantics for when it fails, and then it only reads.
        for index in 0..count.max(1) {
            let mut semantics =
                if is_explicit { self.take_semantics()? } else { Semantics::empty() };
            let only_reads = intrinsic == AtomicLoad || index == 1;
            if only_reads && semantics.intersects(RELEASING)
                || intrinsic == AtomicStore && semantics.intersects(ACQUIRING)
            {
                fail!(self.cx, at, "a load cannot release, and a store cannot acquire");
            }
            if self.cx.vulkan_memory_model && place.keywords.has(Keyword::Volatile) {
                semantics |= Semantics::VOLATILE;
            }
            args.push(Rvalue::u32(semantics.bits()));
        }
        // GLSL has the value to compare with first, and SPIR-V has it last.
        for &value in data[..count].iter().rev() {
            args.push(value);
        }

        if intrinsic == AtomicStore {
            return Ok(self.emit().intrinsic(intrinsic, Type::VOID, &args));
        }
        self.emit().note_read(place);
        Ok(self.emit().intrinsic(intrinsic, ty, &args))
    }

    /// The scope of the atomics and barriers that name none.
    pub(super) fn device_scope(&self) -> Rvalue {
        let scope = if self.cx.vulkan_memory_model { Scope::QueueFamily } else { Scope::Device };
        Rvalue::u32(scope as u32)
    }

    pub(super) fn check_scope(&mut self, scope: Rvalue) -> Result<()> {
        match scope.integer().and_then(|word| Scope::from_u32(word.try_into().ok()?)) {
            None | Some(Scope::CrossDevice) => {
                fail!(self.cx, self.at, "expected a scope, such as `gl_ScopeWorkgroup`")
            }
            Some(Scope::QueueFamily) => self.require_memory_model()?,
            Some(scope) => self.emit().note_scope(scope),
        }
        Ok(())
    }

    fn require_memory_model(&mut self) -> Result<()> {
        if !self.cx.vulkan_memory_model {
            fail!(self.cx, self.at, "this needs `#pragma use_vulkan_memory_model`");
        }
        Ok(())
    }

    fn take_semantics(&mut self) -> Result<Semantics> {
        let storage = self.take_constant(Type::I32)?;
        let order = self.take_constant(Type::I32)?;
        self.memory_semantics(storage, order)
    }

    /// Joins GLSL's two arguments for storage classes and ordering into SPIR-V's one operand.
    pub(super) fn memory_semantics(&mut self, storage: Rvalue, order: Rvalue) -> Result<Semantics> {
        let flags = |value: Rvalue, allowed: Semantics| {
            Semantics::from_bits(value.integer()?.try_into().ok()?)
                .filter(|&bits| allowed.contains(bits))
        };
        let (Some(storage), Some(order)) =
            (flags(storage, STORAGE_CLASSES), flags(order, ORDERINGS | VULKAN_FLAGS))
        else {
            fail!(
                self.cx,
                self.at,
                "expected `gl_StorageSemantics` flags, and then `gl_Semantics` flags"
            );
        };
        let orderings = (order & ORDERINGS).bits().count_ones();
        let problem = match orderings {
            2.. => Some("only one of acquire, release and acquire-release may be given"),
            1 if storage.is_empty() => Some("acquiring or releasing needs a storage class"),
            _ if order.contains(Semantics::MAKE_AVAILABLE) && !order.intersects(RELEASING) => {
                Some("making available needs a release")
            }
            _ if order.contains(Semantics::MAKE_VISIBLE) && !order.intersects(ACQUIRING) => {
                Some("making visible needs an acquire")
            }
            _ => None,
        };
        if let Some(problem) = problem {
            fail!(self.cx, self.at, "{problem}");
        }
        if (order | storage).intersects(VULKAN_FLAGS | Semantics::OUTPUT_MEMORY) {
            self.require_memory_model()?;
        }
        // Storage classes mean nothing to a relaxed operation, and Vulkan forbids them there.
        Ok(if orderings == 0 { order } else { order | storage })
    }
}
