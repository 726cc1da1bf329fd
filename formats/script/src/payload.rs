//! Turns arguments written as JSON into the payload that the hook would have recorded.

use crate::Step;
use gputrace_apis::payload::Blob;
use gputrace_apis::{Catalog, Direction, Field, Function, Length, Param, Status, Type, TypeId};
use gputrace_formats::spans::Outcome;
use serde_json::Value;

/// Where a pointer leads when the script gives only what is there.
const HOST_ADDRESS: u64 = 0x7ffc_0000_0000;

/// The payload, and how many of its words are arguments.
pub fn encode(
    catalog: &Catalog,
    function: &Function,
    args: &Value,
    step: &Step,
) -> (Vec<u64>, usize) {
    for name in args.as_object().into_iter().flat_map(|args| args.keys()) {
        let names: Vec<_> = function.params.iter().map(|param| &param.name).collect();
        assert!(names.contains(&name), "{} has {names:?}, not {name}", function.name);
    }
    let (types, mut words) = (Types(catalog), Vec::new());
    let given = || (function.params.iter()).map(|param| (param, &args[&param.name]));
    given().for_each(|(param, value)| append(&mut words, &types.passed(param, value, args)));
    let argument_words = words.len();
    if step.outcome != Outcome::Returned {
        return (words, argument_words);
    }
    words.push((step.status as u32).into());
    if matches!(function.status, Status::None | Status::Written(_)) {
        append(&mut words, &types.passed(&function.result, &step.result, args));
    }
    let failed = step.status < 0 || step.status > 0 && function.status != Status::ReturnedSigned;
    for (param, value) in given().chain([(&function.result, &step.result)]) {
        let Some(pointee) = param.pointee else {
            continue;
        };
        if value.is_null() || failed && pointee.direction == Direction::Out {
            words.push(Blob::UNREAD.0);
            continue;
        }
        let bytes = match (types.get(pointee.element), pointee.length) {
            (Type::Choice { size: 1, .. }, _) | (_, Length::One) => {
                types.value(pointee.element, value, args)
            }
            _ => types.list(pointee.element, value, args),
        };
        words.push(Blob::read(bytes.len(), false).0);
        append(&mut words, &bytes);
    }
    (words, argument_words)
}

fn append(words: &mut Vec<u64>, bytes: &[u8]) {
    words.extend(gputrace_formats::work::pack_name(bytes));
}

struct Types<'a>(&'a Catalog);

impl Types<'_> {
    fn get(&self, ty: TypeId) -> &Type {
        &self.0.types[&ty]
    }

    fn passed(&self, param: &Param, value: &Value, args: &Value) -> Vec<u8> {
        match param.pointee {
            Some(_) if !value.is_null() => {
                let address = value.get("address").map(|address| number(address, &[]));
                address.unwrap_or(HOST_ADDRESS).to_le_bytes().into()
            }
            _ => self.sized(param.ty, value, args),
        }
    }

    fn sized(&self, ty: TypeId, value: &Value, siblings: &Value) -> Vec<u8> {
        let mut bytes = self.value(ty, value, siblings);
        bytes.resize(self.0.size_of(ty).map_or(bytes.len(), |size| size as usize), 0);
        bytes
    }

    fn value(&self, ty: TypeId, value: &Value, siblings: &Value) -> Vec<u8> {
        let whole =
            |number: u64| number.to_le_bytes()[..self.0.size_of(ty).unwrap_or(0) as usize].to_vec();
        let real = || value.as_f64().unwrap_or(0.0);
        match self.get(ty) {
            Type::Float { size: 4 } => (real() as f32).to_le_bytes().into(),
            Type::Float { .. } => real().to_le_bytes().into(),
            Type::Array { element, .. } => self.list(*element, value, siblings),
            Type::Struct { size, fields, .. } => self.structure(*size, fields, value),
            Type::Choice { .. } if value.is_null() => Vec::new(),
            Type::Choice { selector, cases, .. } => {
                let selected = self.selector(&siblings[selector]);
                let case = cases.iter().find(|case| match case.name.as_str() {
                    "" => case.value == selected,
                    member => value.get(member).is_some(),
                });
                case.map_or(Vec::new(), |case| {
                    self.value(case.ty, value.get(&case.name).unwrap_or(value), siblings)
                })
            }
            other => whole(number(value, &constants(other))),
        }
    }

    fn selector(&self, value: &Value) -> i64 {
        number(value, &self.0.types.values().flat_map(constants).collect::<Vec<_>>()) as i64
    }

    /// Untyped bytes are a list of them, or one number of eight.
    fn list(&self, element: TypeId, value: &Value, siblings: &Value) -> Vec<u8> {
        match (self.get(element), value) {
            (_, Value::Null) => Vec::new(),
            (Type::Char, Value::String(text)) => text.as_bytes().into(),
            (_, Value::Array(items)) => {
                (items.iter()).flat_map(|item| self.sized(element, item, siblings)).collect()
            }
            (Type::Byte, _) => number(value, &[]).to_le_bytes().into(),
            _ => panic!("{value} is not a list"),
        }
    }

    fn structure(&self, size: u32, fields: &[Field], value: &Value) -> Vec<u8> {
        let names: Vec<_> = fields.iter().map(|field| field.name.as_str()).collect();
        assert!(value.is_object() || value.is_null(), "{value} is not a struct of {names:?}");
        for name in value.as_object().into_iter().flat_map(|given| given.keys()) {
            assert!(
                names.contains(&name.as_str()) || names.contains(&""),
                "{name} is not among {names:?}"
            );
        }
        let mut bytes = vec![0; size as usize];
        for field in fields.iter().filter(|field| field.offset != Field::OWN_ADDRESS) {
            let member = if field.name.is_empty() { value } else { &value[&field.name] };
            if !member.is_null() {
                let part = self.sized(field.ty, member, value);
                bytes[field.offset as usize..][..part.len()].copy_from_slice(&part);
            }
        }
        bytes
    }
}

fn constants(ty: &Type) -> Vec<(&str, u64)> {
    match ty {
        Type::Enum { values, .. } => {
            (values.iter()).map(|(name, value)| (name.as_str(), *value as u64)).collect()
        }
        Type::Flags { bits, .. } => {
            bits.iter().map(|(name, mask)| (name.as_str(), *mask)).collect()
        }
        _ => Vec::new(),
    }
}

/// A number, a hexadecimal string, or constants joined by `|`.
fn number(value: &Value, constants: &[(&str, u64)]) -> u64 {
    let part = |text: &str| {
        let named = constants.iter().find(|(name, _)| *name == text).map(|(_, value)| *value);
        named.or_else(|| u64::from_str_radix(text.strip_prefix("0x")?, 16).ok())
    };
    let parsed = match value {
        Value::Null => Some(0),
        Value::Bool(truth) => Some((*truth).into()),
        Value::String(text) => text.split('|').try_fold(0, |bits, text| Some(bits | part(text)?)),
        _ => value.as_u64().or(value.as_i64().map(|signed| signed as u64)),
    };
    parsed.unwrap_or_else(|| panic!("{value} is neither a number nor a constant of its type"))
}
