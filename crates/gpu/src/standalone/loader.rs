//! Finds and loads the system's Vulkan library. We do not link it, so that everything else works on
//! a machine without one.

use std::env;
use std::path::{Path, PathBuf};

use crate::Error;

pub(super) fn load() -> Result<ash::Entry, Error> {
    let sdk = env::var_os("VULKAN_SDK").map(PathBuf::from);
    let mut failures = String::new();
    for path in candidates(env::consts::OS, sdk.as_deref()) {
        // SAFETY: this runs the system's Vulkan loader, as any user of Vulkan does.
        match unsafe { ash::Entry::load_from(&path) } {
            Ok(entry) => return Ok(entry),
            Err(error) => failures += &format!("\n  {}: {error}", path.display()),
        }
    }
    Err(Error(format!("Vulkan is not installed; these were tried:{failures}")))
}

/// The files to try on a system, in order. A bare name is left to the system's own search.
fn candidates(system: &str, sdk: Option<&Path>) -> Vec<PathBuf> {
    match system {
        "windows" => vec!["vulkan-1.dll".into()],
        "android" | "fuchsia" => vec!["libvulkan.so".into()],
        // That search covers neither Homebrew's folders nor the SDK's. MoltenVK can do without a
        // loader, but then has no layers.
        "macos" | "ios" => {
            let sdk = sdk.filter(|path| path.is_absolute()).map(|path| path.join("lib"));
            let usual = ["", "/opt/homebrew/lib", "/usr/local/lib"].map(PathBuf::from);
            let folders: Vec<PathBuf> = usual.into_iter().chain(sdk).collect();
            let names = ["libvulkan.dylib", "libvulkan.1.dylib", "libMoltenVK.dylib"];
            names
                .iter()
                .flat_map(|name| folders.iter().map(move |folder| folder.join(name)))
                .collect()
        }
        _ => vec!["libvulkan.so.1".into()],
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn macos_is_searched_where_its_installers_put_vulkan() {
        let paths = candidates("macos", Some(Path::new("/sdk")));
        let position =
            |path: &str| paths.iter().position(|other| other == Path::new(path)).expect(path);
        let loaders = [
            "libvulkan.dylib",
            "libvulkan.1.dylib",
            "/opt/homebrew/lib/libvulkan.1.dylib",
            "/usr/local/lib/libvulkan.1.dylib",
            "/sdk/lib/libvulkan.1.dylib",
        ];
        assert!(loaders.iter().all(|loader| position(loader) < position("libMoltenVK.dylib")));
    }
}
