//! Values as strace would show them. A trace may come from anyone, so every name and string is
//! escaped before it can reach a terminal.

use super::{Fields, Value, little_endian};
use alloc::string::String;
use core::fmt::{Display, Formatter, Result};

/// Follows what was recorded of a longer string or list.
pub(super) const CUT: &str = "...";

impl Display for Value<'_> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Value::Absent => f.write_str("?"),
            Value::Null | Value::Handle { value: 0, .. } | Value::Address { value: 0, .. } => {
                f.write_str("NULL")
            }
            Value::Unwritten(value)
            | Value::Unread(value)
            | Value::Handle { value, .. }
            | Value::Address { value, .. } => write!(f, "{value:#x}"),
            Value::Signed(value) | Value::Enum { value, name: None } => write!(f, "{value}"),
            Value::Unsigned(value) => write!(f, "{value}"),
            Value::F32(value) => write!(f, "{value:?}"),
            Value::F64(value) => write!(f, "{value:?}"),
            Value::Enum { name: Some(name), .. } => write_name(f, name),
            Value::Flags { value, bits } => write_flags(f, *value, bits),
            Value::Text { text, cut } => write!(f, "{text:?}{}", if *cut { CUT } else { "" }),
            Value::Bytes { bytes, cut: false } if matches!(bytes.len(), 1 | 2 | 4) => {
                write!(f, "{}", little_endian(bytes))
            }
            // Eight bytes are most often a handle, and should look like one.
            Value::Bytes { bytes, cut: false } if bytes.len() == 8 => {
                write!(f, "{:#x}", little_endian(bytes))
            }
            Value::Bytes { bytes, cut: false } if bytes.is_empty() => f.write_str("\"\""),
            Value::Bytes { bytes, cut } => {
                bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"))?;
                f.write_str(if *cut { CUT } else { "" })
            }
            Value::List { items, cut } => {
                let shown = items.iter().map(|item| item as &dyn Display);
                f.write_str("[")?;
                for (index, item) in shown.chain(cut.then_some(&CUT as &dyn Display)).enumerate() {
                    write!(f, "{}{item}", if index > 0 { ", " } else { "" })?;
                }
                f.write_str("]")
            }
            Value::Struct(fields) => write!(f, "{{{fields}}}"),
        }
    }
}

fn write_name(f: &mut Formatter, name: &str) -> Result {
    // Escaping goes a character at a time, and would be half of all the work.
    match name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        true => f.write_str(name),
        false => write!(f, "{}", name.escape_debug()),
    }
}

impl Display for Fields<'_> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        for (index, (name, value)) in self.iter().enumerate() {
            f.write_str(if index > 0 { ", " } else { "" })?;
            write_name(f, name)?;
            f.write_str("=")?;
            value.fmt(f)?;
        }
        Ok(())
    }
}

fn write_flags(f: &mut Formatter, value: u64, bits: &[(String, u64)]) -> Result {
    // One name may stand for no bits or for several, as CL_DEVICE_TYPE_ALL does.
    if let Some((name, _)) = bits.iter().find(|(_, mask)| *mask == value) {
        return write_name(f, name);
    }
    let (mut rest, mut separator) = (value, "");
    for (name, mask) in bits {
        if *mask != 0 && rest & mask == *mask {
            f.write_str(separator)?;
            write_name(f, name)?;
            (rest, separator) = (rest & !mask, "|");
        }
    }
    match (value, rest) {
        (0, _) => f.write_str("0"),
        (_, 0) => Ok(()),
        _ => write!(f, "{separator}{rest:#x}"),
    }
}
