//! What the commands write.

use super::*;
use support::{Cmd, repo_path, tool};

fn worse() -> Script {
    steps(900_000, |script| {
        script.call("cudaDeviceSynchronize", json!({})).line("app.cu", 12);
    })
}

#[test]
fn the_baseline_is_a_short_readable_file() {
    insta::assert_snapshot!(Project::new().read("baseline.json"));
}

#[test]
fn one_decision_is_written_in_every_format() {
    let project = Project::new();
    project.write(
        "gputrace.toml",
        "[[gate.budget]]\nfunction = ['cudaMemcpy', 'cudaLaunch*']\np99 = '50us'",
    );
    let outcome =
        project.gate(&worse(), "--markdown gate.md --junit gate.xml --json gate.json").exits(1);
    insta::assert_snapshot!("text", outcome.stdout);
    insta::assert_snapshot!("markdown", project.read("gate.md"));
    insta::assert_snapshot!("junit", project.read("gate.xml"));
    let json: Value = serde_json::from_str(&project.read("gate.json")).unwrap();
    let copy = (json["verdicts"].as_array().unwrap().iter())
        .find(|verdict| verdict["name"] == "cudaMemcpy")
        .unwrap();
    assert_eq!(
        (&json["decision"], &copy["old"], &copy["new"]),
        (&json!("regression"), &json!(40_000), &json!(900_000))
    );
    assert!(copy["interval"][0].as_f64() < copy["change"].as_f64() && copy["detectable"].is_f64());
}

#[test]
fn a_diff_shows_changes_either_way_and_does_not_fail() {
    let project = Project::new();
    project.write("worse.gtrace", worse().bytes());
    let both = ["usual.gtrace worse.gtrace", "worse.gtrace usual.gtrace"]
        .map(|traces| project.run(&format!("diff {traces}")).success().stdout);
    insta::assert_snapshot!(both.join("\n"));
    let json = project.run("diff usual.gtrace worse.gtrace --format json").success().stdout;
    let times = &serde_json::from_str::<Value>(&json).unwrap()["times"];
    let copies = json!({"kind": "function", "name": "cudaMemcpy", "count": [20, 20], "total_ns": [800_000, 18_000_000]});
    assert_eq!(
        (&times["totals"][0], &times["on_device_ns"]),
        (&copies, &json!([600_000, 600_000]))
    );
}

#[test]
fn a_programs_words_stay_text() {
    const NAME: &str = "a|b`<img src=x>&\"\x1b[2J\n@someone\u{ffff}";
    let project = Project::new();
    let with_range = |range_ns| {
        steps(40_000, move |script| {
            script.range(NAME).took(range_ns);
        })
    };
    project.write("usual.gtrace", with_range(1000).bytes());
    project.run("baseline -o baseline.json usual.gtrace").success();
    for (range_ns, status, markdown) in
        [(9_000_000, 1, "`range a|b'<img"), (1000, 0, "| `range a\\|b'<img")]
    {
        let outcome = project
            .gate(&with_range(range_ns), "--markdown gate.md --junit gate.xml")
            .exits(status);
        assert!(
            outcome.stdout.contains("\\u{1b}[2J\\n@someone")
                && project.read("gate.md").contains(markdown),
            "{outcome}"
        );
        let parse = "import sys, xml.etree.ElementTree as E; print([c.get('name') for c in E.parse(sys.argv[1]).iter()])";
        let names = Cmd::new(tool("python3"))
            .args(["-c", parse])
            .arg(project.0.path("gate.xml"))
            .run()
            .success();
        assert!(names.stdout.contains("a|b`<img src=x>&\""), "{names}");
    }
}

#[test]
fn the_github_action_reports_and_fails_as_the_gate_does() {
    let project = Project::new();
    project.write("new 1.gtrace", worse().bytes());
    let binaries = std::path::Path::new(GPUTRACE).parent().unwrap();
    for (traces, status, decision) in [
        ("usual.gtrace", 0, "pass"),
        ("new*.gtrace", 1, "regression"),
        ("none*", 2, "cannot_judge"),
    ] {
        project.write("output", "");
        (project.0.command(repo_path("scripts/github-gate")))
            .env("PATH", format!("{}:/usr/bin:/bin", binaries.display()))
            .env("RUNNER_TEMP", project.0.root())
            .env("GITHUB_OUTPUT", "output")
            .env("GITHUB_STEP_SUMMARY", "summary")
            .env("GATE_OLD", "")
            .env("GATE_BASELINE", "baseline.json")
            .env("GATE_TRACES", traces)
            .run()
            .exits(status);
        assert!(project.read("output").starts_with(&format!("decision={decision}\n")));
    }
    assert_eq!(project.read("summary").matches("### gputrace: ").count(), 3);
}
