//! The exports, read with Perfetto's own message definitions and with DuckDB.

use crate::*;
use gputrace_formats::spans::Outcome as Ending;

#[test]
fn timelines_hold_threads_streams_ranges_arrows_and_memory() {
    let timeline = Traces::job().timeline("0.gtrace");
    let (slices, process) = (&timeline["slices"], "app, rank 0");
    assert_eq!(items(slices).len() as u64, 5 + 8 * STEPS);
    assert_eq!(
        *named(slices, "cudaMemcpy")[0],
        json!({
            "process": process, "lane": "thread", "name": "cudaMemcpy", "category": "cudart",
            "start_ns": 1_001_000, "duration_ns": 9000,
            "args": {
                "dst": "0x100000", "src": "0x7000", "count": 4000, "kind": "cudaMemcpyHostToDevice",
                "result": "cudaSuccess", "site": "main (app.cu:10)",
            },
        })
    );
    assert_eq!(
        *named(slices, "math::scale<float>")[1],
        json!({
            "process": process, "lane": "device 0, stream 7", "name": "math::scale<float>",
            "category": "device", "start_ns": 2_020_000, "duration_ns": 100_000,
            "args": {"kernel_name": SCALE, "site": "main (app.cu:11)"},
            "queued_by": {"process": process, "name": "cudaLaunchKernel", "start_ns": 2_010_100},
        })
    );
    assert_eq!(named(slices, "ncclAllReduce")[0]["lane"], "device 0, stream 8 (network)");
    assert_eq!(named(slices, "step")[0]["lane"], "NVTX, thread 100");
    assert_eq!(named(slices, "done")[0].get("duration_ns"), None);
    let held: Vec<_> = items(&timeline["memory"]).iter().map(|level| &level["bytes"]).collect();
    assert_eq!(held, [4000, 10_000, 6000]);
}

#[test]
fn a_slice_of_a_job_keeps_equal_pids_apart_and_starts_with_the_memory_held() {
    let traces = Traces::job();
    let timeline = traces.timeline("0.gtrace 1.gtrace 2.gtrace --from 2ms --to 3ms");
    let kernels = named(&timeline["slices"], "ncclAllReduce");
    assert_eq!(kernels.len(), 3);
    let has_stand_in = |kernel: &&&Value| kernel["process"].to_string().contains(", pid 100");
    assert_eq!(kernels.iter().filter(has_stand_in).count(), 2);
    assert!(kernels.iter().all(|kernel| kernel["queued_by"]["process"] == kernel["process"]));
    let levels = items(&timeline["memory"]).iter().map(|it| [&it["at_ns"], &it["bytes"]]);
    assert_eq!(levels.collect::<Vec<_>>(), [[2_000_000, 10_000]; 3]);
}

#[test]
fn overlaps_nesting_and_more_names_than_are_interned_survive() {
    let mut script = Script::new();
    script.range_of(RangeKind::Free, "first").at(0).took(200);
    script.range_of(RangeKind::Free, "second").at(100).took(200);
    script.call("cudaDeviceSynchronize", json!({})).took(5000);
    script.call("cuCtxSynchronize", json!({})).depth(1);
    script.call("cudaDeviceReset", json!({})).outcome(Ending::Unfinished);
    for number in 0..17_000 {
        script.range(format!("name {number}")).at(10_000 + 10 * number).took(10);
    }
    script.range("long ".repeat(100)).at(1_000_000);
    let slices = &Traces::of([script]).timeline("0.gtrace")["slices"];
    assert_eq!(items(slices).len(), 17_006);
    assert_eq!(named(slices, "second")[0]["duration_ns"], 200);
    assert_eq!(named(slices, "name 16999")[0]["duration_ns"], 10);
    assert_eq!(named(slices, "cudaDeviceReset")[0]["args"]["result"], "did not return");
}

