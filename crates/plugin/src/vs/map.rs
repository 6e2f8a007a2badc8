//! Maps: the arguments and results of functions, and the properties of frames.

use std::borrow::Cow;
use std::ffi::{CStr, CString, c_int};

use raddle::pixel::{Change, Property};
use vapoursynth4_sys::{
    self as sys, VSDataTypeHint, VSMapAppendMode, VSMapPropertyError, VSPropertyType,
};

use super::{Frame, Node, Result, api};

/// A map that something else owns. It is only ever behind a reference.
#[repr(transparent)]
pub(crate) struct Map(std::cell::UnsafeCell<sys::VSMap>);

/// An element of a map.
pub(crate) enum Value<'a> {
    Integer(i64),
    Float(f64),
    /// Bytes, with the hint that says whether they are text.
    Data(&'a [u8], VSDataTypeHint),
    Other,
}

impl Map {
    /// # Safety
    /// `map` stays valid and unchanged for `'a`.
    pub(super) unsafe fn from_ptr<'a>(map: *const sys::VSMap) -> &'a Self {
        // SAFETY: the type is transparent, and the caller vouches for the rest.
        unsafe { &*map.cast() }
    }

    /// # Safety
    /// `map` stays valid for `'a`, and nothing else uses it meanwhile.
    pub(super) unsafe fn from_mut_ptr<'a>(map: *mut sys::VSMap) -> &'a mut Self {
        // SAFETY: the type is transparent, and the caller vouches for the rest.
        unsafe { &mut *map.cast() }
    }

    pub(super) fn as_ptr(&self) -> *mut sys::VSMap {
        self.0.get()
    }

    /// Fails with the error that a function stored in the map, if there is one.
    pub(super) fn check(&self) -> Result<()> {
        // SAFETY: the message, if there is one, lives as long as the map.
        unsafe {
            let message = (api().mapGetError)(self.as_ptr());
            if message.is_null() {
                Ok(())
            } else {
                Err(CStr::from_ptr(message).to_string_lossy().into())
            }
        }
    }

    pub(crate) fn keys(&self) -> Vec<CString> {
        // SAFETY: the indices are in range, and each key is copied while the map is unchanged.
        unsafe {
            let key = |index| CStr::from_ptr((api().mapGetKey)(self.as_ptr(), index)).to_owned();
            (0..(api().mapNumKeys)(self.as_ptr())).map(key).collect()
        }
    }

    /// The number of elements under `key`, or -1 if it is absent.
    fn count(&self, key: &CStr) -> c_int {
        // SAFETY: the map is valid.
        unsafe { (api().mapNumElements)(self.as_ptr(), key.as_ptr()) }
    }

