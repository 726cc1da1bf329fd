//! The Parquet tables. `docs/exports.md` gives their schema, and queries rely on it.

use anyhow::Result;
use gputrace_analyzer::{Block, Location, Query};
use gputrace_apis::Value;
use gputrace_export::table::Column::{self, Number, Text, Time};
use gputrace_export::table::{Cells, TableWriter};
use gputrace_formats::spans::{Template, Track};
use serde::Serialize;
use std::path::{Path, PathBuf};

const PROCESS: [Column; 3] = [Text("host"), Number("rank"), Number("pid")];
const SPAN: [Column; 2] = [Number("tid"), Text("name")];
const SITE: [Column; 4] =
    [Text("site_function"), Text("site_file"), Number("site_line"), Text("site_module")];
const TIMES: [Column; 2] = [Time("start_ns"), Time("duration_ns")];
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
    [Text("kind"), Number("device"), Number("stream"), Number("bytes"), Time("call_start_ns")];

/// Returns how many spans it wrote.
pub fn write(query: &Query, folder: &Path) -> Result<u64> {
    std::fs::create_dir_all(folder)?;
    let mut rows = 0;
    let tables: [(_, _, &[Column], &[Column]); 3] = [
        ("calls", Track::Calls, &SITE, &CALL),
        ("ranges", Track::Ranges, &[], &RANGE),
        ("device", Track::Device, &SITE, &WORK),
    ];
    for (name, track, site, own) in tables {
        let mut table = Table::new(folder, name, &[&TIMES, &PROCESS, &SPAN, site, own])?;
        query.log(track, describe, |entry| {
            rows += 1;
            table.row(|row| {
                let Shared { cells, kernel_args } = entry.described;
                row.number(Some(entry.start_ns)).number(entry.duration_ns).join(cells);
                match (track, entry.arguments) {
                    (Track::Calls, []) => row.text(kernel_args.as_ref()),
                    (Track::Calls, set) => {
                        row.text(json(&set.iter().map(|it| &it.value).collect::<Vec<_>>()))
                    }
                    (Track::Device, _) => row.number(entry.call_start_ns),
                    (Track::Ranges, _) => row,
                }
            })
        })?;
        table.writer.finish()?;
    }
    let mut memory = Table::new(folder, "memory", &[&PROCESS, &[Time("at_ns"), Number("bytes")]])?;
    query.memory_changes(|block, at_ns, bytes| {
        memory.row(|row| process(row, block).number(Some(at_ns)).number(Some(bytes)))
    })?;
    memory.writer.finish()?;
    Ok(rows)
}

/// `calls.parquet`, and if that is not enough, `calls-2.parquet` and so on.
struct Table {
    stem: PathBuf,
    columns: Vec<Column>,
    parts: u32,
    writer: TableWriter,
}

fn part(stem: &Path, number: u32) -> PathBuf {
    let mut path = stem.as_os_str().to_owned();
    path.push(if number == 1 { ".parquet".into() } else { format!("-{number}.parquet") });
    path.into()
}

impl Table {
    fn new(folder: &Path, name: &str, columns: &[&[Column]]) -> Result<Table> {
        let (stem, columns) = (folder.join(name), columns.concat());
        // What is left of a longer export would be read as part of this one.
        let mut stale = (2..).map(|number| part(&stem, number)).take_while(|path| path.is_file());
        stale.try_for_each(std::fs::remove_file)?;
        let writer = TableWriter::new(super::create(&part(&stem, 1))?, &columns)?;
        Ok(Table { stem, columns, parts: 1, writer })
    }

    fn row(&mut self, fill: impl FnOnce(&mut Cells) -> &mut Cells) -> Result<()> {
        if self.writer.is_full() {
            self.parts += 1;
            let file = super::create(&part(&self.stem, self.parts))?;
            std::mem::replace(&mut self.writer, TableWriter::new(file, &self.columns)?).finish()?;
        }
        Ok(self.writer.row(fill)?)
    }
}

/// The same in every row of one template.
struct Shared {
    cells: Cells,
    kernel_args: Option<String>,
}

fn process<'c>(cells: &'c mut Cells, block: Block) -> &'c mut Cells {
    cells.text(Some(block.member.host())).number(block.member.rank()).number(Some(block.pid()))
}

fn site<'c>(cells: &'c mut Cells, site: Option<Location>) -> &'c mut Cells {
    cells
        .text(site.and_then(|site| site.function))
        .text(site.and_then(|site| site.file))
        .number(site.and_then(|site| site.line))
        .text(site.map(|site| site.module))
}

fn json(value: &impl Serialize) -> Option<String> {
    serde_json::to_string(value).ok()
}

/// An enum under the name that it has in JSON.
fn word(value: impl Serialize) -> Option<String> {
    Some(serde_json::to_value(value).ok()?.as_str()?.into())
}

fn describe(block: Block, span: &Template) -> Option<Shared> {
    let (mut cells, mut kernel_args) = (Cells::default(), None);
    process(&mut cells, block).number(Some(span.key.tid)).text(Some(block.name(span)));
    match block.track() {
        Track::Calls => {
            let call = block.call_record(span);
            kernel_args = (!call.kernel_args.is_empty()).then(|| json(&call.kernel_args)).flatten();
            site(&mut cells, call.site)
                .text(call.api.map(|api| api.name()))
                .number(Some(call.depth))
                .text((call.result != Value::Absent).then(|| call.result.to_string()))
                .number(Some(block.failed(span)))
                .text(json(&call.args))
                .text(call.kernel)
        }
        Track::Ranges => {
            cells.text(word(block.range_record(span).kind)).number(Some(span.key.depth))
        }
        Track::Device => {
            let work = block.work_record(span)?;
            site(&mut cells, work.site)
                .text(word(work.kind))
                .number(Some(work.device))
                .number(Some(work.stream))
                .number(Some(work.bytes))
        }
    };
    // A copy has no spare room, and a chunk has thousands.
    Some(Shared { cells: cells.clone(), kernel_args })
}
