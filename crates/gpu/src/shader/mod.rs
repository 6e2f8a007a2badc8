//! Turns a pixel kernel into a compute shader, by replacing its pixel operations with accesses to
//! storage buffers. No index can leave a buffer, so the device need not be robust.
//!
//! A short kernel without branches is limited by memory, so one invocation does several neighbouring
//! samples and moves them as whole vectors. Any other kernel does one sample.
//!
//! A kernel that scatters runs twice. The first time each store only claims its target, by an atomic
//! maximum of the writers' ranks. The second time the winner stores. So the last store wins, as it
//! does on a CPU.

mod arrays;

mod interface;
pub mod passes;
mod planes;
mod work;

use raddle_ir::kernel::{Size, Storage};
use raddle_ir::verify::VerifiedKernel;

pub use self::arrays::ArrayBuffer;
pub(crate) use self::arrays::shape;
pub(crate) use self::work::most_work;
use crate::Error;

/// What the stride of every plane must be a multiple of, in bytes. A shader may read and write the
/// padding at the end of a row.
pub const ROW_ALIGNMENT: usize = 32;

/// What a shader may count on in its device. The default suits every device with Vulkan 1.2 that
/// takes workgroups of 256 invocations, as all with Vulkan 1.4 do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Traits {
    /// Division and square root are correctly rounded.
    pub ieee_division: bool,
    /// It can be told to respect signed zeros, infinities and NaNs.
    pub float_controls: bool,
    /// It runs on a CPU and pays for each component that it loads or stores, so vectors of 64-bit
    /// integers, which it has, move samples fastest.
    pub emulated: bool,
    /// It takes workgroups of only 128 invocations.
    pub small_groups: bool,
}

impl Traits {
    fn group(self) -> [u32; 2] {
        [32, if self.small_groups { 4 } else { 8 }]
    }

    pub(crate) fn invocations(self) -> u32 {
        self.group().iter().product()
    }

    /// Whether a device with these traits has all that a shader for `other` counts on.
    pub(crate) fn covers(self, other: Self) -> bool {
        let abilities = |traits: Self| {
            [traits.ieee_division, traits.float_controls, traits.emulated, !traits.small_groups]
        };
        abilities(self).into_iter().zip(abilities(other)).all(|(has, needs)| has || !needs)
    }
}

/// A kernel as a compute shader for Vulkan 1.2, whose entry point is `main`.
#[derive(Clone, Debug)]
pub struct Shader {
    words: Vec<u32>,
    layout: Layout,
    traits: Traits,
}

/// The interface of a [`Shader`].
///
/// Set 0 holds storage buffers: the output, each input, and then those that it needs of the ranks,
/// the status, the arrays and the parameters. The parameters are push constants if they fit, and are
/// 32-bit words: width, height, the column and row of the first invocation, the phase, the stride in
/// bytes of the output and of each input, and the uniforms. A dispatch that should skip `n` rows of
/// workgroups after each of its own adds `2 * n` to the phase.
#[derive(Clone, Debug)]
pub struct Layout {
    /// The format of the output, then that of each input.
    pub planes: Vec<Storage>,
    /// The number of uniforms.
    pub uniforms: u32,
    /// The size that it was made for, unless it takes any.
    pub size: Option<Size>,
    /// The invocations of a workgroup, across and down.
    pub group: [u32; 2],
    /// About the most instructions that one invocation runs, which may be infinite.
    pub work: f64,
    /// The samples of a row that one invocation computes.
    pub lanes: u32,
    /// Whether it needs a zeroed word for each sample, and to run with phase 0 and then phase 1.
    pub scatters: bool,
    /// Whether it needs a zeroed word, which it sets if the run fails.
    pub traps: bool,
    /// The buffer that it needs for its arrays, if they are long.
    pub arrays: Option<ArrayBuffer>,
}

impl Layout {
    /// The words that every device takes as push constants.
    const PUSHED_WORDS: usize = 32;
    // The positions of the parameters that follow the width and the height.
    pub(crate) const FIRST_COLUMN: usize = 2;
    pub(crate) const FIRST_ROW: usize = 3;
    pub(crate) const PHASE: usize = 4;
    pub(crate) const FIRST_STRIDE: usize = 5;

    /// The number of parameters.
    pub fn parameters(&self) -> usize {
        Self::FIRST_STRIDE + self.planes.len() + self.uniforms as usize
    }

    /// Whether the parameters are push constants.
    pub fn pushes_parameters(&self) -> bool {
        self.parameters() <= Self::PUSHED_WORDS
    }

    /// The number of buffers.
    pub fn bindings(&self) -> u32 {
        let extras = [self.scatters, self.traps, self.arrays.is_some(), !self.pushes_parameters()];
        (self.planes.len() + extras.into_iter().filter(|&is_needed| is_needed).count()) as u32
    }

    /// The workgroups, across and down, that cover a plane.
    pub fn groups(&self, size: Size) -> [u32; 2] {
        [size.width.div_ceil(self.lanes * self.group[0]), size.height.div_ceil(self.group[1])]
    }
}

impl Shader {
    /// Compiles a front end's kernel, whose one output and inputs all have the size that it runs
    /// over. Giving that `size` can make it faster.
    pub fn new(
        kernel: VerifiedKernel<'_>,
        size: Option<Size>,
        traits: Traits,
    ) -> Result<Self, Error> {
        let mut subject = passes::Compute::new(kernel, size, traits)?;
        passes::LOWER.apply(&mut subject);
        let passes::Compute { module, layout, .. } = subject;
        let words = raddle_spv::write(&module, &raddle_spv::Options::vulkan(2));
        Ok(Self {
            words: words.map_err(|error| Error(format!("the program is too large: {error}")))?,
            layout,
            traits,
        })
    }

    /// The SPIR-V.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// How to bind and dispatch it.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub(crate) fn traits(&self) -> Traits {
        self.traits
    }
}
