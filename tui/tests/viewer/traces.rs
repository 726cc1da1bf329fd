//! The traces that the tests look at.

use gputrace_formats::work::WorkKind;
use gputrace_script::{Script, json};

const SOURCE: &str = "tests/viewer/app.cu";
const SCALE: &str = "void math::(anonymous namespace)::scale<float>(float*, int)";
const DATA: u64 = 0x7f00_0000_0000;

/// Forty steps, of which the 26th waits long and the 11th starts late, and then a use after free.
pub fn training() -> Script {
    let mut script = Script::new();
    // After any checkout, so that the source counts as unchanged.
    script.sync.unix_ns = u64::MAX / 2;
    let allocation = json!({"devPtr": DATA, "size": 1 << 20});
    script.call("cudaMalloc", allocation.clone()).took(300_000).line(SOURCE, 3);
    script.call("cuMemAlloc_v2", json!({"dptr": DATA, "bytesize": 1 << 20})).depth(1).took(200_000);
    let mut now_ns = 400_000;
    for step in 0..40 {
        now_ns += if step == 10 { 900_000 } else { 10_000 };
        let kernel_ns = if step == 25 { 700_000 } else { 60_000 + 1_000 * (step % 7) };
        script.range("step").at(now_ns).took(kernel_ns + 30_000);
        let shape =
            json!({"gridDim": {"x": 256, "y": 1, "z": 1}, "blockDim": {"x": 128, "y": 1, "z": 1}});
        let launch = script.call("cudaLaunchKernel", shape).at(now_ns + 1_000).took(8_000);
        launch.kernel(SCALE).arguments(&[DATA + 256, 2]).line(SOURCE, 5).frame("start", "crt.c", 9);
        script.work(WorkKind::Kernel).kernel(SCALE).on(0, 7).at(now_ns + 15_000).took(kernel_ns);
        script.call("cudaStreamSynchronize", json!({})).took(kernel_ns + 10_000).line(SOURCE, 6);
        script.call("cudaGetDevice", json!({})).thread(101).at(now_ns + 2_000).took(100);
        now_ns += kernel_ns + 30_000;
    }
    script.call("cudaFree", json!({"devPtr": DATA})).took(90_000).line(SOURCE, 8);
    script.call("cudaMemset", json!({"devPtr": DATA, "count": 64})).status(1).line(SOURCE, 9);
    script.call("cudaMalloc", allocation).took(50_000);
    script.call("cudaFree", json!({"devPtr": DATA}));
    script
}

/// Quick calls, with one a hundred times as slow that is still far less than a column.
pub fn haystack() -> Script {
    let mut script = Script::new();
    script.chunk_spans = 1_500;
    for index in 0..60_000 {
        let duration_ns = if index == 41_234 { 20_000 } else { 200 };
        script
            .call("cudaSetDevice", json!({"device": u32::from(index == 41_234)}))
            .took(duration_ns);
    }
    script
}

/// Every name in it would take over a terminal.
pub fn hostile() -> Script {
    const WORDS: &str = "a\x1b[2J\x07\u{9b}1m\u{202e}\r\n\t宽字e\u{301}";
    let mut script = training();
    script.run.command = vec![WORDS.into()];
    for pid in 200..230 {
        script.process(pid);
        script.range(WORDS).took(500_000);
        script.call("cudaLaunchKernel", json!({})).kernel(WORDS).frame(WORDS, WORDS, 1).status(700);
        script.work(WorkKind::Kernel).kernel(WORDS).took(900_000);
    }
    script
}
