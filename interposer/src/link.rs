//! The way to the recorder. No descriptor stays open: programs close and reuse them at will.

use crate::sys;
use core::{ffi::c_void, mem::MaybeUninit, ptr};
use gputrace_ring::{Envelope, Message, Session, monotonic_ns};
use rustix::fd::{AsFd, OwnedFd};
use rustix::fs::{self, MemfdFlags, SealFlags};
use rustix::io::{Errno, IoSlice};
use rustix::mm::{self, MapFlags};
use rustix::net::{
    self, AddressFamily, SendAncillaryBuffer, SendAncillaryMessage, SendFlags, SocketAddrUnix,
    SocketFlags, SocketType,
};
use rustix::process::{self, Resource};

/// How long a recorder that lives but does nothing (stopped, or on a dead disk) may hold us up.
pub const PATIENCE_NS: u64 = 5_000_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Failure {
    RecorderGone,
    /// Its backlog is full, or we are out of descriptors or memory.
    NotNow,
}

fn connect(session: &Session, patience_ns: u64) -> Result<OwnedFd, Failure> {
    let flags = SocketFlags::CLOEXEC | SocketFlags::NONBLOCK;
    let socket = net::socket_with(AddressFamily::UNIX, SocketType::SEQPACKET, flags, None)
        .map_err(|_| Failure::NotNow)?;
    let address = SocketAddrUnix::new_abstract_name(session.socket.as_bytes())
        .map_err(|_| Failure::RecorderGone)?;
    let began = monotonic_ns();
    loop {
        match net::connect(&socket, &address) {
            Ok(()) => break,
            Err(Errno::CONNREFUSED) => return Err(Failure::RecorderGone),
            Err(Errno::AGAIN) if monotonic_ns() - began < patience_ns => sys::sleep_us(200),
            Err(_) => return Err(Failure::NotNow),
        }
    }
    // Another user may have taken over the address of a recorder that died.
    match peer_uid(&socket) {
        Some(uid) if uid == session.uid || uid == process::geteuid().as_raw() => Ok(socket),
        _ => Err(Failure::RecorderGone),
    }
}

/// Not through `rustix`, which assumes a process id: a peer in an outer namespace has none.
fn peer_uid(socket: &OwnedFd) -> Option<u32> {
    use rustix::fd::AsRawFd;
    let mut peer = libc::ucred { pid: 0, uid: 0, gid: 0 };
    let mut size = size_of_val(&peer) as libc::socklen_t;
    let arguments = [
        socket.as_raw_fd() as usize,
        libc::SOL_SOCKET as usize,
        libc::SO_PEERCRED as usize,
        &raw mut peer as usize,
        &raw mut size as usize,
    ];
    // SAFETY: the kernel fills `peer`, whose size it is given.
    (unsafe { sys::call(libc::SYS_getsockopt, arguments) } == 0).then_some(peer.uid)
}

pub fn is_recorder_gone(session: &Session) -> bool {
    connect(session, 0).err() == Some(Failure::RecorderGone)
}

pub fn send(
    session: &Session,
    image: u64,
    message: Message,
    memory: Option<&OwnedFd>,
) -> Result<(), Failure> {
    let bytes = postcard::to_allocvec(&Envelope { token: session.token, image, message })
        .map_err(|_| Failure::NotNow)?;
    let socket = connect(session, PATIENCE_NS)?;
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut ancillary = SendAncillaryBuffer::new(&mut space);
    let descriptor = memory.map(AsFd::as_fd);
    if descriptor.is_some() {
        ancillary.push(SendAncillaryMessage::ScmRights(descriptor.as_slice()));
    }
    net::sendmsg(&socket, &[IoSlice::new(&bytes)], &mut ancillary, SendFlags::NOSIGNAL)
        .map(drop)
        .map_err(|_| Failure::NotNow)
}

/// Maps `bytes` of new memory, lets `prepare` fill it, and hands it to the recorder. The memory
/// has no name for another user to open, and does not count against the size of `/dev/shm`.
pub fn share(
    session: &Session,
    image: u64,
    message: Message,
    bytes: usize,
    prepare: impl FnOnce(*mut c_void),
) -> Result<*mut c_void, Failure> {
    // Growing a file past this limit would raise SIGXFSZ in the program.
    if process::getrlimit(Resource::Fsize).current.is_some_and(|limit| limit < bytes as u64) {
        return Err(Failure::NotNow);
    }
    let create = || {
        let memory =
            fs::memfd_create(c"gputrace", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?;
        fs::ftruncate(&memory, bytes as u64)?;
        fs::fcntl_add_seals(&memory, SealFlags::SHRINK | SealFlags::GROW | SealFlags::SEAL)?;
        // SAFETY: the kernel picks an unused address.
        let base = unsafe {
            mm::mmap(ptr::null_mut(), bytes, sys::READ_WRITE, MapFlags::SHARED, &memory, 0)?
        };
        Ok((memory, base))
    };
    let (memory, base) = create().map_err(|_: Errno| Failure::NotNow)?;
    prepare(base);
    send(session, image, message, Some(&memory)).map(|()| base).inspect_err(|_| {
        // SAFETY: nothing refers to the mapping yet.
        let _ = unsafe { mm::munmap(base, bytes) };
    })
}
