//! The Parquet tables. `docs/exports.md` gives their schema, and queries rely on it.

use anyhow::Result;
use gputrace_analyzer::{Block, Location, Query};
use gputrace_apis::Value;
use gputrace_export::table::Column::{self, Number, Text};
use gputrace_export::table::{Cell, TableWriter};
use gputrace_formats::spans::{Template, Track};
use serde::Serialize;
use std::path::Path;

const PROCESS: [Column; 3] = [Text("host"), Number("rank"), Number("pid")];
const SPAN: [Column; 2] = [Number("tid"), Text("name")];
const SITE: [Column; 4] =
    [Text("site_function"), Text("site_file"), Number("site_line"), Text("site_module")];
const TIMES: [Column; 2] = [Number("start_ns"), Number("duration_ns")];
const CALL: [Column; 7] = [
    Text("api"),
    Number("depth"),
    Text("result"),
    Number("failed"),
    Text("args"),
    Text("kernel"),
    Text("kernel_args"),
];
const RANGE: [Column; 2] = [Text("kind"), Number("depth")];
const WORK: [Column; 5] =
    [Text("kind"), Number("device"), Number("stream"), Number("bytes"), Number("call_start_ns")];

/// Returns how many spans it wrote.
pub fn write(query: &Query, folder: &Path) -> Result<u64> {
    std::fs::create_dir_all(folder)?;
    let create = |name: &str, columns: &[&[Column]]| -> Result<TableWriter> {
        Ok(TableWriter::new(
            super::create(&folder.join(format!("{name}.parquet")))?,
            &columns.concat(),
        )?)
    };
    let mut rows = 0;
    let tables: [(_, _, &[Column], &[Column]); 3] = [
        ("calls", Track::Calls, &SITE, &CALL),
        ("ranges", Track::Ranges, &[], &RANGE),
        ("device", Track::Device, &SITE, &WORK),
    ];
    for (name, track, site, own) in tables {
        let mut table = create(name, &[&TIMES, &PROCESS, &SPAN, site, own])?;
        query.log(track, cells, |entry| {
            let times = [Some(entry.start_ns), entry.duration_ns].map(Cell::number);
            // The last column of calls and of device work may differ within a template.
            let last = match entry.arguments {
                [] => Cell::number(entry.call_start_ns),
                set => json(&set.iter().map(|argument| &argument.value).collect::<Vec<_>>()),
            };
            rows += 1;
            table.row(times.iter().chain(entry.described).chain([&last]))
        })?;
        table.finish()?;
    }
    let mut memory = create("memory", &[&PROCESS, &[Number("at_ns"), Number("bytes")]])?;
    let from_ns = query.filter.window.as_ref().map_or(0, |window| window.start);
    query.memory_changes(|block, at_ns, bytes| match at_ns < from_ns {
        true => Ok(()),
        false => {
            memory.row(process(block).iter().chain(&[Some(at_ns), Some(bytes)].map(Cell::number)))
        }
    })?;
    memory.finish()?;
    Ok(rows)
}

fn process(block: Block) -> [Cell; 3] {
    [
        Cell::text(Some(block.member.host())),
        Cell::number(block.member.rank()),
        Cell::number(Some(block.pid())),
    ]
}

fn site(site: Option<Location>) -> [Cell; 4] {
    let Some(Location { function, file, line, module, .. }) = site else {
        return [const { Cell::Null }; 4];
    };
    [Cell::text(function), Cell::text(file), Cell::number(line), Cell::text(Some(module))]
}

fn json(value: &impl Serialize) -> Cell {
    Cell::text(serde_json::to_string(value).ok())
}

/// An enum under the name that it has in JSON.
fn word(value: impl Serialize) -> Cell {
    Cell::text(serde_json::to_value(value).ok().as_ref().and_then(|value| value.as_str()))
}

fn cells(block: Block, span: &Template) -> Option<Vec<Cell>> {
    let number = |number: u64| Cell::number(Some(number));
    let mut cells = Vec::from(process(block));
    cells.extend([number(span.key.tid.into()), Cell::text(Some(block.name(span)))]);
    match block.track() {
        Track::Calls => {
            let call = block.call_record(span);
            cells.extend(site(call.site));
            cells.extend([
                word(call.api),
                number(call.depth.into()),
                Cell::text((call.result != Value::Absent).then(|| call.result.to_string())),
                number(block.failed(span).into()),
                json(&call.args),
                Cell::text(call.kernel),
            ]);
            cells.extend((!call.kernel_args.is_empty()).then(|| json(&call.kernel_args)));
        }
        Track::Ranges => {
            cells.extend([word(block.range_record(span).kind), number(span.key.depth.into())])
        }
        Track::Device => {
            let work = block.work_record(span)?;
            cells.extend(site(work.site));
            cells.extend([
                word(work.kind),
                number(work.device),
                number(work.stream),
                number(work.bytes),
            ]);
        }
    }
    Some(cells)
}
