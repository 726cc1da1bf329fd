//! `seed FOLDER TRACE...` turns real traces into inputs for the `trace_file` target.

use gputrace_formats::Trace;
// Instrumented code needs its callbacks.
use libfuzzer_sys as _;
use std::{env, error::Error, fs, path::PathBuf};

fn main() -> Result<(), Box<dyn Error>> {
    let mut paths = env::args_os().skip(1).map(PathBuf::from);
    let folder = paths.next().ok_or("usage: seed FOLDER TRACE...")?;
    let mut seeds = 0;
    for path in paths {
        let input = gputrace_fuzz::unpack(&fs::read(&path)?);
        // An input has no room for the longest columns.
        let trace = Trace::open(gputrace_fuzz::pack(&input))?;
        let is_readable = |chunk| trace.spans(chunk, &mut Default::default()).is_ok();
        if trace.chunks.iter().any(is_readable) {
            fs::write(folder.join(path.file_name().ok_or("not a file")?), input)?;
            seeds += 1;
        }
    }
    // If the format moved on without this crate, the fuzzer would only ever see damage.
    assert!(seeds > 0, "none of the traces survives being unpacked and packed");
    Ok(())
}
