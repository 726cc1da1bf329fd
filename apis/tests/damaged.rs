//! Decoding ends, and its output is safe to print, whatever a damaged trace holds.

use gputrace_apis::payload::Blob;
use gputrace_apis::*;
use proptest::collection::vec;
use proptest::option::of;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const TYPES: u32 = 8;

/// Mostly present, sometimes missing, and free to form cycles.
fn id() -> impl Strategy<Value = TypeId> {
    (0..=TYPES).prop_map(TypeId)
}

fn name() -> impl Strategy<Value = String> {
    prop::sample::select(&["", "a", "b", "\x1b[2J\n"][..]).prop_map(String::from)
}

fn size() -> impl Strategy<Value = u32> {
    prop_oneof![8 => 0..20u32, 1 => Just(u32::MAX), 1 => any::<u32>()]
}

fn ty() -> impl Strategy<Value = Type> {
    let width = || size().prop_map(|size| size as u8);
    let field = (name(), size(), id()).prop_map(|(name, offset, ty)| Field { name, offset, ty });
    let case = (0..3i64, name(), id()).prop_map(|(value, name, ty)| Case { value, name, ty });
    prop_oneof![
        prop::sample::select(vec![Type::Void, Type::Char, Type::Byte, Type::Withheld]),
        name().prop_map(|name| Type::Handle { name }),
        width().prop_map(|size| Type::Float { size }),
        (width(), any::<bool>()).prop_map(|(size, signed)| Type::Int { size, signed }),
        (width(), any::<bool>(), vec((name(), -1..3i64), 0..3)).prop_map(
            |(size, signed, values)| Type::Enum { name: String::new(), size, signed, values }
        ),
        (width(), vec((name(), 0..8u64), 0..3)).prop_map(|(size, bits)| Type::Flags {
            name: String::new(),
            size,
            bits
        }),
        (id(), of(size())).prop_map(|(element, count)| Type::Array { element, count }),
        (size(), vec(field, 0..4)).prop_map(|(size, fields)| Type::Struct {
            name: String::new(),
            size,
            fields
        }),
        (name(), size(), vec(case, 0..3)).prop_map(|(selector, size, cases)| Type::Choice {
            selector,
            size,
            cases
        }),
    ]
}

fn param() -> impl Strategy<Value = Param> {
    let length = prop_oneof![Just(Length::One), any::<u8>().prop_map(Length::Param)];
    let pointee = (id(), length).prop_map(|(element, length)| Pointee {
        direction: Direction::Out,
        element,
        length,
    });
    (name(), id(), of(pointee)).prop_map(|(name, ty, pointee)| Param { name, ty, pointee })
}

fn function() -> impl Strategy<Value = Function> {
    let status =
        prop_oneof![Just(Status::None), Just(Status::Returned), (0..6u8).prop_map(Status::Written)];
    (vec(param(), 0..4), param(), status).prop_map(|(params, result, status)| Function {
        name: String::new(),
        api: Api::OpenCl,
        params,
        result,
        status,
    })
}

fn word() -> impl Strategy<Value = u64> {
    prop_oneof![
        0..3u64,
        any::<u64>(),
        (0..40usize, any::<bool>()).prop_map(|(bytes, cut)| Blob::read(bytes, cut).0)
    ]
}

fn catalog(types: Vec<Type>) -> Catalog {
    Catalog { types: (0..).map(TypeId).zip(types).collect(), ..Catalog::default() }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_input_gives_every_argument_in_printable_form(
        types in vec(ty(), TYPES as usize),
        function in function(),
        payload in vec(word(), 0..40),
        returned in any::<bool>(),
    ) {
        let catalog = catalog(types);
        let call = decode(&catalog, &function, &payload, returned);
        prop_assert_eq!(call.args.len(), function.params.len());
        prop_assert!(returned || call.result == Value::Absent);
        let text = format!("{} = {}", call.args, call.result);
        prop_assert!(!text.contains(char::is_control), "{:?}", text);
        prop_assert!(serde_json::to_string(&(&call.args, &call.result)).is_ok());

        let code = function.status_code(&catalog, &payload);
        let name = code.and_then(|code| function.status_name(&catalog, code));
        prop_assert!(function.status != Status::None || (code, name) == (None, None));
    }
}

#[test]
fn a_struct_that_holds_itself_many_times_is_cut_short() {
    let field = Field { name: "x".into(), offset: 0, ty: TypeId(0) };
    let catalog =
        catalog(vec![Type::Struct { name: String::new(), size: 8, fields: vec![field; 100] }]);
    let param = Param { name: "p".into(), ty: TypeId(0), pointee: None };
    let function = Function {
        name: String::new(),
        api: Api::Npp,
        params: vec![param.clone()],
        result: param,
        status: Status::None,
    };
    // In full this would be 100 to the power of the depth limit.
    let text = decode(&catalog, &function, &[0], false).args.to_string();
    assert!(text.starts_with("p={x={x=") && text.len() < 10 << 20);
}
