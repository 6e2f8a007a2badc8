//! How texels lie in memory, and how they are sampled.

use std::fmt;

use spirv::ImageFormat;

/// The shape of an image. Texels are packed without gaps: x runs fastest, then y, then z or the layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Texels {
    /// The number of texels along each coordinate. Those that the image lacks have 1.
    pub size: [u32; 3],
    /// How each is stored.
    pub format: Format,
}

/// How a texel is stored: as 1 to 4 channels of one kind, in the order red, green, blue and alpha.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    /// The kind of each channel.
    pub channel: Channel,
    /// The number of channels.
    pub channels: u8,
}

/// How one channel is stored. A store to a normalized channel clamps, and rounds to nearest even. A
/// store to a narrow integer keeps the low bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names are Vulkan's")]
pub enum Channel {
    Unorm8,
    Snorm8,
    Uint8,
    Sint8,
    Unorm16,
    Snorm16,
    Uint16,
    Sint16,
    Float16,
    Uint32,
    Sint32,
    Float32,
}

impl Channel {
    /// The bytes that it takes.
    pub const fn bytes(self) -> u32 {
        match self {
            Self::Unorm8 | Self::Snorm8 | Self::Uint8 | Self::Sint8 => 1,
            Self::Uint32 | Self::Sint32 | Self::Float32 => 4,
            _ => 2,
        }
    }

    /// Whether a shader sees it as a float.
    pub const fn is_float(self) -> bool {
        matches!(self.numbers(), Numbers::Floats)
    }

    /// What a shader sees it as.
    pub const fn numbers(self) -> Numbers {
        match self {
            Self::Uint8 | Self::Uint16 | Self::Uint32 => Numbers::Unsigned,
            Self::Sint8 | Self::Sint16 | Self::Sint32 => Numbers::Signed,
            _ => Numbers::Floats,
        }
    }
}

/// What a shader sees a channel as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Numbers {
    /// Floats, as in a `sampler2D`.
    Floats,
    /// Signed integers, as in an `isampler2D`.
    Signed,
    /// Unsigned integers, as in a `usampler2D`.
    Unsigned,
}

impl fmt::Display for Numbers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Floats => "floats",
            Self::Signed => "signed integers",
            Self::Unsigned => "unsigned integers",
        })
    }
}

impl Format {
    /// The bytes of one texel.
    pub const fn bytes(self) -> u32 {
        self.channel.bytes() * self.channels as u32
    }

    /// The format that a storage image declares, unless that is unknown, packed or of 64 bits.
    pub fn declared(format: ImageFormat) -> Option<Self> {
        use ImageFormat::*;
        let families = [
            (Channel::Unorm8, [R8, Rg8, Rgba8]),
            (Channel::Snorm8, [R8Snorm, Rg8Snorm, Rgba8Snorm]),
            (Channel::Uint8, [R8ui, Rg8ui, Rgba8ui]),
            (Channel::Sint8, [R8i, Rg8i, Rgba8i]),
            (Channel::Unorm16, [R16, Rg16, Rgba16]),
            (Channel::Snorm16, [R16Snorm, Rg16Snorm, Rgba16Snorm]),
            (Channel::Uint16, [R16ui, Rg16ui, Rgba16ui]),
            (Channel::Sint16, [R16i, Rg16i, Rgba16i]),
            (Channel::Float16, [R16f, Rg16f, Rgba16f]),
            (Channel::Uint32, [R32ui, Rg32ui, Rgba32ui]),
            (Channel::Sint32, [R32i, Rg32i, Rgba32i]),
            (Channel::Float32, [R32f, Rg32f, Rgba32f]),
        ];
        families.into_iter().find_map(|(channel, family)| {
            let position = family.iter().position(|&member| member == format)?;
            Some(Self { channel, channels: 1 << position })
        })
    }
}

impl fmt::Display for Format {
    /// Writes the name that GLSL has, or would have, such as `rgba8` or `r32f`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Channel::*;
        let suffix = match self.channel {
            Unorm8 | Unorm16 => "",
            Snorm8 | Snorm16 => "_snorm",
            Uint8 | Uint16 | Uint32 => "ui",
            Sint8 | Sint16 | Sint32 => "i",
            Float16 | Float32 => "f",
        };
        write!(f, "{:.*}{}{suffix}", self.channels.into(), "rgba", 8 * self.channel.bytes())
    }
}

/// How an image is sampled. The default is linear and clamped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// How texels are combined. Integer images are never filtered.
    pub filter: Filter,
    /// What lies beyond the edges.
    pub wrap: Wrap,
}

/// How a sample between texel centres is computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Filter {
    /// It is interpolated between the neighbours along each axis.
    #[default]
    Linear,
    /// It is the texel that holds the coordinates.
    Nearest,
}

/// What a sampler finds beyond the edges of an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// The edge texel.
    #[default]
    Clamp,
    /// The image again.
    Repeat,
    /// The image reflected, with the edge texel doubled.
    Mirror,
}
