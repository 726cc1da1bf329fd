//! Gives each parameter its meaning: the overlay's first line that fits, or else the defaults.

use crate::ctype::{CType, Target};
use crate::facts::Signature;
use crate::meaning::{Kind, Meaning};
use crate::types::{Lowering, Siblings};
use gputrace_apis::{Api, Direction, Function, Length, Param, Pointee, Space, Status};

/// How the overlay names a function's result.
const RESULT: &str = "return";

impl Lowering<'_> {
    /// `rules` are the overlay's lines for this function. The name is left empty, so that
    /// functions can share the result.
    pub fn function(&mut self, signature: &Signature, rules: &[usize]) -> Function {
        let siblings: Vec<_> = signature.params.iter().map(|(name, ty)| (&**name, ty)).collect();
        let mut params: Vec<_> =
            siblings.iter().map(|(name, ty)| self.param(name, ty, rules, &siblings)).collect();
        let mut result = self.param(RESULT, &signature.result, rules, &siblings);
        result.name.clear();

        let status = self.status(signature);
        if self.api == Api::OpenCl {
            // OpenCL declares its status codes as plain integers.
            let code = self.enumeration("cl_status", &CType::parse("i32"));
            match status {
                Status::Written(index) => {
                    let param = &mut params[usize::from(index)];
                    (param.ty, param.pointee) = (code, None);
                }
                Status::Returned => result.ty = code,
                _ => {}
            }
        }
        Function { name: String::new(), api: self.api, params, result, status }
    }

    fn status(&self, signature: &Signature) -> Status {
        let returns = |name: &str| signature.result == CType::parse(name);
        let written = signature.params.iter().position(|(name, _)| name == "errcode_ret");
        match (self.api, written) {
            (Api::Cudart, _) if returns("cudaError_t") => Status::Returned,
            (Api::Cuda, _) if returns("CUresult") => Status::Returned,
            (Api::Npp, _) if returns("NppStatus") => Status::ReturnedSigned,
            (Api::OpenCl, _) if returns("i32") => Status::Returned,
            (Api::OpenCl, Some(index)) => Status::Written(index as u8),
            _ => Status::None,
        }
    }

    fn param(&mut self, name: &str, ty: &CType, rules: &[usize], siblings: &Siblings) -> Param {
        let lines = rules.iter().map(|&rule| &self.overlay.params.0[rule]);
        for line in lines.filter(|line| line.matches(1, name)) {
            if let Some(param) = self.apply(name, ty, &line.meaning(), siblings) {
                line.mark_used();
                return param;
            }
        }
        self.apply(name, ty, &Meaning::default(), siblings).expect("the defaults always fit")
    }

    /// `None` if `meaning` does not fit the parameter.
    fn apply(
        &mut self,
        name: &str,
        ty: &CType,
        meaning: &Meaning,
        siblings: &Siblings,
    ) -> Option<Param> {
        let param = |ty, pointee| Some(Param { name: name.into(), ty, pointee });
        let (target, count) = match ty {
            CType::Pointer(target) => (target, None),
            CType::Array(count, target) => (target, *count),
            _ if meaning.direction.is_some() => return None,
            _ if matches!(meaning.kind, Kind::Address(_)) && self.view.size(ty) != 8 => {
                return None;
            }
            _ => return param(self.lower_as(ty, &meaning.kind, siblings), None),
        };
        let pointer = CType::Pointer(target.clone());
        let names_pointer = matches!(meaning.kind, Kind::Address(_) | Kind::Handle);
        let direction = match meaning.direction {
            None if names_pointer => {
                return param(self.lower_as(&pointer, &meaning.kind, siblings), None);
            }
            None => self.default_direction(name, target, count.is_some()),
            Some(_) if names_pointer && !matches!(*target.ty, CType::Pointer(_)) => return None,
            given => given,
        };
        let Some(direction) = direction else {
            return param(self.lower(&pointer), None);
        };

        let default = match count {
            Some(count) => Length::Fixed(count),
            None if *target.ty == CType::Char => Length::Terminated { capacity: None },
            None => Length::One,
        };
        let position = |name: &str| Some(siblings.iter().position(|param| param.0 == name)? as u8);
        let length = meaning.length(default, position)?;
        let element = self.lower_as(&target.ty, &meaning.kind, siblings);
        param(self.address(&pointer, Space::Host), Some(Pointee { direction, element, length }))
    }

    /// `None` records the address alone.
    fn default_direction(&self, name: &str, target: &Target, is_array: bool) -> Option<Direction> {
        let constant = target.is_constant();
        if self.view.size(&target.ty) == 0 {
            None
        } else if name == RESULT {
            constant.then_some(Direction::Out)
        } else if self.api == Api::Npp {
            // NPP also writes device memory as an array, but only where the function fills it.
            let planes = matches!(*target.ty, CType::Pointer(_));
            (is_array && (constant || planes)).then_some(Direction::In)
        } else if constant {
            Some(Direction::In)
        } else {
            // A writable `char *` is a buffer of unknown length.
            (*target.ty != CType::Char).then_some(Direction::Out)
        }
    }
}
