//! Reads bytes as a value of some type, within limits that no real call reaches.

use crate::types::MAX_DEPTH;
use crate::value::{Fields, Value, little_endian};
use crate::{Case, Catalog, Field, Length, Pointee, Type, TypeId};
use alloc::{string::String, vec, vec::Vec};

/// The most steps spent on one call. A step is a value, a copied byte or an entry searched.
const MAX_STEPS: usize = 1 << 20;

pub struct Reader<'a> {
    catalog: &'a Catalog,
    steps_left: usize,
}

/// Bytes, and what is known about them from outside.
#[derive(Clone, Copy)]
pub struct Source<'p> {
    pub bytes: &'p [u8],
    pub cut: bool,
    /// Where they were read from.
    pub address: u64,
    /// The value that picks the case, if they are a choice.
    pub selector: Option<i64>,
}

impl<'p> Source<'p> {
    pub fn plain(bytes: &'p [u8]) -> Self {
        Source { bytes, cut: false, address: 0, selector: None }
    }

    fn first(self, size: u32) -> Self {
        let bytes = self.bytes.get(..size as usize).unwrap_or(self.bytes);
        Source { bytes, ..self }
    }
}

impl<'a> Reader<'a> {
    pub fn new(catalog: &'a Catalog) -> Self {
        Reader { catalog, steps_left: MAX_STEPS }
    }

    fn spend(&mut self, steps: usize) -> Option<()> {
        let left = self.steps_left.checked_sub(steps);
        self.steps_left = left.unwrap_or(0);
        left.map(drop)
    }

