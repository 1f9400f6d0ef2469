//! Unix sockets that never block, at paths of any length.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;

use rustix::net::{AddressFamily, SocketAddrUnix, SocketType};

use super::files::path_through;
use super::process::Pid;

/// The kernel lowers this to its own limit.
const BACKLOG: i32 = 4096;

/// Listens at `path`, for its owner only, in place of whatever socket was left there.
pub fn listen(path: &Path) -> io::Result<UnixListener> {
    let _ = fs::remove_file(path);
    let socket = new_socket()?;
    with_address(path, |address| rustix::net::bind(&socket, address))?;
    fs::set_permissions(path, Permissions::from_mode(0o600))?;
    rustix::net::listen(&socket, BACKLOG)?;
    Ok(socket.into())
}

/// Connects at once or fails: `NotFound` or `ConnectionRefused` if nobody listens, `WouldBlock` if
/// the listener has stopped accepting and its backlog is full. The stream does not block either.
pub fn connect(path: &Path) -> io::Result<UnixStream> {
    let socket = new_socket()?;
    with_address(path, |address| rustix::net::connect(&socket, address))?;
    Ok(socket.into())
}

/// Who is at the other end of a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Peer {
    /// Unknown if the peer is in a pid namespace that we cannot see.
    pub pid: Option<Pid>,
    /// It runs as our user, or as root.
    pub trusted: bool,
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub fn peer(stream: &UnixStream) -> io::Result<Peer> {
    // Not through rustix, whose type cannot hold the pid 0 of a peer in another namespace.
    let mut peer = libc::ucred { pid: 0, uid: 0, gid: 0 };
    let mut len = size_of_val(&peer) as libc::socklen_t;
    let (fd, out) = (stream.as_raw_fd(), (&raw mut peer).cast());
    // SAFETY: `out` points at `len` writable bytes of the type that this option fills in.
    if unsafe { libc::getsockopt(fd, libc::SOL_SOCKET, libc::SO_PEERCRED, out, &mut len) } != 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(Peer {
        pid: Pid::try_from(peer.pid).ok().filter(|&pid| pid != 0),
        trusted: peer.uid == 0 || peer.uid == rustix::process::geteuid().as_raw(),
    })
}

/// Here the socket's mode is the only guard.
#[cfg(not(target_os = "linux"))]
pub fn peer(_: &UnixStream) -> io::Result<Peer> {
    Ok(Peer { pid: None, trusted: true })
}

#[cfg(target_os = "linux")]
fn new_socket() -> io::Result<OwnedFd> {
    use rustix::net::SocketFlags;
    let flags = SocketFlags::CLOEXEC | SocketFlags::NONBLOCK;
    Ok(rustix::net::socket_with(AddressFamily::UNIX, SocketType::STREAM, flags, None)?)
}

#[cfg(not(target_os = "linux"))]
fn new_socket() -> io::Result<OwnedFd> {
    let socket = rustix::net::socket(AddressFamily::UNIX, SocketType::STREAM, None)?;
    rustix::io::fcntl_setfd(&socket, rustix::io::FdFlags::CLOEXEC)?;
    super::poll::set_nonblocking(&socket)?;
    Ok(socket)
}

/// An address holds about a hundred bytes, so a longer path goes through its open folder.
fn with_address(path: &Path, act: impl FnOnce(&SocketAddrUnix) -> rustix::io::Result<()>) -> io::Result<()> {
    const MAX_ADDRESS_BYTES: usize = 100;
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if path.as_os_str().len() > MAX_ADDRESS_BYTES => {
            let folder = File::open(folder)?;
            Ok(act(&SocketAddrUnix::new(path_through(&folder).join(name))?)?)
        }
        _ => Ok(act(&SocketAddrUnix::new(path)?)?),
    }
}
