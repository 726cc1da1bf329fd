//! Calls that a graph capture does not allow.

use super::prelude::*;

/// What calls return once a capture is spoilt.
pub const AFTERMATH: [&str; 1] = ["streamcaptureinvalidated"];

const REFUSALS: [(&str, &str); 8] = [
    ("streamcaptureunsupported", "is not allowed during a capture"),
    (
        "streamcaptureimplicit",
        "uses the default stream, which would have to wait for the capturing one",
    ),
    ("streamcaptureisolation", "makes captured work depend on work outside the capture"),
    ("streamcapturemerge", "would join two captures"),
    ("streamcaptureunmatched", "ends the capture on another stream than it began on"),
    ("streamcaptureunjoined", "ends the capture before a forked stream has been joined"),
    ("streamcapturewrongthread", "ends the capture on another thread than it began on"),
    ("capturedevent", "uses an event that was recorded in a capture"),
];

pub static CAPTURE_VIOLATION: Rule = Rule {
    name: "capture-violation",
    severity: Error,
    needs: OneCall,
    summary: "A call is not allowed during graph capture",
    explanation: "Captured work does not run, so nothing may wait for it, and calls such as `cudaMalloc` cannot be replayed. The call \
        fails and spoils the capture; the failures that follow from that are not listed.",
    fix: "Move the call before or after the capture, or use its stream-ordered form.",
    wrong: "cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);\ncudaMalloc(&data, bytes);",
    right: "cudaMalloc(&data, bytes);\ncudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);",
};

#[derive(Default)]
pub struct Capture;

fn refusal(call: &Shape) -> Option<&'static str> {
    REFUSALS.iter().find(|(key, _)| call.failed_with(&[key])).map(|(_, reason)| *reason)
}

impl Checker for Capture {
    /// `cudaGetLastError` repeats a refusal, and `cudaStreamIsCapturing` answers with one.
    fn wants(call: &Shape) -> bool {
        let only_tells =
            ["LastError", "Captur"].iter().any(|part| call.function.name.contains(part))
                && call.is_probe();
        call.failure.is_some() && refusal(call).is_some() && !only_tells
    }

    fn see(&mut self, call: &Call, state: &State, found: &mut Found) {
        found.report(&CAPTURE_VIOLATION, call.mark, || {
            note(format!("{} {}", call.name(), refusal(call).unwrap_or_default()))
                .with(state.order.latest_capture(), "the capture began here")
        });
    }
}
