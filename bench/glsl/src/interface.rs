//! Calls a peer's C interface through libraries that are loaded at run time.

/// Declares a struct with a field for each function, whose symbol is its name after the prefix.
macro_rules! interface {
    ($peer:ident, $prefix:literal: $($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case, reason = "the names are the peer's")]
        pub struct $peer {
            $($name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
            _libraries: Vec<libloading::Library>,
        }

        impl $peer {
            /// # Safety
            /// The libraries are the peer's, and the signatures are those of its header.
            unsafe fn find(libraries: Vec<libloading::Library>) -> std::result::Result<Self, Box<dyn std::error::Error>> {
                Ok(Self {
                    $($name: {
                        let symbol = concat!($prefix, stringify!($name));
                        // SAFETY: the caller vouches for the signature.
                        let found = libraries.iter().find_map(|it| unsafe { it.get(symbol.as_bytes()).ok() });
                        *found.ok_or_else(|| format!("no library has {symbol}"))?
                    },)*
                    _libraries: libraries,
                })
            }
        }
    };
}
