//! Writes the tables' types as C. Padding is spelt out, so every byte of a value can be compared.

use gputrace_apis::{Catalog, Type, TypeId};
use std::collections::HashMap;

/// NPP's headers align these beyond their fields, which the tables' types do not say.
const ALIGNED_TO_16: [&str; 2] = ["Npp64fc", "Npp64sc"];

pub struct CTypes<'a> {
    catalog: &'a Catalog,
    /// By layout, so that types which differ only in their names are one.
    names: HashMap<String, String>,
    pub definitions: String,
}

/// Even an empty array would move the floats beside it to an integer register.
fn padding(index: usize, bytes: u32) -> String {
    if bytes == 0 { String::new() } else { format!("char gap{index}[{bytes}]; ") }
}

impl<'a> CTypes<'a> {
    pub fn new(catalog: &'a Catalog) -> Self {
        CTypes { catalog, names: HashMap::new(), definitions: String::new() }
    }

    pub fn name(&mut self, id: TypeId) -> String {
        let size = self.catalog.size_of(id).unwrap();
        let (mut body, mut attribute) = (String::new(), "");
        match &self.catalog.types[&id] {
            Type::Void => return "void".into(),
            Type::Float { size: 4 } => return "float".into(),
            Type::Float { .. } => return "double".into(),
            Type::Choice { .. } => body = format!("char bytes[{size}];"),
            Type::Array { element, count } => {
                body = format!("{} items[{}];", self.name(*element), count.unwrap());
            }
            Type::Struct { name, fields, .. } => {
                let mut end = 0;
                for (index, field) in fields.iter().enumerate() {
                    let (gap, ty) = (field.offset - end, self.name(field.ty));
                    body += &format!("{}{ty} field{index}; ", padding(index, gap));
                    end = field.offset + self.catalog.size_of(field.ty).unwrap();
                }
                body += &padding(fields.len(), size - end);
                if ALIGNED_TO_16.contains(&name.as_str()) {
                    attribute = "__attribute__((aligned(16)))";
                }
            }
            _ => return format!("uint{}_t", 8 * size),
        }
        let fresh = format!("Type{}", self.names.len());
        let entry = self.names.entry(format!("struct {attribute} {{ {body} }}"));
        let name = entry.or_insert_with_key(|layout| {
            self.definitions +=
                &format!("typedef {layout} {fresh};\n_Static_assert(sizeof({fresh}) == {size});\n");
            fresh
        });
        name.clone()
    }
}
