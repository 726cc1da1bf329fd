//! Templates that differ only in their addresses and handles share one pattern.
//!
//! Decoding a call takes many times as long as replaying it, and a loop over many objects gives
//! each call a template of its own. So only the pattern is decoded, with a placeholder for each
//! address and handle, and a call's own are put in their places when it is replayed.

use super::{LOWEST_ADDRESS, Shape};
use crate::effects::Meaning;
use gputrace_apis::payload::Blob;
use gputrace_apis::{Catalog, Function, Param, Status, Type};
use gputrace_formats::spans::Template;

/// Plus the index of the word in the payload. No address has these high bits.
const PLACEHOLDER: u64 = 0xa5a5_a5a5 << 32;

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Identity,
    /// A kernel's argument, which is only ever compared with handles.
    Untyped,
    Other,
}

/// What the words of a function's payload hold.
#[derive(Default)]
pub struct Layout {
    /// The indexes of those before the blobs that are addresses or handles.
    identities: Vec<usize>,
    first_blob: usize,
    blobs: Vec<Content>,
}

impl Layout {
    /// `None` if the catalog is damaged.
    pub fn of(function: &Function, catalog: &Catalog) -> Option<Layout> {
        let content = |ty| match catalog.types.get(&ty) {
            Some(Type::Handle { .. } | Type::Address { .. }) => Content::Identity,
            Some(Type::Byte) => Content::Untyped,
            _ => Content::Other,
        };
        let mut layout = Layout::default();
        let add = |layout: &mut Layout, param: &Param| {
            if content(param.ty) == Content::Identity {
                layout.identities.push(layout.first_blob);
            }
            layout.first_blob += catalog.size_of(param.ty)?.div_ceil(8) as usize;
            layout.blobs.extend(param.pointee.map(|pointee| content(pointee.element)));
            Some(())
        };
        function.params.iter().try_for_each(|param| add(&mut layout, param))?;
        // The status.
        layout.first_blob += 1;
        if matches!(function.status, Status::None | Status::Written(_)) {
            add(&mut layout, &function.result)?;
        }
        Some(layout)
    }

    /// Turns a payload into its pattern. Null and the default streams' handles stay as they are.
    #[inline]
    pub fn generalize(&self, payload: &mut [u64]) {
        let hide = |payload: &mut [u64], index: usize, least| {
            if let Some(word) = payload.get_mut(index).filter(|word| **word >= least) {
                *word = PLACEHOLDER + index as u64;
            }
        };
        self.identities.iter().for_each(|index| hide(payload, *index, LOWEST_ADDRESS));
        let mut next = self.first_blob;
        for content in &self.blobs {
            let Some(head) = payload.get(next) else {
                return;
            };
            let start = next + 1;
            next = start + Blob(*head).bytes().unwrap_or(0).div_ceil(8);
            let least = match content {
                Content::Identity => LOWEST_ADDRESS,
                Content::Untyped => 0,
                Content::Other => continue,
            };
            (start..next.min(payload.len())).for_each(|index| hide(payload, index, least));
        }
    }
}

/// For each identity of a pattern's meaning, the word of the payload that it comes from, if any.
pub struct Places(Box<[u32]>);

impl Places {
    pub fn of(pattern: &mut Meaning) -> Places {
        let mut places = Vec::new();
        pattern.visit_identities(|id| {
            places.push(u32::try_from(id.wrapping_sub(PLACEHOLDER)).unwrap_or(u32::MAX))
        });
        Places(places.into())
    }

    #[inline]
    fn fill_meaning(&self, meaning: &mut Meaning, payload: &[u64]) {
        let mut places = self.0.iter();
        meaning.visit_identities(|id| {
            if let Some(word) = places.next().and_then(|place| payload.get(*place as usize)) {
                *id = *word;
            }
        });
    }

    /// Makes a pattern's shape that of one of its templates.
    #[inline]
    pub fn fill(&self, shape: &mut Shape, call: &Template) {
        self.fill_meaning(&mut shape.meaning, call.payload);
        if !shape.words.is_empty() {
            let arguments = call.launch().map_or(&[][..], |launch| launch.arguments);
            for word in &mut shape.words {
                word.value = arguments.get(word.place).copied().unwrap_or(0);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::effects::{Effect, Interpreter};
    use crate::{Block, Member};
    use gputrace_apis::{FunctionId, Length, Release};
    use gputrace_formats::spans::Spans;
    use gputrace_script::{Script, json};

    /// A call of each function but most of NPP's, with all its numbers and pointers set.
    fn calls_of_everything(major: u16, random: &mut fastrand::Rng) -> Script {
        let mut script = Script::new();
        let release = Release { major, minor: u16::MAX, build: 0 };
        script.release = Some(release);
        for id in (0..gputrace_tables::count()).map(FunctionId) {
            let (api, name) = (gputrace_tables::api(id), gputrace_tables::name(id));
            let is_passed_over = name.starts_with("nppi") && random.u8(..20) > 0;
            if is_passed_over || gputrace_tables::find(api, name.as_bytes(), release) != Some(id) {
                continue;
            }
            let catalog = gputrace_tables::define(id, &Catalog::default());
            let mut any = |param: &Param| {
                let number =
                    [random.u64(..3), random.u64(1 << 16..1 << 47)][random.usize(..4).min(1)];
                let ty = &catalog.types[&param.pointee.map_or(param.ty, |pointee| pointee.element)];
                match (ty, param.pointee.map(|pointee| pointee.length)) {
                    (Type::Struct { .. }, None | Some(Length::One)) => json!({}),
                    (Type::Byte, _) => json!(number),
                    (Type::Handle { .. } | Type::Address { .. } | Type::Int { .. }, length) => {
                        let is_one = matches!(length, None | Some(Length::One));
                        if is_one { json!(number) } else { json!([number, number + 64]) }
                    }
                    _ => json!(null),
                }
            };
            let function = &catalog.functions[&id];
            let mut args = json!({});
            for param in &function.params {
                let is_size = param.name == "arg_size";
                args[&param.name] = if is_size { json!(8) } else { any(param) };
            }
            script.call(name, args).returns(any(&function.result));
        }
        script
    }

    #[test]
    fn a_filled_pattern_means_what_its_call_does() {
        let (mut random, mut compared) = (fastrand::Rng::with_seed(1), 0);
        for major in [11, 12, 13] {
            let trace = calls_of_everything(major, &mut random).trace();
            let member = Member::new("app.gtrace".into(), trace, false);
            let (mut interpreter, mut spans) = (Interpreter::new(&member), Spans::default());
            for chunk in &member.trace.chunks {
                assert!(Block { member: &member, chunk }.read(&mut spans));
                for call in spans.templates() {
                    let (function, mut payload) =
                        (member.function(&call).unwrap(), call.payload.to_vec());
                    Layout::of(function, &member.trace.catalog).unwrap().generalize(&mut payload);
                    let mut meaning =
                        interpreter.own_meaning(&Template { payload: &payload, ..call });
                    Places::of(&mut meaning).fill_meaning(&mut meaning, call.payload);
                    assert_eq!(meaning, interpreter.own_meaning(&call), "{}", function.name);
                    compared +=
                        usize::from(payload != call.payload && meaning.effect != Effect::None);
                }
            }
        }
        assert!(compared > 3000, "only {compared} calls had placeholders and an effect");
    }
}
