//! Atomics, and the scopes and memory semantics that they share with barriers.

use raddle_glsl_tables::availability::{Availability, Extension::*};
use raddle_glsl_tables::function::Choice;
use raddle_ir::spirv::{
    Capability, ImageFormat, MemorySemantics as Semantics, Scope, StorageClass,
};
use raddle_ir::{Intrinsic, Op, Scalar, Type};
use smallvec::SmallVec;

use super::Lowerer;
use super::argument::{Argument, Call};
use super::body::Need;
use super::place::{Place, Term};
use super::value::{Precision, Rvalue};
use crate::ast::At;
use crate::message::Result;
use crate::word::Keyword;

const ACQUIRING: Semantics = Semantics::ACQUIRE.union(Semantics::ACQUIRE_RELEASE);
const RELEASING: Semantics = Semantics::RELEASE.union(Semantics::ACQUIRE_RELEASE);
const ORDERS: Semantics = ACQUIRING.union(RELEASING);
const SHARING: Semantics =
    Semantics::MAKE_AVAILABLE.union(Semantics::MAKE_VISIBLE).union(Semantics::VOLATILE);
const CLASSES: Semantics = Semantics::UNIFORM_MEMORY
    .union(Semantics::WORKGROUP_MEMORY)
    .union(Semantics::IMAGE_MEMORY)
    .union(Semantics::OUTPUT_MEMORY);