    pub fn pointee(&mut self, pointee: Pointee, source: Source) -> Value<'a> {
        // A query's answer is counted in bytes but is one value.
        let is_answer =
            matches!(self.catalog.types.get(&pointee.element), Some(Type::Choice { size: 1, .. }));
        if is_answer || pointee.length == Length::One {
            self.value(pointee.element, source, 0)
        } else {
            self.list(pointee.element, source, 0).unwrap_or(Value::Absent)
        }
    }

    /// The name of what selects `ty`'s case, which the caller will seek among so many `siblings`.
    pub fn selector_of(&mut self, ty: TypeId, siblings: usize) -> Option<&'a str> {
        let Type::Choice { selector, .. } = self.catalog.types.get(&ty)? else {
            return None;
        };
        self.spend(siblings)?;
        Some(selector)
    }

    pub fn integer(&self, ty: TypeId, bytes: &[u8]) -> Option<i64> {
        match *self.catalog.types.get(&ty)? {
            Type::Int { size, signed } | Type::Enum { size, signed, .. } => {
                integer(bytes, size, signed)
            }
            _ => None,
        }
    }

    pub fn value(&mut self, ty: TypeId, source: Source, depth: usize) -> Value<'a> {
        self.try_value(ty, source, depth).unwrap_or(Value::Absent)
    }

    fn try_value(&mut self, ty: TypeId, source: Source, depth: usize) -> Option<Value<'a>> {
        self.spend(1).filter(|()| depth < MAX_DEPTH)?;
        let unsigned = |size| integer(source.bytes, size, false).map(|value| value as u64);
        Some(match self.catalog.types.get(&ty)? {
            Type::Void | Type::Withheld => Value::Absent,
            Type::Char | Type::Byte => Value::Unsigned(unsigned(1)?),
            &Type::Int { size, signed: false } => Value::Unsigned(unsigned(size)?),
            &Type::Int { size, signed: true } => Value::Signed(integer(source.bytes, size, true)?),
            Type::Float { size: 4 } => Value::F32(f32::from_bits(unsigned(4)? as u32)),
            &Type::Float { size } => Value::F64(f64::from_bits(unsigned(size)?)),
            Type::Enum { size, signed, values, .. } => {
                self.spend(values.len())?;
                let value = integer(source.bytes, *size, *signed)?;
                let name = values.iter().find(|named| named.1 == value);
                Value::Enum { value, name: name.map(|named| named.0.as_str()) }
            }
            Type::Flags { size, bits, .. } => {
                self.spend(bits.len())?;
                Value::Flags { value: unsigned(*size)?, bits }
            }
            Type::Handle { name } => Value::Handle { value: unsigned(8)?, kind: name },
            &Type::Address { space, element_size } => {
                Value::Address { value: unsigned(8)?, space, element_size }
            }
            Type::Array { element, count: None } => self.list(*element, source, depth)?,
            Type::Array { element, .. } => {
                self.list(*element, source.first(self.catalog.size_of(ty)?), depth)?
            }
            Type::Struct { size, fields, .. } => {
                self.structure(fields, source.first(*size), depth)?
            }
            Type::Choice { cases, .. } => self.choice(cases, source, depth)?,
        })
    }

    fn list(&mut self, element: TypeId, source: Source, depth: usize) -> Option<Value<'a>> {
        let Source { bytes, mut cut, .. } = source;
        match self.catalog.types.get(&element)? {
            Type::Byte => self.bytes(source),
            Type::Char => {
                self.spend(bytes.len())?;
                let text = bytes.split(|&byte| byte == 0).next()?;
                Some(Value::Text {
                    text: String::from_utf8_lossy(text).into(),
                    cut: cut && text.len() == bytes.len(),
                })
            }
            _ => {
                let size = self.catalog.size_of(element).filter(|&size| size > 0)?;
                let mut items = Vec::new();
                for bytes in bytes.chunks_exact(size as usize) {
                    if self.steps_left == 0 {
                        cut = true;
                        break;
                    }
                    items.push(self.value(element, Source::plain(bytes), depth + 1));
                }
                Some(Value::List { items, cut })
            }
        }
    }

    fn bytes(&mut self, Source { bytes, cut, .. }: Source) -> Option<Value<'a>> {
        self.spend(bytes.len())?;
        Some(Value::Bytes { bytes: bytes.into(), cut })
    }

    fn structure(
        &mut self,
        fields: &'a [Field],
        source: Source,
        depth: usize,
    ) -> Option<Value<'a>> {
        self.spend(fields.len())?;
        let (address, catalog) = (source.address.to_le_bytes(), self.catalog);
        let bytes_of = |field: &Field| match field.offset {
            Field::OWN_ADDRESS => Some(&address[..]),
            offset => {
                source.bytes.get(offset as usize..)?.get(..catalog.size_of(field.ty)? as usize)
            }
        };
        let mut values = Vec::with_capacity(fields.len());
        for field in fields {
            let selector = self.selector_of(field.ty, fields.len()).and_then(|name| {
                let selector = fields.iter().find(|field| field.name == name)?;
                self.integer(selector.ty, bytes_of(selector)?)
            });
            let value = bytes_of(field).map_or(Value::Absent, |bytes| {
                self.value(field.ty, Source { selector, ..Source::plain(bytes) }, depth + 1)
            });
            match (field.name.as_str(), value) {
                ("", Value::Struct(members)) => values.extend(members.0),
                // An anonymous union with no member in use.
                ("", _) => {}
                named => values.push(named),
            }
        }
        Some(Value::Struct(Fields(values)))
    }

    fn choice(&mut self, cases: &'a [Case], source: Source, depth: usize) -> Option<Value<'a>> {
        self.spend(cases.len())?;
        let case = cases.iter().find(|case| Some(case.value) == source.selector);
        let value = case.and_then(|case| {
            let value = self.try_value(case.ty, source, depth + 1)?;
            Some(match case.name.as_str() {
                "" => value,
                member => Value::Struct(Fields(vec![(member, value)])),
            })
        });
        // An unknown case, or an answer shorter than its type.
        value.or_else(|| self.bytes(source))
    }
}

fn integer(bytes: &[u8], size: u8, signed: bool) -> Option<i64> {
    let bytes = bytes.get(..size.into()).filter(|_| matches!(size, 1..=8))?;
    let (value, spare) = (little_endian(bytes) as i64, 64 - 8 * u32::from(size));
    Some(if signed { value << spare >> spare } else { value })
}
