//! How values look as text and as JSON.

use gputrace_apis::{Fields, Space, Value};

#[track_caller]
fn check(value: Value, text: &str, json: &str) {
    assert_eq!(value.to_string(), text);
    assert_eq!(serde_json::to_string(&value).unwrap(), json);
}

#[test]
fn flags_are_names_and_leftover_bits() {
    let bits =
        [("A", 1), ("B", 2), ("ALL", 0xff), ("NONE", 0)].map(|(name, mask)| (name.into(), mask));
    let flags = |value, known: usize| Value::Flags { value, bits: &bits[..known] };
    check(flags(3, 4), "A|B", r#""A|B""#);
    check(flags(0x12, 4), "B|0x10", r#""B|0x10""#);
    check(flags(0xff, 4), "ALL", r#""ALL""#);
    check(flags(0, 4), "NONE", r#""NONE""#);
    check(flags(0, 3), "0", "0");
    assert!(flags(3, 4).has_flag("B") && !flags(1, 4).has_flag("B"));
}

#[test]
fn pointers_tell_null_from_unwritten_and_unread() {
    let address = |value| Value::Address { value, space: Space::Device, element_size: 1 };
    check(address(0), "NULL", r#""0x0""#);
    check(address(0xab), "0xab", r#""0xab""#);
    check(Value::Null, "NULL", "null");
    check(Value::Unwritten(0xab), "0xab", "null");
    check(Value::Unread(0xab), "0xab", r#""0xab""#);
    check(Value::Absent, "?", "null");
}

#[test]
fn numbers_stay_numbers_unless_json_has_none_for_them() {
    check(Value::F32(0.1), "0.1", "0.1");
    check(Value::F64(f64::NEG_INFINITY), "-inf", r#""-inf""#);
    check(Value::F32(f32::NAN), "NaN", r#""NaN""#);
    check(Value::Enum { value: -7, name: None }, "-7", "-7");
}

#[test]
fn bytes_are_a_number_a_handle_or_hex() {
    let bytes = |bytes: &[u8]| Value::Bytes { bytes: bytes.into(), cut: false };
    check(bytes(&[1, 1, 0, 0]), "257", "257");
    check(bytes(&[0x10, 0x20, 0, 0, 0, 0, 0, 0]), "0x2010", r#""0x2010""#);
    check(bytes(&[1, 2, 0xff]), "0102ff", r#""0102ff""#);
}

#[test]
fn cuts_are_marked_and_escapes_neutralised() {
    let text = Value::Text { text: "a\"\x1b[0m\n".into(), cut: true };
    check(text, r#""a\"\u{1b}[0m\n"..."#, r#""a\"\u001b[0m\n...""#);
    let list = Value::List { items: vec![Value::Signed(-1)], cut: true };
    let fields = Fields(vec![("y", list), ("x", Value::Unsigned(2))]);
    check(Value::Struct(fields), "{y=[-1, ...], x=2}", r#"{"y":[-1,"..."],"x":2}"#);
}