    /// An element, or `Other` if `key` has too few; `None` if `key` is absent.
    fn element(&self, key: &CStr, index: c_int) -> Option<Value<'_>> {
        let api = api();
        let map = self.as_ptr();
        let key = key.as_ptr();
        let mut error = VSMapPropertyError::Success;
        // SAFETY: a getter that is given `error` reports any failure there. Data lives as long as
        // the map is unchanged.
        let value = unsafe {
            match (api.mapGetType)(map, key) {
                VSPropertyType::Unset => return None,
                VSPropertyType::Int => Value::Integer((api.mapGetInt)(map, key, index, &mut error)),
                VSPropertyType::Float => {
                    Value::Float((api.mapGetFloat)(map, key, index, &mut error))
                }
                VSPropertyType::Data => {
                    let hint = (api.mapGetDataTypeHint)(map, key, index, &mut error);
                    let data = (api.mapGetData)(map, key, index, &mut error);
                    match (api.mapGetDataSize)(map, key, index, &mut error) {
                        ..=0 => Value::Data(&[], hint),
                        size => Value::Data(
                            std::slice::from_raw_parts(data.cast(), size as usize),
                            hint,
                        ),
                    }
                }
                _ => Value::Other,
            }
        };
        Some(if error == VSMapPropertyError::Success { value } else { Value::Other })
    }

    pub(crate) fn values(&self, key: &CStr) -> impl Iterator<Item = Value<'_>> {
        (0..self.count(key)).filter_map(move |index| self.element(key, index))
    }

    pub(crate) fn property(&self, key: &CStr) -> Option<Property> {
        Some(match self.element(key, 0)? {
            Value::Integer(value) => Property::Integer(value),
            Value::Float(value) => Property::Float(value),
            Value::Data(bytes, _) => Property::Data(bytes.first().copied().unwrap_or(0)),
            Value::Other => Property::Other,
        })
    }

    pub(crate) fn integer(&self, key: &CStr) -> Option<i64> {
        if let Value::Integer(value) = self.element(key, 0)? { Some(value) } else { None }
    }

    /// The video frame under `key`, if there is one.
    pub(crate) fn frame(&self, key: &CStr) -> Option<Frame> {
        let (map, key, mut error) = (self.as_ptr(), key.as_ptr(), VSMapPropertyError::Success);
        // SAFETY: the getter reports any failure in `error`, and gives a new reference otherwise.
        unsafe {
            let is_video = (api().mapGetType)(map, key) == VSPropertyType::VideoFrame;
            Frame::from_raw(is_video.then(|| (api().mapGetFrame)(map, key, 0, &mut error))?).ok()
        }
    }

    pub(crate) fn set_frame(&mut self, key: &CStr, frame: &Frame) {
        // SAFETY: the map is valid, this is its only user, and it takes a reference of its own.
        unsafe {
            (api().mapSetFrame)(self.as_ptr(), key.as_ptr(), frame.0, VSMapAppendMode::Replace)
        };
    }

    pub(crate) fn texts(&self, key: &CStr) -> Vec<Cow<'_, str>> {
        let texts = self.values(key).filter_map(|value| match value {
            Value::Data(bytes, _) => Some(String::from_utf8_lossy(bytes)),
            _ => None,
        });
        texts.collect()
    }

    pub(crate) fn nodes(&self, key: &CStr) -> Vec<Node> {
        let nodes = (0..self.count(key)).map(|index| {
            let mut error = VSMapPropertyError::Success;
            // SAFETY: this gives a new reference, or null and an error.
            unsafe { (api().mapGetNode)(self.as_ptr(), key.as_ptr(), index, &mut error) }
        });
        nodes.filter(|node| !node.is_null()).map(Node).collect()
    }

    /// Calls the function under `key` without arguments.
    pub(crate) fn call(&self, key: &CStr) -> Result<OwnedMap> {
        let args = OwnedMap::new();
        let result = OwnedMap::new();
        let mut error = VSMapPropertyError::Success;
        // SAFETY: the function is used only if there is one, and its reference is given back.
        unsafe {
            let function = (api().mapGetFunction)(self.as_ptr(), key.as_ptr(), 0, &mut error);
            if function.is_null() {
                return Err(format!("{} must be a function", key.to_string_lossy()).into());
            }
            (api().callFunction)(function, args.0, result.0);
            (api().freeFunction)(function);
        }
        result.get().check()?;
        Ok(result)
    }

    /// Sets or deletes a property. It fails if VapourSynth does not allow `key` as a name.
    pub(crate) fn change(&mut self, key: &CStr, change: Change) -> Result<()> {
        self.delete(key);
        let value = match change {
            Change::Integer(value) => Value::Integer(value),
            Change::Float(value) => Value::Float(value),
            Change::Delete => return Ok(()),
        };
        self.append(key, value);
        if self.count(key) < 0 {
            return Err(
                format!("`{}` is no valid name for a property", key.to_string_lossy()).into()
            );
        }
        Ok(())
    }

    /// Makes `value` the only element under `key`, or deletes the key.
    pub(crate) fn set_integer(&mut self, key: &CStr, value: Option<i64>) {
        self.delete(key);
        value.into_iter().for_each(|value| self.append(key, Value::Integer(value)));
    }

    pub(crate) fn delete(&mut self, key: &CStr) {
        // SAFETY: the map is valid, and this is its only user.
        unsafe { (api().mapDeleteKey)(self.as_ptr(), key.as_ptr()) };
    }

    /// Appends an element. Nothing happens if `key` is no valid name, or has elements of another type.
    pub(crate) fn append(&mut self, key: &CStr, value: Value<'_>) {
        let (map, key, mode) = (self.as_ptr(), key.as_ptr(), VSMapAppendMode::Append);
        // SAFETY: the map is valid, this is its only user, and VapourSynth copies any data.
        unsafe {
            match value {
                Value::Integer(value) => (api().mapSetInt)(map, key, value, mode),
                Value::Float(value) => (api().mapSetFloat)(map, key, value, mode),
                Value::Data(bytes, hint) => {
                    let size = bytes.len() as c_int;
                    (api().mapSetData)(map, key, bytes.as_ptr().cast(), size, hint, mode)
                }
                Value::Other => 0,
            }
        };
    }

    pub(crate) fn append_text(&mut self, key: &CStr, text: &str) {
        self.append(key, Value::Data(text.as_bytes(), VSDataTypeHint::Utf8));
    }

    /// Sets each key of `other` to what it is there.
    pub(crate) fn copy_from(&mut self, other: &Self) {
        // SAFETY: both maps are valid, and this is the only user of its own.
        unsafe { (api().copyMap)(other.as_ptr(), self.as_ptr()) }
    }

    pub(crate) fn set_node(&mut self, key: &CStr, node: Node) {
        // SAFETY: the map is valid, and takes a reference of its own.
        unsafe {
            (api().mapSetNode)(self.as_ptr(), key.as_ptr(), node.0, VSMapAppendMode::Replace)
        };
    }
}

/// A map that we own, and free on drop.
pub(crate) struct OwnedMap(*mut sys::VSMap);

// SAFETY: a map may be read by many threads at once, and is changed only through a unique borrow.
unsafe impl Send for OwnedMap {}
// SAFETY: as above.
unsafe impl Sync for OwnedMap {}

impl OwnedMap {
    pub(crate) fn copy_of(map: &Map) -> Self {
        Self::new().with(map)
    }

    /// The same, with each key of `other` as it is there.
    pub(crate) fn with(mut self, other: &Map) -> Self {
        self.get_mut().copy_from(other);
        self
    }

    pub(crate) fn new() -> Self {
        // SAFETY: this has no precondition.
        Self(unsafe { (api().createMap)() })
    }

    /// # Safety
    /// The caller owns `map`.
    pub(super) unsafe fn from_raw(map: *mut sys::VSMap) -> Self {
        Self(map)
    }

    pub(crate) fn get(&self) -> &Map {
        // SAFETY: the map lives as long as its owner.
        unsafe { Map::from_ptr(self.0) }
    }

    pub(crate) fn get_mut(&mut self) -> &mut Map {
        // SAFETY: the map lives as long as its owner, which is borrowed uniquely.
        unsafe { Map::from_mut_ptr(self.0) }
    }
}

impl Drop for OwnedMap {
    fn drop(&mut self) {
        // SAFETY: this handle owns the map.
        unsafe { (api().freeMap)(self.0) }
    }
}
