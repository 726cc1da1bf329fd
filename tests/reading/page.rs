//! The HTML page, in headless Chromium.

use crate::*;
use std::os::unix::fs::MetadataExt;

/// What the browser made of the page, as `probe.html` sees it from outside.
fn browse(traces: &Traces, arguments: &str) -> Value {
    let page = traces.run(&format!("report {arguments} --format html")).stdout;
    std::fs::write(traces.0.path("report.html"), page).unwrap();
    let probe = traces.0.path("probe.html");
    std::fs::write(&probe, include_str!("probe.html")).unwrap();
    // Chromium refuses to start its sandbox as root.
    let is_root = probe.metadata().unwrap().uid() == 0;
    let browser = (traces.0.command(tool("chromium")))
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"])
        .args(["--disable-background-networking", "--disable-component-update"])
        .args(["--allow-file-access-from-files", "--user-data-dir=profile", "--dump-dom"])
        .args(is_root.then_some("--no-sandbox"));
    let dom = browser.arg(probe).run().success().stdout;
    let seen = dom.split_once("<output>").and_then(|(_, rest)| rest.split_once("</output>"));
    let seen = percent_encoding::percent_decode_str(seen.expect(&dom).0).decode_utf8().unwrap();
    serde_json::from_str(&seen).unwrap()
}

#[test]
fn the_page_draws_its_figures_and_holds_the_findings() {
    let (traces, all) = (Traces::job(), "0.gtrace 1.gtrace 2.gtrace");
    let seen = browse(&traces, all);
    let figures = [
        "timeline",
        "latency distributions",
        "latency distributions",
        "bandwidth by size of transfer",
        "device memory over time",
    ];
    assert_eq!(seen["figures"], json!(figures));
    assert_eq!((&seen["active"], &seen["too_wide"]), (&json!([]), &json!(false)));
    let text = seen["text"].as_str().unwrap();
    assert!(text.contains("rank 1 lags") && text.contains("rank 2, stream 8"), "{text}");

    let checked = traces.command(&format!("check {all} --format json")).run().exits(1).stdout;
    let checked: Value = serde_json::from_str(&checked).unwrap();
    let findings = items(&checked["findings"]);
    assert_eq!(items(&seen["findings"]).len(), findings.len());
    for (shown, finding) in items(&seen["findings"]).iter().zip(findings) {
        assert!(shown.as_str().unwrap().ends_with(finding["message"].as_str().unwrap()), "{shown}");
    }

    let settings = format!("[check]\nignore = [{}]", findings[0]["rule"]);
    std::fs::write(traces.0.path("gputrace.toml"), settings).unwrap();
    let page = traces.run(&format!("report {all} --format html")).stdout;
    assert!(!page.contains(findings[0]["rule"].as_str().unwrap()));
}

#[test]
fn hostile_names_are_text_in_the_page() {
    let seen = browse(&hostile::traces(), "0.gtrace");
    assert_eq!((&seen["active"], &seen["title"]), (&json!([]), &json!("gputrace report")));
    assert!(items(&seen["cells"]).contains(&json!(hostile::SHOWN)), "{}", seen["cells"]);
}
