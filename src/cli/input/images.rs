//! The pictures that go with a prompt. Their type is told by their content, not by their name.

use std::path::PathBuf;

use base64::Engine;

use crate::cli::slow_file;
use crate::client::Deadline;
use crate::config::user_file;
use crate::model::limits::{self, IMAGE_BYTES};
use crate::model::{Code, Failure, Image, check_image_count};

pub fn read(paths: &[PathBuf], deadline: Option<Deadline>) -> Result<Vec<Image>, Failure> {
    check_image_count(paths.len())?;
    let too_large = || {
        Failure::new(Code::TooLarge, format!("the images are past the limit of {} a turn", limits::size(IMAGE_BYTES)))
            .with_hint("Send fewer at a time, or shrink them: magick IMAGE -resize 2000x2000 SMALLER.jpg")
    };
    let mut bytes_left = IMAGE_BYTES;
    let read = |path: &PathBuf| {
        let bytes = slow_file::read(path, deadline, move |path| user_file::read_bytes(path, "the image", bytes_left))
            .map_err(|failure| if failure.code == Code::TooLarge { too_large() } else { failure })?;
        bytes_left -= bytes.len();
        let media_type = media_type(&bytes).map_err(|cause| {
            Failure::new(Code::InvalidInput, format!("the image {} {cause}", path.display()))
                .with_hint(format!("See what it is: file {}", shell_words::quote(&path.to_string_lossy())))
        })?;
        Ok(Image { media_type: media_type.to_owned(), data: base64::engine::general_purpose::STANDARD.encode(bytes) })
    };
    paths.iter().map(read).collect()
}

/// An agent keeps a picture in its conversation, so one that its model refuses would spoil every later turn too.
fn media_type(bytes: &[u8]) -> Result<&'static str, &'static str> {
    let has = |end: &[u8]| bytes.windows(end.len()).rev().any(|window| window == end);
    let (media_type, whole) = match bytes {
        [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1a, b'\n', ..] => ("image/png", has(b"IEND")),
        [0xff, 0xd8, 0xff, ..] => ("image/jpeg", has(&[0xff, 0xd9])),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => ("image/gif", has(b"\0;")),
        &[b'R', b'I', b'F', b'F', a, b, c, d, b'W', b'E', b'B', b'P', ..] => {
            ("image/webp", u64::from(u32::from_le_bytes([a, b, c, d])) + 8 <= bytes.len() as u64)
        }
        _ => return Err("is not a PNG, JPEG, GIF or WebP picture"),
    };
    if whole { Ok(media_type) } else { Err("is cut short") }
}
