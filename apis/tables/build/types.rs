//! Turns C types into the model's types.

use crate::ctype::CType;
use crate::emit::Interner;
use crate::facts::Record;
use crate::meaning::Kind;
use crate::overlay::Overlay;
use crate::view::View;
use gputrace_apis::{Api, Field, Space, Type, TypeId};
use std::collections::HashMap;

/// The state for one release of one API.
pub struct Lowering<'a> {
    pub api: Api,
    pub view: View<'a>,
    pub overlay: &'a Overlay,
    /// A type's parts are interned before it, so they have smaller ids.
    pub interned: &'a mut Interner<Type>,
    pub named: &'a mut HashMap<String, TypeId>,
}

/// The fields of a struct or the parameters of a function, among which a selector is found.
pub type Siblings<'s> = [(&'s str, &'s CType)];

/// Padding and fields kept for the future hold nothing worth showing.
pub fn is_filler(field: &str) -> bool {
    let stem = field.trim_end_matches(|last: char| last.is_ascii_digit());
    stem.starts_with('_') || matches!(stem, "reserved" | "nReserved" | "pad" | "padding" | "unused")
}

impl Lowering<'_> {
    pub fn intern(&mut self, ty: Type) -> TypeId {
        TypeId(self.interned.id(ty) as u32)
    }

    pub fn get(&self, id: TypeId) -> &Type {
        &self.interned.items[id.0 as usize]
    }

    pub fn array(&mut self, element: TypeId, count: Option<u32>) -> TypeId {
        self.intern(Type::Array { element, count })
    }

    /// `ty` as the overlay says to take it.
    pub fn lower_as(&mut self, ty: &CType, kind: &Kind, siblings: &Siblings) -> TypeId {
        match (ty, kind) {
            (_, Kind::Declared) => self.lower(ty),
            (_, Kind::Other(other)) => self.lower(other),
            (_, Kind::Withheld) => self.intern(Type::Withheld),
            (CType::Array(count, element), _) => {
                let element = self.lower_as(&element.ty, kind, siblings);
                self.array(element, *count)
            }
            (_, Kind::Address(space)) => self.address(ty, *space),
            (_, Kind::Byte) => self.intern(Type::Byte),
            (_, Kind::Flags(set)) => self.flags(set, ty),
            (_, Kind::Enum(set)) => self.enumeration(set, ty),
            (_, Kind::By(selector)) => self.choice(ty, selector, siblings),
            (_, Kind::Handle) => self.intern(Type::Handle { name: name_in(ty).into() }),
            (_, Kind::Property) => self.property(ty),
            (_, Kind::Identified) => {
                let record = self.view.record(ty).expect("only a struct is identified");
                let handle = self.lower_as(ty, &Kind::Handle, siblings);
                let address =
                    Field { name: "address".into(), offset: Field::OWN_ADDRESS, ty: handle };
                self.structure(name_in(ty), record, Some(address))
            }
        }
    }

    pub fn lower(&mut self, ty: &CType) -> TypeId {
        match ty {
            CType::Void => self.intern(Type::Void),
            CType::Char => self.intern(Type::Char),
            &CType::Int { size, signed } => self.intern(Type::Int { size, signed }),
            &CType::Float { size } => self.intern(Type::Float { size }),
            CType::Function => panic!("a function is not a value"),
            CType::Array(count, element) => {
                let element = match *element.ty {
                    CType::Int { size: 1, .. } => self.intern(Type::Byte),
                    _ => self.lower(&element.ty),
                };
                self.array(element, *count)
            }
            CType::Pointer(_) if self.is_handle(ty) => self.lower_as(ty, &Kind::Handle, &[]),
            CType::Pointer(target) => {
                let space = match self.view.resolve(&target.ty) {
                    CType::Function => Space::Code,
                    _ if self.api == Api::Npp => Space::Device,
                    CType::Void => Space::Any,
                    _ => Space::Host,
                };
                self.address(ty, space)
            }
            CType::Named(name) => {
                if let Some(&id) = self.named.get(name) {
                    return id;
                }
                let id = self.lower_named(ty, name);
                self.named.insert(name.clone(), id);
                id
            }
        }
    }

    fn lower_named(&mut self, ty: &CType, name: &str) -> TypeId {
        if let Some(line) = self.overlay.types.first(&[name]) {
            return self.lower_as(ty, &line.meaning().kind, &[]);
        }
        let view = self.view;
        let resolved = view.chain(ty).last().unwrap_or(ty);
        let is_enum = matches!(resolved, CType::Named(tag) if view.facts.enums.contains_key(tag));
        if is_enum || view.constants(name).is_some() {
            let bitfield = CType::Named("cl_bitfield".into());
            return match view.chain(ty).any(|step| *step == bitfield) {
                true => self.flags(name, ty),
                false => self.enumeration(name, ty),
            };
        }
        match (view.alias(name), view.record(ty)) {
            (_, Some(record)) if record.is_union => self.bytes(record.size),
            (_, Some(record)) => self.structure(name, record, None),
            (Some(target), _) if self.is_handle(target) => self.lower_as(ty, &Kind::Handle, &[]),
            (Some(target), _) => self.lower(target),
            (None, None) => panic!("nothing defines the type {name}"),
        }
    }

    fn is_handle(&self, ty: &CType) -> bool {
        let CType::Pointer(target) = ty else {
            return false;
        };
        matches!(self.view.resolve(&target.ty), CType::Named(_)) && self.view.size(&target.ty) == 0
    }

    pub fn address(&mut self, ty: &CType, space: Space) -> TypeId {
        let element_size = match self.view.resolve(ty) {
            CType::Pointer(target) | CType::Array(_, target) => self.view.size(&target.ty),
            _ => 0,
        };
        self.intern(Type::Address { space, element_size })
    }

    fn bytes(&mut self, count: u32) -> TypeId {
        let byte = self.intern(Type::Byte);
        self.array(byte, Some(count))
    }

    fn structure(&mut self, name: &str, record: &Record, first: Option<Field>) -> TypeId {
        // An IPC handle is nothing but reserved bytes, and they are what tells two apart.
        if record.fields.iter().all(|(field, ..)| is_filler(field)) {
            return self.bytes(record.size);
        }
        let siblings: Vec<_> = record.fields.iter().map(|(name, _, ty)| (&**name, ty)).collect();
        let mut fields = Vec::from_iter(first);
        for (field, offset, ty) in record.fields.iter().filter(|(field, ..)| !is_filler(field)) {
            let line = self.overlay.fields.first(&[name, field]);
            let (field, ty) = match (line, self.view.record(ty)) {
                // An anonymous union with no selector is one value under several names.
                (None, Some(union)) if field.is_empty() && union.is_union => {
                    (&union.fields[0].0, &union.fields[0].2)
                }
                _ => (field, ty),
            };
            let line = line.or_else(|| self.overlay.fields.first(&[name, field]));
            let kind = line.map(|line| line.meaning().kind).unwrap_or_default();
            let ty = self.lower_as(ty, &kind, &siblings);
            fields.push(Field { name: field.clone(), offset: *offset, ty });
        }
        self.intern(Type::Struct { name: name.into(), size: record.size, fields })
    }
}

/// The name of a type, or of what it points at.
pub fn name_in(ty: &CType) -> &str {
    match ty {
        CType::Named(name) => name,
        CType::Pointer(target) => name_in(&target.ty),
        _ => "",
    }
}
