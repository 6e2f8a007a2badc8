//! The tags of a TIFF page that stay true when its pixels change.

use std::io::{Read, Seek, Write};

use tiff::decoder::{Decoder, IfdDecoder};
use tiff::encoder::{DirectoryEncoder, TiffEncoder, TiffKind};
use tiff::tags::{ByteOrder, Tag, Type, ValueBuffer};
use tiff::{Directory, TiffResult};

use super::unsupported;
use crate::picture::{MAX_METADATA, Metadata, Native, listed};

/// The tags that point to a directory of further tags.
const NESTED: [Tag; 2] = [Tag::ExifDirectory, Tag::GpsDirectory];

/// Tags with their values, in the machine's byte order.
type Values = Vec<(Tag, Type, Vec<u8>)>;

#[derive(Clone, Default)]
pub(crate) struct Tags {
    page: Values,
    nested: Vec<(Tag, Values)>,
    /// Whether the file is a BigTIFF.
    pub(super) is_big: bool,
}

/// Whether a tag describes the samples or where they are stored, so that it is replaced or has no
/// use. The last is Exif's pointer to the name of the camera's file conventions.
fn is_superseded(tag: Tag) -> bool {
    matches!(
        tag.to_u16(),
        256..=259 | 262..=266 | 273 | 277..=281 | 284 | 288..=293 | 317 | 320 | 322..=325
            | 338..=341 | 347 | 512..=521 | 529..=532 | 40965
    )
}

/// Whether another format has a tag's meaning or loses little without it: the kind of page and its
/// number, the orientation, the resolution, the software, the date and the profile.
fn needs_no_warning(tag: Tag) -> bool {
    matches!(tag.to_u16(), 254 | 255 | 274 | 282 | 283 | 296 | 297 | 305 | 306 | 34675)
}

fn name(tag: Tag) -> String {
    match tag {
        Tag::Unknown(number) => number.to_string(),
        _ => format!("{tag:?}"),
    }
}

/// Reads the metadata of the decoder's current page.
pub(super) fn read<R: Read + Seek>(decoder: &mut Decoder<R>, is_big: bool) -> TiffResult<Metadata> {
    let mut copier = Copier { room: MAX_METADATA, lost: Vec::new() };
    let mut tags = Tags { page: copier.copy(decoder.image_ifd())?, nested: Vec::new(), is_big };
    for tag in NESTED {
        if let Some(pointer) = decoder.find_tag(tag)? {
            let directory = decoder.read_directory(pointer.into_ifd_pointer()?)?;
            tags.nested.push((tag, copier.copy(decoder.read_directory_tags(&directory))?));
        }
    }
    let orientation = decoder.find_tag_unsigned(Tag::Orientation).ok().flatten();
    let all = tags.page.iter().map(|it| it.0).chain(tags.nested.iter().map(|it| it.0));
    let native_only = listed("TIFF tag", all.filter(|&tag| !needs_no_warning(tag)).map(name));
    Ok(Metadata {
        profile: tags.page.iter().find(|it| it.0 == Tag::IccProfile).map(|it| it.2.clone()),
        orientation: orientation.filter(|number| (2..=8).contains(number)),
        native_only: Vec::from_iter(native_only),
        lost: Vec::from_iter(listed("TIFF tag", copier.lost.into_iter().map(name))),
        native: Native::Tiff(tags),
        ..Metadata::default()
    })
}

struct Copier {
    /// How many more bytes the values may take. Many tags can point to the same ones.
    room: usize,
    /// The tags that point to what is not copied, such as smaller versions of the page.
    lost: Vec<Tag>,
}

impl Copier {
    fn copy(&mut self, mut decoder: IfdDecoder) -> TiffResult<Values> {
        let entries =
            decoder.directory().iter().map(|(tag, it)| (tag, it.field_type(), it.count()));
        let entries = entries.filter(|it| !is_superseded(it.0) && !NESTED.contains(&it.0));
        let too_large = || unsupported(format!("its tags have over {MAX_METADATA} bytes"));
        let mut values = Vec::new();
        for (tag, kind, count) in entries.collect::<Vec<_>>() {
            if tag == Tag::SubIfd || matches!(kind, Type::IFD | Type::IFD8) {
                self.lost.push(tag);
                continue;
            }
            if count > self.room as u64 {
                return Err(too_large());
            }
            let mut value = ValueBuffer::empty(kind);
            decoder.find_tag_buf(tag, &mut value)?;
            value.set_byte_order(ByteOrder::native());
            self.room = self.room.checked_sub(value.as_bytes().len()).ok_or_else(too_large)?;
            values.push((tag, kind, value.as_bytes().into()));
        }
        Ok(values)
    }
}

impl Tags {
    /// The tags of a TIFF from `metadata`, or those that say the same as another format's.
    pub(super) fn of(metadata: &Metadata) -> Self {
        if let Native::Tiff(tags) = &metadata.native {
            return tags.clone();
        }
        let profile = metadata.profile.clone().map(|it| (Tag::IccProfile, Type::UNDEFINED, it));
        let number = metadata.orientation.map(|it| u16::from(it).to_ne_bytes().into());
        let orientation = number.map(|it| (Tag::Orientation, Type::SHORT, it));
        Self { page: profile.into_iter().chain(orientation).collect(), ..Self::default() }
    }

    /// Starts a page that has these tags.
    pub(super) fn start_page<'a, W: Write + Seek, K: TiffKind>(
        &self,
        encoder: &'a mut TiffEncoder<W, K>,
    ) -> TiffResult<DirectoryEncoder<'a, W, K>> {
        let mut pointers = Vec::new();
        for (tag, values) in &self.nested {
            let mut directory = encoder.extra_directory()?;
            write(&mut directory, values)?;
            pointers.push((*tag, directory.finish_with_offsets()?.offset));
        }
        let mut page = encoder.image_directory()?;
        write(&mut page, &self.page)?;
        pointers.into_iter().try_for_each(|(tag, offset)| page.write_tag(tag, offset))?;
        Ok(page)
    }
}

fn write<W: Write + Seek, K: TiffKind>(
    directory: &mut DirectoryEncoder<W, K>,
    values: &Values,
) -> TiffResult<()> {
    for (tag, kind, bytes) in values {
        let entry = directory.write_entry_bytes(*kind, bytes)?;
        directory.extend_from(&Directory::from_iter([(*tag, entry)]));
        super::write::align(directory)?;
    }
    Ok(())
}