#[test]
fn the_exports_of_a_real_program_agree_with_its_report() {
    let traces = Traces(Scratch::new());
    let program = traces.0.compile("device_work.c", ["-lOpenCL"]);
    traces
        .0
        .command(program)
        .trace_to(traces.0.path("0.gtrace"))
        .traced_with(&["--device"])
        .success();
    let (report, slices) = (traces.json("report 0.gtrace"), &traces.timeline("0.gtrace")["slices"]);
    let (kernels, reported) = (named(slices, "scale"), named(&report["kernels"], "scale")[0]);
    let total_ns: u64 = kernels.iter().map(|kernel| kernel["duration_ns"].as_u64().unwrap()).sum();
    assert_eq!((kernels.len(), json!(total_ns)), (50, reported["total_ns"].clone()));
    assert!(kernels.iter().all(|kernel| kernel["queued_by"]["name"] == "clEnqueueNDRangeKernel"));
    let arguments = &named(slices, "clEnqueueNDRangeKernel")[0]["args"]["kernel_args"];
    assert!(arguments.as_str().unwrap().ends_with("by=1.0"), "{arguments}");

    traces.run("export 0.gtrace --format parquet -o .");
    let tables = traces.sql(
        "SELECT count(*) FROM 'calls*.parquet';
         SELECT sum(d.duration_ns), any_value(c.kernel_args->>1) FROM 'device.parquet' d
         JOIN 'calls.parquet' c ON c.start_ns = d.call_start_ns WHERE c.kernel = 'scale'",
    );
    assert_eq!(tables, json!([[[report["total_calls"]]], [[total_ns, "1.0"]]]));
    let text = traces.run("report 0.gtrace --by build").stdout;
    assert!(text.contains("-DWHY=1") && text.contains("missing_name"), "{text}");
}

#[test]
fn the_documented_queries_work_on_the_documented_columns() {
    let (traces, manual) = (Traces::job(), include_str!("../../docs/exports.md"));
    std::fs::create_dir(traces.0.path("job")).unwrap();
    std::fs::write(traces.0.path("job/calls-2.parquet"), "left by a longer export").unwrap();
    traces.run("export 0.gtrace 1.gtrace 2.gtrace --format parquet -o job");
    let blocks = manual.split("```sql\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let answers = traces.sql(&blocks.collect::<String>());
    let lines = items(&answers).iter().map(|rows| format!("{rows}\n"));
    insta::assert_snapshot!(lines.collect::<String>());

    let columns =
        traces.sql("SELECT DISTINCT name FROM parquet_schema('job/*') WHERE type NOTNULL");
    assert!(items(&columns[0]).len() > 20);
    for column in items(&columns[0]).iter().map(|row| row[0].as_str().unwrap()) {
        assert!(manual.contains(&format!("`{column}`")), "{column} is not documented");
    }
}

#[test]
fn tables_longer_than_a_row_group_are_whole() {
    let mut script = Script::new();
    for number in 0..30_000 {
        script.range(format!("{:>1000}", number % 7)).at(10 * number).took(number % 10);
    }
    let traces = Traces::of([script]);
    traces.run("export 0.gtrace --format parquet -o .");
    let tables = traces.sql(
        "SELECT count(DISTINCT row_group_id) FROM parquet_metadata('ranges.parquet');
         SELECT count(*) FROM 'ranges.parquet'
         WHERE trim(name)::INT = start_ns // 10 % 7 AND duration_ns = start_ns // 10 % 10",
    );
    assert_eq!(tables, json!([[[2]], [[30_000]]]));
}

#[test]
fn an_export_never_replaces_a_trace() {
    let traces = Traces::job();
    std::fs::rename(traces.0.path("2.gtrace"), traces.0.path("renamed")).unwrap();
    for (format, output) in
        [("perfetto", "1.gtrace"), ("chrome", "renamed"), ("parquet", "renamed")]
    {
        traces.command(&format!("export 0.gtrace --format {format} -o {output}")).run().exits(2);
        assert_eq!(traces.json(&format!("report {output}"))["complete"], true);
    }
}
