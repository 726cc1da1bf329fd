//! Values as `gputrace dump --format jsonl` writes them. Scripts rely on these shapes.

use super::{Fields, Value, little_endian, text::CUT};
use serde::ser::{Serialize, SerializeSeq, Serializer};

impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, s: S) -> Result<S::Ok, S::Error> {
        match self {
            Value::Absent | Value::Null | Value::Unwritten(_) => s.serialize_none(),
            Value::Unread(value) | Value::Handle { value, .. } | Value::Address { value, .. } => {
                s.collect_str(&format_args!("{value:#x}"))
            }
            Value::Signed(value) | Value::Enum { value, name: None } => s.serialize_i64(*value),
            Value::Unsigned(value) => s.serialize_u64(*value),
            Value::F32(value) if value.is_finite() => s.serialize_f32(*value),
            Value::F64(value) if value.is_finite() => s.serialize_f64(*value),
            Value::Enum { name: Some(name), .. } => s.serialize_str(name),
            Value::Flags { value: 0, bits } if bits.iter().all(|(_, mask)| *mask != 0) => {
                s.serialize_u64(0)
            }
            Value::Bytes { bytes, cut: false } if matches!(bytes.len(), 1 | 2 | 4) => {
                s.serialize_u64(little_endian(bytes))
            }
            Value::Bytes { bytes, cut: false } if bytes.is_empty() => s.serialize_str(""),
            Value::F32(_) | Value::F64(_) | Value::Flags { .. } | Value::Bytes { .. } => {
                s.collect_str(self)
            }
            Value::Text { text, cut: false } => s.serialize_str(text),
            Value::Text { text, cut: true } => s.collect_str(&format_args!("{text}{CUT}")),
            Value::List { items, cut } => {
                let mut list = s.serialize_seq(Some(items.len() + usize::from(*cut)))?;
                items.iter().try_for_each(|item| list.serialize_element(item))?;
                if *cut {
                    list.serialize_element(CUT)?;
                }
                list.end()
            }
            Value::Struct(fields) => fields.serialize(s),
        }
    }
}

impl Serialize for Fields<'_> {
    fn serialize<S: Serializer>(&self, s: S) -> Result<S::Ok, S::Error> {
        s.collect_map(self.iter().map(|(name, value)| (name, value)))
    }
}
