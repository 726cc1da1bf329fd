//! NVTX's messages. Untraced, NVTX reads none of them, so even these pointers may be wild.

use crate::critical::Guarded;
use crate::hook;
use crate::memory::{self, PageCache};
use alloc::{collections::BTreeSet, ffi::CString};

/// The forms of a message; the first three are also `nvtxMessageType_t`.
pub const ASCII: u8 = 1;
pub const WIDE: u8 = 2;
const REGISTERED: u8 = 3;
pub const ATTRIBUTES: u8 = 4;

/// In `nvtxEventAttributes_t`.
const MESSAGE_TYPE_OFFSET: usize = 32;
const MESSAGE_OFFSET: usize = 40;
const MAX_BYTES: usize = 512;

static REGISTRY: Guarded<BTreeSet<CString>> = Guarded::new(BTreeSet::new());

/// `domain:message`, cut to a length that suits the stack.
#[derive(Clone)]
pub struct Label {
    bytes: [u8; MAX_BYTES],
    length: usize,
    message_start: usize,
}

impl Label {
    pub fn read<const FORM: u8>(domain: usize, message: usize) -> Label {
        let mut label = Label { bytes: [0; MAX_BYTES], length: 0, message_start: 0 };
        hook::with_lane(|lane| {
            if domain != 0 {
                label.append(ASCII, domain, &mut lane.pages);
                label.push(b":");
                label.message_start = label.length;
            }
            label.append(FORM, message, &mut lane.pages)
        });
        label
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.length]
    }

    pub fn message(&self) -> &[u8] {
        &self.bytes()[self.message_start..]
    }

    fn push(&mut self, bytes: &[u8]) {
        if let Some(room) = self.bytes.get_mut(self.length..self.length + bytes.len()) {
            room.copy_from_slice(bytes);
            self.length += bytes.len();
        }
    }

    fn append(&mut self, form: u8, address: usize, pages: &mut PageCache) -> Option<()> {
        let (form, address) = match form {
            ATTRIBUTES => (
                pages.integer(address.checked_add(MESSAGE_TYPE_OFFSET)?, 4, true)? as u8,
                pages.integer(address + MESSAGE_OFFSET, 8, true)? as usize,
            ),
            _ => (form, address),
        };
        let unit = match form {
            ASCII | REGISTERED => 1,
            WIDE => 4,
            _ => return None,
        };
        for index in 0..pages.count_until_zero(address, unit, MAX_BYTES, true)? {
            // SAFETY: counting checked it.
            let value = unsafe { memory::load(address + index * unit, unit) };
            match char::from_u32(value as u32).filter(|_| form == WIDE) {
                Some(wide) => self.push(wide.encode_utf8(&mut [0; 4]).as_bytes()),
                None => self.push(&[value as u8]),
            }
        }
        Some(())
    }
}

/// The handle of a domain or a registered string is the address of our copy of its text.
pub extern "C" fn register<const FORM: u8>(_domain: usize, text: usize) -> usize {
    let text = CString::new(Label::read::<FORM>(0, text).bytes()).unwrap_or_default();
    REGISTRY.with(|registry| {
        let address = registry.get(&text).unwrap_or(&text).as_ptr() as usize;
        registry.insert(text);
        address
    })
}
