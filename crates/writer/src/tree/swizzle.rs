//! The components that an expression picks from a vector.

/// One to four components, by their positions.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Swizzle {
    components: [u8; 4],
    count: u8,
}

impl std::ops::Deref for Swizzle {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.components[..self.count.into()]
    }
}

impl FromIterator<u32> for Swizzle {
    fn from_iter<I: IntoIterator<Item = u32>>(components: I) -> Self {
        let mut swizzle = Self::default();
        for component in components {
            swizzle.components[usize::from(swizzle.count)] = (component % 4) as u8;
            swizzle.count += 1;
        }
        swizzle
    }
}
