//! NPP arguments that are wrong whatever came before.

use super::checker::Note;
use super::prelude::*;

pub static NPP_NULL_POINTER: Rule = Rule {
    name: "npp-null-pointer",
    severity: Error,
    needs: OneCall,
    summary: "An NPP function was given a null pointer that it needs",
    explanation: "Many NPP functions do not check, and return success. An allocation that failed unnoticed is the usual cause. \
        Sources, destinations, filter kernels and scratch buffers are examined.",
    fix: "Allocate the signal or image first, and check the result.",
    wrong: "nppsOrC_8u_I_Ctx(1, NULL, length, context);",
    right: "nppsOrC_8u_I_Ctx(1, signal, length, context);",
};

pub static NPP_MISALIGNED: Rule = Rule {
    name: "npp-misaligned",
    severity: Error,
    needs: OneCall,
    summary: "An NPP pointer or step is not aligned for its element type",
    explanation: "The function may return success and then fault on the device, or work on the aligned address below.",
    fix: "Add offsets to the typed pointer, not to a byte pointer, and make steps a multiple of the element's size.",
    wrong: "nppsOrC_16u_I_Ctx(1, (Npp16u *)(bytes + 1), length, context);",
    right: "nppsOrC_16u_I_Ctx(1, (Npp16u *)bytes + 1, length, context);",
};

pub static NPP_SIZE: Rule = Rule {
    name: "npp-size",
    severity: Error,
    needs: OneCall,
    summary: "An NPP length or region is not positive",
    explanation: "A negative size is an error, though the function may return success. A size of zero does nothing, and is a warning.",
    fix: "Check the arithmetic behind the size, and skip the call when there is nothing to do.",
    wrong: "nppsOrC_8u_I_Ctx(1, signal, begin - end, context);",
    right: "nppsOrC_8u_I_Ctx(1, signal, end - begin, context);",
};

pub static NPP_STEP: Rule = Rule {
    name: "npp-step",
    severity: Error,
    needs: OneCall,
    summary: "An NPP image's step is shorter than a row",
    explanation: "A step is the distance between rows in bytes. Giving it in pixels makes the rows overlap.",
    fix: "Pass the step that `nppiMalloc` or `cudaMallocPitch` returned, or width × channels × bytes per channel.",
    wrong: "nppiOrC_32s_C1IR_Ctx(1, image, width, size, context);",
    right: "nppiOrC_32s_C1IR_Ctx(1, image, width * sizeof(Npp32s), size, context);",
};

#[derive(Default)]
pub struct NppArguments;

fn problems(call: &Call, found: &mut Found) {
    let mut report = |rule, severity, describe: &dyn Fn() -> String| {
        found.report_as(rule, severity, call.mark, || with_status(call, describe()));
    };
    let Effect::Npp(npp) = call.effect() else {
        return;
    };
    let name = |param: usize| &call.function.params[param].name;
    if let Some((param, [width, height])) =
        npp.size.filter(|(_, size)| size.iter().any(|length| *length <= 0))
    {
        let severity = if width.min(height) < 0 { Error } else { Warning };
        report(&NPP_SIZE, severity, &|| match name(param).as_str() {
            "nLength" => format!("`nLength` is {width}"),
            name => format!("`{name}` is {width} x {height}"),
        });
    }
    for operand in &npp.operands {
        let Operand { address, alignment, .. } = *operand;
        let name = name(operand.param);
        if address == 0 && operand.is_required {
            report(&NPP_NULL_POINTER, Error, &|| format!("`{name}` is null"));
        } else if address % alignment != 0 {
            report(&NPP_MISALIGNED, Error, &|| {
                format!("`{name}` is {address:#x}, which is not a multiple of {alignment} bytes")
            });
        }
        if let Some(rows) = operand.rows.filter(|rows| rows.is_overlapping()) {
            report(&NPP_STEP, Error, &|| {
                let Rows { step, pixels, pixel_bytes, .. } = rows;
                let guess =
                    if step as u64 == pixels { ", so it seems to count pixels" } else { "" };
                format!(
                    "the step of `{name}` is {step}, but a row of {pixels} pixels takes {} bytes{guess}",
                    pixels.saturating_mul(pixel_bytes)
                )
            });
        } else if let Some(Rows { step, count: 2.., .. }) = operand.rows
            && !step.unsigned_abs().is_multiple_of(alignment)
        {
            report(&NPP_MISALIGNED, Error, &|| {
                format!(
                    "the step of `{name}` is {step}, which is not a multiple of {alignment} bytes"
                )
            });
        }
    }
}

impl Checker for NppArguments {
    fn wants(call: &Shape) -> bool {
        matches!(call.effect(), Effect::Npp(_))
    }

    fn see(&mut self, call: &Call, _: &State, found: &mut Found) {
        problems(call, found);
    }
}

pub fn with_status(call: &Call, problem: String) -> Note {
    note(problem + &call.outcome_text())
}
