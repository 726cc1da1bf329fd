//! One function's random arguments: the C that passes and checks them, and the payload expected.

use crate::c_types::CTypes;
use gputrace_apis::{Catalog, Direction, Function, Length, Param, Status, payload::Blob};

pub const FAILURE: i32 = -5;
/// As in `stand_in.h`.
const ARENA_ADDRESS: u64 = 0x1234_0000_0000;
/// The value of every length and capacity parameter.
const CAPACITY: usize = 3;
/// The length of every list that ends by itself, or whose length the function writes.
const USED: usize = 2;
/// The tracer distrusts the count of a call that failed.
const LIST_BYTES_ON_FAILURE: usize = 256;

/// Memory that the program maps at a known address. It holds every value used.
#[derive(Default)]
pub struct Arena {
    pub bytes: Vec<u8>,
}

impl Arena {
    fn add(&mut self, bytes: &[u8]) -> u64 {
        let start = self.bytes.len().next_multiple_of(16);
        self.bytes.resize(start, 0xaa);
        self.bytes.extend(bytes);
        ARENA_ADDRESS + start as u64
    }

    /// No byte is zero, so none ends a string.
    fn random(&self, size: usize) -> Vec<u8> {
        let mut random = fastrand::Rng::with_seed(self.bytes.len() as u64);
        (0..size).map(|_| random.u8(1..)).collect()
    }
}

fn number(value: u64, size: usize) -> Vec<u8> {
    value.to_le_bytes()[..size].to_vec()
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u64> {
    let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, byte| word << 8 | u64::from(*byte));
    bytes.chunks(8).map(word)
}

/// A parameter or the result.
struct Passed {
    bytes: Vec<u8>,
    /// What it points at, where that is recorded.
    pointee: Option<Vec<u8>>,
    /// The C with which the function writes its output.
    writes: String,
}

fn pass(
    function: &Function,
    index: usize,
    param: &Param,
    catalog: &Catalog,
    arena: &mut Arena,
) -> Passed {
    let all = || function.params.iter().chain([&function.result]);
    let lengths = || all().filter_map(|param| Some(param.pointee?.length));
    let is_capacity = lengths().any(|length| match length {
        Length::Param(at)
        | Length::Written { capacity: Some(at), .. }
        | Length::Terminated { capacity: Some(at) } => usize::from(at) == index,
        _ => false,
    });
    let is_count = lengths().any(
        |length| matches!(length, Length::Written { count, .. } if usize::from(count) == index),
    );
    let size = catalog.size_of(param.ty).unwrap() as usize;
    let plain = |bytes| Passed { bytes, pointee: None, writes: String::new() };
    if function.status == Status::Written(index as u8) {
        let address = arena.add(&[0xee; 4]);
        return Passed {
            writes: format!("*(int *){address:#x} = status;"),
            ..plain(number(address, 8))
        };
    }
    let Some((to, element)) =
        param.pointee.and_then(|to| Some((to, catalog.size_of(to.element)? as usize)))
    else {
        return plain(if is_capacity { number(CAPACITY as u64, size) } else { arena.random(size) });
    };
    let count = match to.length {
        Length::One => 1,
        Length::Fixed(count) => count as usize,
        Length::Param(_) => CAPACITY,
        Length::Written { .. } | Length::Terminated { .. } => USED,
    };
    let contents =
        if is_count { number(USED as u64, element) } else { arena.random(count * element) };
    let terminated = [&contents[..], &vec![0; element]].concat();
    let (mut address, mut writes) = (arena.add(&terminated), String::new());
    if to.direction == Direction::Out && index < function.params.len() {
        let (source, bytes) = (address, terminated.len());
        address = arena.add(&vec![0xee; bytes]);
        writes = format!("output({address:#x}, {source:#x}, {bytes});");
    }
    Passed { bytes: number(address, size), pointee: Some(contents), writes }
}

/// The layout of `gputrace_apis::payload`.
fn payload(function: &Function, params: &[Passed], result: &Passed, status: i32) -> Vec<u64> {
    let status = if function.status == Status::None { 0 } else { status };
    let mut payload: Vec<u64> = params.iter().flat_map(|param| words(&param.bytes)).collect();
    payload.push((status as u32).into());
    if matches!(function.status, Status::None | Status::Written(_)) {
        payload.extend(words(&result.bytes).map(|word| if status == 0 { word } else { 0 }));
    }
    for (param, passed) in function.params.iter().zip(params).chain([(&function.result, result)]) {
        let Some(to) = param.pointee else { continue };
        match &passed.pointee {
            Some(bytes) if status == 0 || to.direction == Direction::In => {
                let kept = match to.length {
                    Length::Param(_) if status != 0 && bytes.len() > LIST_BYTES_ON_FAILURE => {
                        LIST_BYTES_ON_FAILURE - LIST_BYTES_ON_FAILURE % (bytes.len() / CAPACITY)
                    }
                    _ => bytes.len(),
                };
                payload.push(Blob::read(kept, kept < bytes.len()).0);
                payload.extend(words(&bytes[..kept]));
            }
            _ => payload.push(Blob::UNREAD.0),
        }
    }
    payload
}

pub struct Case {
    pub definition: String,
    pub call: String,
    payloads: [Vec<u64>; 2],
}

impl Case {
    pub fn new(
        function: &Function,
        catalog: &Catalog,
        types: &mut CTypes,
        arena: &mut Arena,
    ) -> Case {
        let (mut params, mut declared, mut values, mut body) =
            (vec![], vec![], vec![], String::new());
        for (index, param) in function.params.iter().enumerate() {
            let passed = pass(function, index, param, catalog, arena);
            let is_status = function.status == Status::Written(index as u8);
            let ty = if is_status { "uint64_t".into() } else { types.name(param.ty) };
            let at = arena.add(&passed.bytes);
            declared.push(format!("{ty} p{index}"));
            values.push(format!("*({ty} *){at:#x}"));
            body += &format!(" SAME(p{index}, {at:#x}); {}", passed.writes);
            params.push(passed);
        }
        let mut result = pass(function, params.len(), &function.result, catalog, arena);
        // A function that is found comes back wrapped, which `recording/` tests.
        if function.name.starts_with("clGetExtensionFunctionAddress") {
            result.bytes.fill(0);
        }
        let (name, ty, at) =
            (&function.name, types.name(function.result.ty), arena.add(&result.bytes));
        let declaration = format!("{ty} {name}({})", declared.join(", "));
        let invocation = format!("{name}({})", values.join(", "));
        let answer = match function.status {
            Status::Returned | Status::ReturnedSigned => "status".into(),
            Status::Written(_) => format!("status ? 0 : *({ty} *){at:#x}"),
            Status::None => format!("*({ty} *){at:#x}"),
        };
        let (returns, checked) = match ty.as_str() {
            "void" => (String::new(), invocation),
            _ => (
                format!("return {answer};"),
                format!("{ty} got = {invocation}, want = {answer}; SAME(got, &want)"),
            ),
        };
        Case {
            definition: format!("{declaration} {{ if (take_turn()) {{{body} }} {returns} }}\n"),
            call: format!("{{ {declaration}; give_turn(); {checked}; }}\n"),
            payloads: [0, FAILURE].map(|status| payload(function, &params, &result, status)),
        }
    }

    pub fn payload(&self, status: i32) -> &[u64] {
        &self.payloads[usize::from(status != 0)]
    }
}
