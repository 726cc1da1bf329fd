//! Turns a call's [`crate::payload`] back into named values.
//!
//! Both the catalog and the payload come from a file that may be damaged. What cannot be decoded
//! is [`Value::Absent`].

mod values;

use crate::payload::Blob;
use crate::value::{Fields, Value, little_endian};
use crate::{Catalog, Direction, Function, Param, Status};
use alloc::vec::Vec;
use values::{Reader, Source};

#[derive(Clone, Debug, PartialEq)]
pub struct Decoded<'a> {
    pub args: Fields<'a>,
    /// The status where that is what the function returns.
    pub result: Value<'a>,
}

impl<'a> Decoded<'a> {
    pub fn arg(&self, name: &str) -> Option<&Value<'a>> {
        self.args.get(name)
    }
}

pub fn decode<'a>(
    catalog: &'a Catalog,
    function: &'a Function,
    payload: &[u64],
    returned: bool,
) -> Decoded<'a> {
    let bytes: Vec<u8> = payload.iter().flat_map(|word| word.to_le_bytes()).collect();
    let mut cursor = Cursor(Some(&bytes));
    let passed: Vec<_> =
        (function.params.iter()).map(|param| cursor.take(catalog.size_of(param.ty))).collect();
    if !returned {
        cursor = Cursor(None);
    }
    let status = cursor.take(Some(4));
    let result = match function.status {
        Status::Returned | Status::ReturnedSigned => status,
        Status::None | Status::Written(_) => cursor.take(catalog.size_of(function.result.ty)),
    };

    let mut call = Call {
        reader: Reader::new(catalog),
        blobs: cursor,
        outputs_written: status
            .is_none_or(|code| function.writes_outputs(little_endian(code) as i32)),
        params: &function.params,
        passed: &passed,
    };
    let args = function.params.iter().zip(&passed).enumerate().map(|(index, (param, &bytes))| {
        let is_status = matches!(function.status, Status::Written(at) if usize::from(at) == index);
        (param.name.as_str(), call.value(param, if is_status { status } else { bytes }))
    });
    Decoded { args: Fields(args.collect()), result: call.value(&function.result, result) }
}

/// The rest of a payload; `None` once a size was unknown or the payload ended early.
struct Cursor<'p>(Option<&'p [u8]>);

impl<'p> Cursor<'p> {
    /// The next `size` bytes. Moves on to the next whole word.
    fn take(&mut self, size: Option<u32>) -> Option<&'p [u8]> {
        let (rest, size) = (self.0.take()?, size? as usize);
        let (taken, rest) = rest.split_at_checked(size.checked_next_multiple_of(8)?)?;
        self.0 = Some(rest);
        taken.get(..size)
    }

    /// The bytes behind the next pointer, if they were read, and whether they were cut.
    fn blob(&mut self) -> Option<(&'p [u8], bool)> {
        let blob = Blob(little_endian(self.take(Some(8))?));
        Some((self.take(Some(blob.bytes()? as u32))?, blob.is_cut()))
    }
}

struct Call<'a, 'p> {
    reader: Reader<'a>,
    blobs: Cursor<'p>,
    outputs_written: bool,
    params: &'a [Param],
    passed: &'p [Option<&'p [u8]>],
}

impl<'a> Call<'a, '_> {
    /// To be called in the payload's order, because a pointee takes the next blob.
    fn value(&mut self, param: &Param, passed: Option<&[u8]>) -> Value<'a> {
        let Some(bytes) = passed else {
            return Value::Absent;
        };
        let Some(pointee) = param.pointee else {
            return self.reader.value(param.ty, Source::plain(bytes), 0);
        };
        match (little_endian(bytes), self.blobs.blob()) {
            (0, _) => Value::Null,
            (address, Some((bytes, cut))) => {
                let selector = self.reader.selector_of(pointee.element, self.params.len());
                let selector = selector.and_then(|name| {
                    let index = self.params.iter().position(|param| param.name == name)?;
                    self.reader.integer(self.params[index].ty, self.passed[index]?)
                });
                self.reader.pointee(pointee, Source { bytes, cut, address, selector })
            }
            (address, None) if pointee.direction == Direction::Out && !self.outputs_written => {
                Value::Unwritten(address)
            }
            (address, None) => Value::Unread(address),
        }
    }
}
