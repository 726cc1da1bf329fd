//! Reduces a function to the hook's plan, written as a Rust expression.

use crate::abi::{self, Frame};
use crate::facts::Signature;
use crate::types::Lowering;
use gputrace_apis::plan::{Check, Count, Overlap, Read, Returns, Slot, Withheld, Word};
use gputrace_apis::{Api, Direction, Function, Length, Pointee, Status, Type, TypeId};

/// The hook keeps a call's reads in an array of this size.
const MAX_READS: usize = 16;

struct Planner<'a> {
    types: &'a Lowering<'a>,
    function: &'a Function,
    frame: Frame,
}

pub fn source(types: &Lowering, signature: &Signature, function: &Function) -> String {
    let planner = Planner { types, function, frame: abi::frame(types.view, signature) };
    let (status, result) = match function.status {
        Status::None => (Check::None, planner.frame.result),
        Status::Returned => (Check::Returned, Returns::Nothing),
        Status::ReturnedSigned => (Check::ReturnedSigned, Returns::Nothing),
        Status::Written(index) => (Check::Written(planner.word(index).slot), planner.frame.result),
    };
    let reads = planner.reads();
    let overlap = planner.overlap(&reads);
    let Frame { params, stack_words, uses_float_registers, .. } = planner.frame;
    let words = params.concat();
    let reads = reads.iter().map(read_source).collect::<Vec<_>>().join(", ");
    format!(
        "Plan {{ words: &{words:?}, reads: &[{reads}], stack_words: {stack_words}, \
         uses_float_registers: {uses_float_registers}, result: Returns::{result:?}, \
         status: Check::{status:?}, overlap: {overlap:?} }}"
    )
}

/// `Debug` writes valid Rust, except that it leaves out an enum's name.
fn read_source(read: &Read) -> String {
    format!("{read:?}").replace(" count: ", " count: Count::")
}

impl Planner<'_> {
    fn word(&self, param: u8) -> Word {
        self.frame.params[usize::from(param)][0]
    }

    fn slot_of(&self, name: &str) -> Option<Slot> {
        let index = self.function.params.iter().position(|param| param.name == name)?;
        Some(self.word(index as u8).slot)
    }

    fn reads(&self) -> Vec<Read> {
        let pointers = (0..).map(|index| Some(self.word(index).slot));
        let params = self.function.params.iter().zip(pointers);
        let reads: Vec<_> = params
            .chain([(&self.function.result, None)])
            .filter_map(|(param, pointer)| Some(self.read(pointer, param.pointee?)))
            .collect();
        assert!(reads.len() <= MAX_READS, "too many reads in {:?}", self.function);
        let lent =
            reads.iter().filter(|read| matches!(read.count, Count::Written { lend: true, .. }));
        assert!(lent.count() <= 1, "{:?} lends twice", self.function);
        reads
    }

    fn read(&self, pointer: Option<Slot>, pointee: Pointee) -> Read {
        let word = |param| self.word(param);
        let count = match pointee.length {
            Length::One => Count::Fixed(1),
            Length::Fixed(count) => Count::Fixed(count as u16),
            Length::Param(param) => Count::Argument(word(param)),
            Length::Terminated { capacity } => Count::Terminated { capacity: capacity.map(word) },
            Length::Written { count, capacity } => {
                let counter = self.function.params[usize::from(count)].pointee;
                Count::Written {
                    pointer: word(count).slot,
                    bytes: self.size(counter.expect("a written count is an output").element) as u8,
                    capacity: capacity.map(word),
                    // CUDA requires the count, and a lent one would turn its error into success.
                    lend: self.function.api == Api::OpenCl
                        && self.function.status == Status::Returned,
                }
            }
        };
        Read {
            pointer,
            element_bytes: self.size(pointee.element) as u16,
            count,
            only_on_success: pointee.direction == Direction::Out,
            withheld: self.withheld(pointee.element),
        }
    }

    fn size(&self, ty: TypeId) -> u32 {
        let size = ty.size(|id| Some(self.types.get(id))).filter(|&size| size > 0);
        size.unwrap_or_else(|| {
            panic!("{:?} has no size in {:?}", self.types.get(ty), self.function)
        })
    }

    fn withheld(&self, element: TypeId) -> Option<Withheld> {
        let Type::Choice { selector, cases, .. } = self.types.get(element) else {
            return None;
        };
        let withheld = cases.iter().filter(|case| *self.types.get(case.ty) == Type::Withheld);
        let values = match withheld.map(|case| case.value as u32).collect::<Vec<_>>()[..] {
            [] => return None,
            [only] => [only, only],
            [first, second] => [first, second],
            _ => panic!("a plan withholds at most two answers: {:?}", self.function),
        };
        Some(Withheld { selector: self.slot_of(selector).expect("a parameter selects it"), values })
    }

    fn overlap(&self, reads: &[Read]) -> Option<Overlap> {
        let list = self.slot_of("event_wait_list")?;
        let list = reads.iter().position(|read| read.pointer == Some(list))? as u8;
        Some(Overlap { list, output: self.slot_of("event")? })
    }
}
