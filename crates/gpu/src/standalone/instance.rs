//! A Vulkan instance, with the validation layer if a caller wants it.

use std::ffi::{CStr, c_void};
use std::sync::Mutex;

use ash::vk;

use crate::{Error, lock};

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

type Messages = Mutex<Vec<String>>;

/// An instance, and the library that it came from. All that was made from it must be dropped first.
pub(super) struct Instance {
    pub(super) raw: ash::Instance,
    messenger: Option<(ash::ext::debug_utils::Instance, vk::DebugUtilsMessengerEXT)>,
    /// What the validation layer has said. It is boxed because the layer keeps its address.
    messages: Box<Messages>,
    pub(super) entry: ash::Entry,
}

impl Instance {
    /// With `validates`, this fails unless the validation layer is installed.
    pub(super) fn new(entry: ash::Entry, validates: bool) -> Result<Self, Error> {
        let failed = Error::during("start");
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        let layers = [VALIDATION_LAYER.as_ptr()];
        let mut extensions = Vec::new();
        if validates {
            info = info.enabled_layer_names(&layers);
            extensions.push(ash::ext::debug_utils::NAME.as_ptr());
        }

        // Without this extension, a loader hides drivers such as MoltenVK.
        let portability = ash::khr::portability_enumeration::NAME;
        // SAFETY: the call names no layer and takes no handle.
        let offered = unsafe { entry.enumerate_instance_extension_properties(None) };
        if offers(&offered.map_err(&failed)?, portability) {
            info.flags = vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR;
            extensions.push(portability.as_ptr());
        }

        // SAFETY: the structures are complete and outlive the call.
        let raw =
            unsafe { entry.create_instance(&info.enabled_extension_names(&extensions), None) };
        let mut instance =
            Self { raw: raw.map_err(&failed)?, messenger: None, messages: Box::default(), entry };
        if validates {
            instance.listen().map_err(failed)?;
        }
        Ok(instance)
    }

    /// Has the validation layer's warnings and errors collected.
    fn listen(&mut self) -> Result<(), vk::Result> {
        use vk::{
            DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind,
        };
        let utilities = ash::ext::debug_utils::Instance::new(&self.entry, &self.raw);
        let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(Kind::VALIDATION | Kind::PERFORMANCE)
            .pfn_user_callback(Some(collect))
            .user_data((&raw const *self.messages).cast_mut().cast());
        // SAFETY: the instance has the extension, and `drop` destroys the messenger before the list.
        let messenger = unsafe { utilities.create_debug_utils_messenger(&info, None)? };
        self.messenger = Some((utilities, messenger));
        Ok(())
    }

    /// What the validation layer has said since the last call, or `None` if there is no layer.
    pub(super) fn take_messages(&self) -> Option<Vec<String>> {
        self.messenger.as_ref().map(|_| std::mem::take(&mut *lock(&self.messages)))
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: the device is gone, and nothing else was made from the instance.
        unsafe {
            if let Some((utilities, messenger)) = &self.messenger {
                utilities.destroy_debug_utils_messenger(*messenger, None);
            }
            self.raw.destroy_instance(None);
        }
    }
}

unsafe extern "system" fn collect(
    severity: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    messages: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes a valid message, and the list that outlives the messenger.
    let (text, messages) = unsafe { ((*data).message_as_c_str(), &*messages.cast::<Messages>()) };
    lock(messages).push(text.unwrap_or_default().to_string_lossy().into_owned());
    // Returning true keeps a faulty call from reaching the driver.
    (severity == vk::DebugUtilsMessageSeverityFlagsEXT::ERROR).into()
}

pub(super) fn offers(extensions: &[vk::ExtensionProperties], name: &CStr) -> bool {
    extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
}
