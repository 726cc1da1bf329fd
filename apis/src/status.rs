//! Status codes: where a payload holds one, its name, and whether it means failure.

use crate::{Api, Catalog, Function, Status, Type};

/// `cudaErrorNotReady` and `CUDA_ERROR_NOT_READY`.
const CUDA_NOT_READY: i32 = 600;
/// What the runtime's own clean-up gets from a driver that has ended first.
const CUDA_SHUTTING_DOWN: i32 = 4;

impl Function {
    /// `None` if the function has no status or the call never returned. Allocates nothing.
    pub fn status_code(&self, catalog: &Catalog, payload: &[u64]) -> Option<i32> {
        if self.status == Status::None {
            return None;
        }
        let words = self.params.iter().try_fold(0usize, |words, param| {
            words.checked_add(catalog.size_of(param.ty)?.div_ceil(8) as usize)
        });
        payload.get(words?).map(|&word| word as i32)
    }

    /// Neither NPP's warnings nor the "not ready" that answers a CUDA query are failures.
    pub fn is_failure(&self, code: i32) -> bool {
        let is_cuda = matches!(self.api, Api::Cudart | Api::Cuda);
        !(self.writes_outputs(code)
            || is_cuda && matches!(code, CUDA_NOT_READY | CUDA_SHUTTING_DOWN))
    }

    pub fn status_name<'a>(&self, catalog: &'a Catalog, code: i32) -> Option<&'a str> {
        let ty = match self.status {
            Status::None => return None,
            Status::Returned | Status::ReturnedSigned => self.result.ty,
            Status::Written(index) => self.params.get(usize::from(index))?.ty,
        };
        let Type::Enum { values, .. } = catalog.types.get(&ty)? else {
            return None;
        };
        let named = values.iter().find(|(_, value)| *value as i32 == code);
        named.map(|(name, _)| name.as_str())
    }

    pub(crate) fn writes_outputs(&self, code: i32) -> bool {
        match self.status {
            Status::None => true,
            Status::ReturnedSigned => code >= 0,
            Status::Returned | Status::Written(_) => code == 0,
        }
    }
}