impl Lowerer<'_> {
    pub(super) fn memory_atomic(&mut self, call: &mut Call, choice: Choice) -> Result<Rvalue> {
        let Argument { at, term, .. } = self.take_argument(call)?;
        let is_shared = |place: &Place| {
            [Keyword::Buffer, Keyword::Shared, Keyword::TaskPayload]
                .iter()
                .any(|&it| place.keywords.has(it))
                || place.class == StorageClass::PhysicalStorageBuffer
        };
        let place = match term {
            Term::Place(place) if is_shared(&place) => place,
            _ => fail!(
                self,
                at,
                "`{}` works only on a member of a buffer or a shared variable",
                call.name
            ),
        };
        let Some(scalar) = place.ty.as_scalar() else {
            fail!(self, at, "`{}` does not apply to `{}`", call.name, self.name_of(place.ty));
        };
        if !choice.contains(Op::Intrinsic(Intrinsic::AtomicLoad)) {
            self.writable(at, term)?;
        }
        if scalar.is_int() && scalar.bits() == 64 {
            self.require(
                at,
                "a 64-bit atomic",
                &Availability::under(&[EXT_shader_atomic_int64, KHR_memory_scope_semantics]),
            )?;
        }
        self.share_member(&place);
        let pointer = self.address(&place);
        self.atomic(call, choice, scalar, pointer, &place)
    }

    pub(super) fn image_atomic(&mut self, call: &mut Call, choice: Choice) -> Result<Rvalue> {
        use ImageFormat::*;
        let (place, image) = self.storage_image(call)?;
        if !matches!(image.format, R32i | R32ui | R32f | R64i | R64ui) {
            fail!(
                self,
                call.at,
                "`{}` needs an image with one 32-bit or 64-bit component, such as `r32ui`",
                call.name
            );
        }
        if !choice.contains(Op::Intrinsic(Intrinsic::AtomicLoad))
            && place.keywords.has(Keyword::Readonly)
        {
            fail!(self, call.at, "this image is `readonly`, and cannot be changed");
        }
        let (coordinate, sample) = self.texel_position(call, image)?;
        let args = [self.address(&place), coordinate, sample.unwrap_or(Rvalue::u32(0))];
        let ty = self.module.types.pointer(StorageClass::Image, Type::scalar(image.texel));
        let pointer = self.intrinsic(Intrinsic::ImageTexelPointer, ty, &args);
        self.atomic(call, choice, image.texel, pointer, &place)
    }

    /// The rest of an atomic call: its data, and then perhaps a scope and semantics.
    fn atomic(
        &mut self,
        call: &mut Call,
        choice: Choice,
        scalar: Scalar,
        pointer: Rvalue,
        place: &Place,
    ) -> Result<Rvalue> {
        use Intrinsic::*;
        let (at, ty) = (call.at, Type::scalar(scalar));
        let intrinsic = match choice.pick(scalar) {
            Some(Op::Intrinsic(intrinsic)) if scalar.bits() >= 32 || scalar == Scalar::F16 => {
                intrinsic
            }
            _ => fail!(self, at, "`{}` does not apply to `{}`", call.name, self.name_of(ty)),
        };
        if scalar == Scalar::F16 || matches!(intrinsic, AtomicFMinEXT | AtomicFMaxEXT) {
            self.require(
                at,
                "this atomic on floats",
                &Availability::under(&[EXT_shader_atomic_float2]),
            )?;
        } else if scalar.is_float() && (intrinsic != AtomicExchange || !self.is_opaque(place.ty)) {
            let providers = &[EXT_shader_atomic_float, EXT_shader_atomic_float2];
            self.require(at, "an atomic on floats", &Availability::under(providers))?;
        }
        let count = match intrinsic {
            AtomicLoad => 0,
            AtomicCompareExchange => 2,
            _ => 1,
        };
        let data = (0..count).map(|_| self.take(call, ty)).collect::<Result<SmallVec<[_; 2]>>>()?;
        let is_explicit = !call.rest.is_empty() || matches!(intrinsic, AtomicLoad | AtomicStore);
        let mut args = SmallVec::<[Rvalue; 6]>::from_slice(&[pointer, self.device_scope()]);
        if is_explicit {
            self.require(at, "a scope", &Availability::under(&[KHR_memory_scope_semantics]))?;
            args[1] = self.take_constant(call, Type::I32)?;
            self.check_scope(at, args[1])?;
        }
        for index in 0..count.max(1) {
            let mut semantics = Semantics::empty();
            if is_explicit {
                let (storage, order) =
                    (self.take_constant(call, Type::I32)?, self.take_constant(call, Type::I32)?);
                semantics = self.memory_semantics(at, storage, order)?;
            }
            let is_reading = intrinsic == AtomicLoad || index == 1;
            if is_reading && semantics.intersects(RELEASING)
                || intrinsic == AtomicStore && semantics.intersects(ACQUIRING)
            {
                fail!(self, at, "a load cannot release, and a store cannot acquire");
            }
            if self.module.vulkan_memory_model && place.keywords.has(Keyword::Volatile) {
                semantics |= Semantics::VOLATILE;
            }
            args.push(Rvalue::u32(semantics.bits()));
        }
        if intrinsic != AtomicStore {
            self.note_read(place);
        }
        args.extend(data.into_iter().rev());
        let result = if intrinsic == AtomicStore { Type::VOID } else { ty };
        Ok(self.emit_with(Precision::High, Op::Intrinsic(intrinsic), result, &args))
    }

    /// The scope that GLSL's plain atomics and barriers have.
    pub(super) fn device_scope(&self) -> Rvalue {
        Rvalue::u32(
            if self.module.vulkan_memory_model { Scope::QueueFamily } else { Scope::Device } as u32,
        )
    }

    pub(super) fn check_scope(&mut self, at: At, scope: Rvalue) -> Result<()> {
        match scope.integer().and_then(|word| Scope::from_u32(word.try_into().ok()?)) {
            None | Some(Scope::CrossDevice) => {
                fail!(self, at, "expected a scope, such as `gl_ScopeWorkgroup`")
            }
            Some(Scope::QueueFamily) => self.require_memory_model(at),
            Some(scope) => {
                self.note_scope(scope);
                Ok(())
            }
        }
    }

    pub(super) fn note_scope(&mut self, scope: Scope) {
        if scope == Scope::Device && self.module.vulkan_memory_model {
            self.body.need(Need::Capability(Capability::VulkanMemoryModelDeviceScope));
        }
    }

    fn require_memory_model(&mut self, at: At) -> Result<()> {
        if !self.module.vulkan_memory_model {
            fail!(self, at, "this needs `#pragma use_vulkan_memory_model`");
        }
        Ok(())
    }

    /// The operand that joins storage classes and an ordering.
    pub(super) fn semantics(&mut self, at: At, storage: Rvalue, order: Rvalue) -> Result<Rvalue> {
        self.memory_semantics(at, storage, order).map(|semantics| Rvalue::u32(semantics.bits()))
    }

    fn memory_semantics(&mut self, at: At, storage: Rvalue, order: Rvalue) -> Result<Semantics> {
        let read = |value: Rvalue, allowed: Semantics| {
            Semantics::from_bits(value.integer()?.try_into().ok()?)
                .filter(|&bits| allowed.contains(bits))
        };
        let (Some(storage), Some(order)) = (read(storage, CLASSES), read(order, ORDERS | SHARING))
        else {
            fail!(self, at, "expected `gl_StorageSemantics` flags, and then `gl_Semantics` flags");
        };
        let problem = match (order & ORDERS).bits().count_ones() {
            2.. => "only one of acquire, release and acquire-release may be given",
            1 if storage.is_empty() => "acquiring or releasing needs a storage class",
            _ if order.contains(Semantics::MAKE_AVAILABLE) && !order.intersects(RELEASING) => {
                "making available needs a release"
            }
            _ if order.contains(Semantics::MAKE_VISIBLE) && !order.intersects(ACQUIRING) => {
                "making visible needs an acquire"
            }
            orders => {
                if (order | storage).intersects(SHARING | Semantics::OUTPUT_MEMORY) {
                    self.require_memory_model(at)?;
                }
                // Storage classes mean nothing to a relaxed operation, and Vulkan forbids them there.
                return Ok(if orders == 0 { order } else { order | storage });
            }
        };
        fail!(self, at, "{problem}")
    }
}
