//! C types as the data files spell them: left to right, as in `*const [3]f32`.

use serde::Deserialize;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "String")]
pub enum CType {
    Void,
    Char,
    Function,
    Int {
        size: u8,
        signed: bool,
    },
    Float {
        size: u8,
    },
    /// A typedef, struct, union or enum; an opaque struct if nothing defines it.
    Named(String),
    Pointer(Target),
    /// Only a query's answer lacks a count.
    Array(Option<u32>, Target),
}

/// What a pointer or an array leads to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub constant: bool,
    pub ty: Box<CType>,
}

impl CType {
    pub fn parse(text: &str) -> CType {
        let text = text.trim_start_matches("const ");
        let target = |text: &str| Target {
            constant: text.starts_with("const "),
            ty: Box::new(CType::parse(text)),
        };
        if let Some(rest) = text.strip_prefix('*') {
            return CType::Pointer(target(rest));
        }
        if let Some((count, rest)) = text.strip_prefix('[').and_then(|t| t.split_once(']')) {
            return CType::Array(count.parse().ok(), target(rest));
        }
        let (kind, bits) = text.split_at(1);
        match (text, kind, bits.parse::<u8>().map(|bits| bits / 8)) {
            ("void", ..) => CType::Void,
            ("char", ..) => CType::Char,
            ("fn", ..) => CType::Function,
            (_, "f", Ok(size)) => CType::Float { size },
            (_, "i" | "u", Ok(size)) => CType::Int { size, signed: kind == "i" },
            _ => CType::Named(text.into()),
        }
    }
}

impl From<String> for CType {
    fn from(text: String) -> CType {
        CType::parse(&text)
    }
}

impl Target {
    /// C puts the qualifier of a nested array on its innermost elements.
    pub fn is_constant(&self) -> bool {
        self.constant || matches!(&*self.ty, CType::Array(_, inner) if inner.is_constant())
    }
}
