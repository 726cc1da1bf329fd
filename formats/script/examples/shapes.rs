//! Writes CUDA traces of awkward shapes for `benches/run.py shapes`.
//!
//! usage: shapes SHAPE STEPS FILE

use gputrace_formats::work::WorkKind;
use gputrace_script::{PID, Script, json};

const MEMORY: u64 = 0x7f00_0000_0000;
const BUFFER_BYTES: u64 = 1 << 20;
const STEPS_PER_TASK: u64 = 100;

fn allocate(script: &mut Script) {
    script
        .call("cudaMalloc", json!({"devPtr": MEMORY, "size": 64 * BUFFER_BYTES}))
        .line("app.cu", 1);
}

fn buffer(step: u64) -> u64 {
    MEMORY + step % 64 * BUFFER_BYTES
}

fn launch(script: &mut Script, step: u64, kernel: &str, tid: u32) {
    let stream = 0x10_0000 + u64::from(tid);
    let shape = json!({"gridDim": {"x": 1 + step % 7}, "stream": stream});
    let call = script.call("cudaLaunchKernel", shape).thread(tid).took(1000 + step % 997);
    call.kernel(kernel).arguments(&[buffer(step), step]).line("app.cu", 2);
    script.work(WorkKind::Kernel).kernel(kernel).on(0, stream).took(500 + step % 499);
    script.call("cudaStreamSynchronize", json!({"stream": stream})).thread(tid).line("app.cu", 3);
}

fn add_step(script: &mut Script, shape: &str, step: u64) {
    let task = PID + (step / STEPS_PER_TASK) as u32;
    match shape {
        "threads" => launch(script, step, "scale", task),
        "processes" => {
            if step.is_multiple_of(STEPS_PER_TASK) {
                script.process(task + 1);
                allocate(script);
            }
            launch(script, step, "scale", task + 1)
        }
        "kernels" => launch(script, step, &format!("void fused_{step}<float>(float*, long)"), PID),
        "ranges" => {
            script.range(format!("request {step} of a client")).took(3000);
            launch(script, step, "scale", PID)
        }
        "long-names" => {
            let name =
                format!("void gemm_{}<{}>()", step % 100, "cute::tuple<int, 128>, ".repeat(200));
            launch(script, step, &name, PID)
        }
        "wide-npp" => {
            let size = json!({"width": 64, "height": 1 + step % 61});
            let area = json!({"width": 64, "height": 64});
            let args = json!({
                "pSrc": buffer(step), "nSrcStep": 256, "oSrcSize": size, "oSrcRectROI": area,
                "pDst": buffer(step + 1), "nDstStep": 256, "oDstSize": size, "oDstRectROI": area,
                "nppStreamCtx": {"nMultiProcessorCount": 132},
            });
            script.call("nppiResize_8u_C4R_Ctx", args).line("app.cu", 4);
        }
        "large-structs" => {
            let properties = json!({"prop": {"totalGlobalMem": step}, "device": 0});
            script.call("cudaGetDeviceProperties", properties).line("app.cu", 5);
        }
        _ => panic!("no shape is named {shape}"),
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, shape, steps, file] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: shapes SHAPE STEPS FILE".into());
    };
    let mut script = Script::new();
    allocate(&mut script);
    (0..steps.parse()?).for_each(|step| add_step(&mut script, shape, step));
    Ok(std::fs::write(file, script.bytes())?)
}
