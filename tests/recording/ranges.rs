//! NVTX, through NVIDIA's own headers.

use crate::device::track;
use crate::support::{Cmd, Cuda, Scratch, Trace};

fn command(scratch: &Scratch) -> Cmd {
    let flags = Cuda::V13.flags(&[]).into_iter().chain(["-lOpenCL".to_owned()]);
    scratch.command(scratch.compile("ranges.c", flags))
}

fn labels(trace: &Trace) -> Vec<u64> {
    trace.calls().iter().map(|call| call.args["arg_index"].as_u64().unwrap()).collect()
}

#[test]
fn every_form_of_range_is_recorded_around_its_calls() {
    let scratch = Scratch::new();
    let trace = command(&scratch).traced().success().trace;
    let calls = trace.calls();
    let described: Vec<_> = track(&trace, "ranges")
        .iter()
        .map(|range| {
            let start = range["start_ns"].as_u64().unwrap();
            let end = range["duration_ns"].as_u64().map_or(u64::MAX, |duration| start + duration);
            let inside = calls
                .iter()
                .filter(|call| (start..end).contains(&call.start_ns))
                .map(|call| call.args["arg_index"].to_string());
            format!(
                "{} {} {}",
                range["kind"].as_str().unwrap(),
                range["name"],
                inside.collect::<String>()
            )
        })
        .collect();
    let step = [r#"nested "step" 12"#, r#"nested "grüß" 2"#, r#"mark "mark" "#];
    let rest = [
        r#"nested "io:read" "#,
        r#"nested "\u001b[31mred" 4"#,
        r#"free "crossing" 5"#,
        r#"mark "" "#,
        r#"mark "" "#,
        r#"nested "left open" 6"#,
    ];
    assert_eq!(described, [&step.repeat(3)[..], &rest].concat());
}

#[test]
fn a_range_chooses_what_is_recorded() {
    let scratch = Scratch::new();
    let command = command(&scratch);
    for (name, expected) in
        [("step", &[1, 2, 1, 2, 1, 2][..]), ("GR*", &[2, 2, 2]), ("crossing", &[5]), ("read", &[])]
    {
        assert_eq!(
            labels(&command.traced_with(&["--nvtx-range", name]).success().trace),
            expected,
            "{name}"
        );
    }
}

#[test]
fn ranges_survive_a_cleared_environment() {
    let scratch = Scratch::new();
    let trace = command(&scratch).under(["env", "-i"]).traced().success().trace;
    assert_eq!(track(&trace, "ranges").len(), 15);
}
