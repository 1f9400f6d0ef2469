//! Files and folders that only their owner can use, whatever the umask, and errors that name them.

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use crate::model::{Code, Failure};

/// Makes a folder and any missing above it, durably. One that exists is left as it is.
pub(super) fn make_folder(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    let Some(parent) = path.parent() else { return Ok(()) };
    make_folder(parent)?;
    match new_folder(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists && path.is_dir() => {}
        made => made?,
    }
    sync_folder(parent)
}

pub(super) fn new_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).create(path)?;
    fs::set_permissions(path, Permissions::from_mode(0o700))
}

pub(super) fn sync_folder(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

/// Whether `path` still leads to this open file.
pub(super) fn is_at_path(file: &File, path: &Path) -> io::Result<bool> {
    let open = file.metadata()?;
    match fs::metadata(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(false),
        named => named.map(|named| (named.dev(), named.ino()) == (open.dev(), open.ino())),
    }
}

/// Opens a file for reading and writing, and creates it if need be.
pub(super) fn open_private(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    let file = options.read(true).write(true).create(true).mode(0o600).open(path)?;
    file.set_permissions(Permissions::from_mode(0o600))?;
    Ok(file)
}

/// Like `fs::write`, with mode 0600, or 0700 for a script that starts with `#!`.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let write = || {
        let mut file = open_private(path, File::options().truncate(true))?;
        if bytes.starts_with(b"#!") {
            file.set_permissions(Permissions::from_mode(0o700))?;
        }
        file.write_all(bytes)
    };
    write().map_err(cannot("write", path))
}

/// Puts a new file in the place of `path`, so that a reader sees the old one or the new one whole.
pub(super) fn replace<T>(path: &Path, fill: impl FnOnce(File) -> io::Result<T>) -> io::Result<T> {
    let draft = path.with_extension("new");
    open_private(&draft, File::options().truncate(true))
        .and_then(fill)
        .and_then(|filled| fs::rename(&draft, path).map(|()| filled))
        .inspect_err(|_| drop(fs::remove_file(&draft)))
}

/// For `map_err`: "cannot VERB PATH: cause".
pub fn cannot<'a>(verb: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Failure + 'a {
    move |error| Failure::new(Code::StorageFailed, format!("cannot {verb} {}: {error}", path.display()))
}
