//! The socket on which traced processes announce themselves, their rings and their facts.

use gputrace_ring::{Envelope, MAX_MESSAGE_BYTES};
use rustix::io::{Errno, IoSliceMut};
use rustix::net::{
    self, AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SocketAddrUnix,
    SocketFlags, SocketType,
};
use rustix::process::Pid;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::{collections::VecDeque, io, mem::MaybeUninit};

/// Connections that say nothing are dropped, oldest first, beyond this many.
const MAX_SILENT: usize = 256;
const FLAGS: SocketFlags = SocketFlags::CLOEXEC.union(SocketFlags::NONBLOCK);

pub struct Letter {
    pub pid: Pid,
    pub envelope: Envelope,
    pub memory: Option<OwnedFd>,
}

pub struct Inbox {
    listener: OwnedFd,
    token: [u8; 16],
    silent: VecDeque<OwnedFd>,
    buffer: Vec<u8>,
}

impl Inbox {
    pub fn bind(name: &str, token: [u8; 16]) -> io::Result<Inbox> {
        let listener = net::socket_with(AddressFamily::UNIX, SocketType::SEQPACKET, FLAGS, None)?;
        net::bind(&listener, &SocketAddrUnix::new_abstract_name(name.as_bytes())?)?;
        net::listen(&listener, i32::MAX)?;
        Ok(Inbox { listener, token, silent: VecDeque::new(), buffer: vec![0; MAX_MESSAGE_BYTES] })
    }

    pub fn descriptors(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        [&self.listener].into_iter().chain(&self.silent).map(AsFd::as_fd)
    }

    /// The next letter. A sender's letters come in order, because after each new connection the
    /// older ones are asked first.
    pub fn next(&mut self) -> Option<Letter> {
        loop {
            let accepted = net::accept_with(&self.listener, FLAGS)
                .map(|connection| self.silent.push_back(connection));
            let mut index = 0;
            while let Some(connection) = self.silent.get(index) {
                match receive(connection, &mut self.buffer) {
                    Err(Errno::AGAIN) if self.silent.len() - index <= MAX_SILENT => index += 1,
                    outcome => {
                        self.silent.remove(index);
                        if let Ok(Some(letter)) = outcome
                            && letter.envelope.token == self.token
                        {
                            return Some(letter);
                        }
                    }
                }
            }
            accepted.ok()?;
        }
    }
}

fn receive(connection: &OwnedFd, buffer: &mut [u8]) -> Result<Option<Letter>, Errno> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut ancillary = RecvAncillaryBuffer::new(&mut space);
    let received = net::recvmsg(
        connection,
        &mut [IoSliceMut::new(buffer)],
        &mut ancillary,
        RecvFlags::CMSG_CLOEXEC,
    )?;
    let memory = ancillary.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    });
    let pid = Pid::from_raw(
        nix::sys::socket::getsockopt(connection, nix::sys::socket::sockopt::PeerCredentials)
            .map_or(0, |peer| peer.pid()),
    );
    let envelope = postcard::from_bytes(&buffer[..received.bytes.min(buffer.len())]).ok();
    Ok(pid.zip(envelope).map(|(pid, envelope)| Letter { pid, envelope, memory }))
}
