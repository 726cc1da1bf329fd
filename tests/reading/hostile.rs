//! Whatever a traced program calls things stays text.

use crate::*;

pub const NAME: &str =
    "=1+1\x1b[2J\u{9b}\u{202e}\n</td><script>document.title=1</script><img src=x>\"'`|\\|[a](b)";
/// As everything for people shows it.
pub const SHOWN: &str =
    r#"=1+1\u{1b}[2J\u{9b}\u{202e}\n</td><script>document.title=1</script><img src=x>"'`|\|[a](b)"#;
const NOT_UTF8: &[u8] = b"bad \xff\xfe bytes";

/// The name is in every place that a program has a say in.
pub fn traces() -> Traces {
    let mut script = Script::new();
    (script.run.command, script.run.host) = (vec![NAME.into()], NAME.into());
    let attributes = vec![(NAME.to_owned(), 1)];
    script.fact(Fact::Device(Device { api: Api::Cuda, id: 0, name: NAME.into(), attributes }));
    script.fact(Fact::Platform { name: NAME.into(), version: NAME.into() });
    script.fact(Fact::Name { of: Named::Stream, id: 0, name: NAME.into() });
    script.fact(Fact::Name { of: Named::Thread, id: 100, name: NAME.into() });
    script.fact(Fact::BuildLog { program: 5, log: NAME.into() });
    script.range(NAME).took(100_000);
    script.range(NOT_UTF8).depth(1).at(200);
    script.call("cudaMalloc", json!({"devPtr": 0x1000, "size": 64})).frame(NAME, NAME, 1);
    for _ in 0..2 {
        script.call("cudaLaunchKernel", json!({})).kernel(NAME).frame(NAME, NAME, 2);
        script.work(WorkKind::Kernel).kernel(NAME).took(500);
        script.call("cudaFree", json!({"devPtr": 0x1000})).frame(NAME, NAME, 3);
    }
    let build = script.call("clBuildProgram", json!({"program": 5, "options": NAME}));
    build.status(-11).frame(NAME, NAME, 4).thread(101);
    Traces::of([script])
}

#[test]
fn nothing_that_is_printed_acts_on_a_terminal() {
    let traces = traces();
    let reports =
        ["text", "json", "markdown", "html"].map(|format| format!("report --format {format}"));
    let tables = ["kernel", "range", "site", "gap", "build", "limit", "rank", "stream"]
        .map(|table| format!("report --format csv --by {table}"));
    let dumps = ["calls", "ranges", "device"].map(|track| {
        ["text", "jsonl"].map(|format| format!("dump --track {track} --format {format}"))
    });
    for line in reports.iter().chain(&tables).chain(dumps.as_flattened()) {
        let Outcome { stdout, stderr, .. } = traces.run(&format!("{line} 0.gtrace"));
        let is_active = |c: char| (c.is_control() && c != '\n') || c == '\u{202e}';
        assert!(stdout.contains("=1+1") && !(stdout + &stderr).contains(is_active), "{line}");
    }
}

#[test]
fn formats_for_programs_keep_the_name_exactly() {
    let (traces, mended) = (traces(), String::from_utf8_lossy(NOT_UTF8));
    let report = traces.json("report 0.gtrace");
    let slices = &traces.timeline("0.gtrace")["slices"];
    for name in [NAME, &mended] {
        assert_eq!(named(&report["ranges"], name).len(), 1);
        assert_eq!(named(slices, name)[0]["category"], "nvtx");
    }
    traces.run("export 0.gtrace --format parquet -o .");
    let names = traces.sql("SELECT name FROM 'ranges.parquet' ORDER BY name");
    assert_eq!(names, json!([[[NAME], [mended]]]));
}

#[test]
fn a_spreadsheet_gets_no_formula_and_markdown_no_markup() {
    let traces = traces();
    let table = traces.run("report 0.gtrace --format csv --by range").stdout;
    let row = csv::Reader::from_reader(table.as_bytes()).records().next().unwrap().unwrap();
    assert_eq!(row.iter().next_back(), Some(&*format!("'{SHOWN}")));
    insta::assert_snapshot!(traces.run("report 0.gtrace --format markdown").stdout);
}
