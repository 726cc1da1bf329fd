//! Budgets and settings in `gputrace.toml`.

use super::*;

fn with(config: &str, line: &str) -> Outcome {
    let project = Project::new();
    project.write("gputrace.toml", config);
    project.run(line)
}

#[test]
fn each_limit_holds_at_its_value_and_fails_below_it() {
    let project = Project::new();
    for (limit, at, below, name) in [
        ("function = 'cudaMemcpy*'\r\np99", "'40 µs'", "'0.039ms'", "cudaMemcpy"),
        ("function = ['cudaFree', 'cudaMemcpy']\ncount", "20", "19", "cudaMemcpy"),
        ("kernel = 'scale'\nmax", "'30us'", "'29us'", "void scale<float>(float*)"),
        ("kernel = 'scale'\ntotal", "'600us'", "'599us'", "void scale<float>(float*)"),
        ("range = 'step*'\np50", "'90us'", "'89us'", "step N"),
        ("synchronizations", "20", "19", "synchronizations"),
        ("allocations", "1", "0", "allocations"),
        ("bytes_copied", "'80 KiB'", "'80 kB'", "bytes-copied"),
        ("Peak-Memory", "'4096 B'", "'4 kB'", "peak-memory"),
    ] {
        project.write("gputrace.toml", format!("[[gate.budget]]\r\n{limit} = {at}"));
        project.run("gate usual.gtrace").success();
        project.write("gputrace.toml", format!("[[gate.budget]]\r\n{limit} = {below}"));
        assert_eq!(regressed(&project.run("gate usual.gtrace --format json").exits(1)), [name]);
    }
}

#[test]
fn a_function_can_be_forbidden_but_a_misspelt_one_cannot() {
    let forbid = |name| {
        with(&format!("[[gate.budget]]\nfunction = '{name}'\ncount = 0"), "gate usual.gtrace")
    };
    forbid("cudaDeviceSynchronize").success();
    forbid("cudaMemcpy").exits(1);
    assert_refused(
        forbid("cudaDeviceSynchronise"),
        "gputrace.toml:1: the budget for `cudaDeviceSynchronise` matches no function",
    );
}

#[test]
fn mistakes_name_their_line() {
    let messages = [
        "[gate]\nthreshold = 10",
        "[gate]\ntreshold = '10%'",
        "[gate]\nwarm-up = 5",
        "[gate]\nstatistic = 'p95'",
        "[[gate.budget]]\nfunction = 'cudaMemcpy'\np99 = 50",
        "[[gate.budget]]\nfunction = 'cudaMemcpy'",
        "[[gate.budget]]\np99 = '50us'",
        "[[gate.budget]]\nfunction = 'cudaMalloc'\npeak-memory = '1 GB'",
        "[[gate.budget]]\npeak-memory = 1024",
        "\n\n[[gate.budget]]\nkernel = 'blur'\np50 = '1ms'\np99 = '2ms'",
        "[gate]\nwarm-up = '1s'\n[[gate.budget]]\nfunction = 'cudaMemcpy'\np50 = '1ms'",
        "[[gate.budget]]\ntransfer = 'upload'\ncount = 1",
        "",
    ]
    .map(|config| with(config, "gate usual.gtrace").exits(2).stderr);
    insta::assert_snapshot!(messages.concat());
}

#[test]
fn counts_can_be_ignored_or_given_room() {
    let (project, more) = (
        Project::new(),
        steps(40_000, |script| {
            script.call("cudaDeviceSynchronize", json!({}));
        }),
    );
    project.gate(&more, "").exits(1);
    project.write("gputrace.toml", "[gate]\nignore = 'cudaDevice*'\ncount-tolerance = '99 %'");
    assert_eq!(regressed(&project.gate(&more, "--format json")), ["synchronizations"]);
    project.write("gputrace.toml", "[gate]\nignore = 'cudaDevice*'\ncount-tolerance = '100 %'");
    project.gate(&more, "").success();
}

#[test]
fn a_new_finding_fails_unless_findings_are_off() {
    let project = Project::new();
    let fills = |bytes: u64| {
        steps(40_000, move |script| {
            script
                .call("cudaMemset", json!({"devPtr": 0x10_0000, "count": bytes}))
                .line("app.cu", 12);
        })
    };
    project.write("usual.gtrace", fills(4096).bytes());
    project.run("baseline -o baseline.json usual.gtrace").success();
    let found = verdicts(&project.gate(&fills(4100), "--format json").exits(1), "regressed");
    assert_eq!(
        (found.len(), &found[0]["kind"], &found[0]["sites"][0]["line"]),
        (1, &json!("finding"), &json!(12))
    );
    project.write("gputrace.toml", "[gate]\nfindings = 'never'");
    project.gate(&fills(4100), "").success();
}

#[test]
fn a_transfers_words_may_be_joined_in_any_way() {
    let (project, mut script) = (Project::new(), usual());
    script.work(WorkKind::HostToDevice).took(2000);
    project.write("new.gtrace", script.bytes());
    for name in ["host to device", "host_to_device", "Host-To-*"] {
        project.write("gputrace.toml", format!("[[gate.budget]]\ntransfer = '{name}'\ncount = 0"));
        assert_eq!(regressed(&project.run("gate new.gtrace --format json")), ["host to device"]);
    }
}

#[test]
fn a_misspelt_ignore_is_noted() {
    let config = "[gate]\nignore = ['peak-memroy', 'cudaMemset', 'leak', 'scale']";
    let text = with(config, "gate --baseline baseline.json usual.gtrace").success().stdout;
    assert_eq!(
        text.lines().filter(|line| line.starts_with("note")).collect::<Vec<_>>(),
        ["note: `peak-memroy` in `ignore` matches nothing; the nearest is `peak-memory`"]
    );
}
