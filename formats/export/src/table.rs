//! A Parquet file of whole numbers and text, any of which may be null, written row by row.

use parquet::basic::{Compression, Encoding};
use parquet::data_type::{ByteArray, ByteArrayType, DataType, Int64Type};
use parquet::errors::Result;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::parser::parse_message_type;
use std::fs::File;
use std::io;
use std::ops::Range;

/// Bounds the memory, as rows are held until their group is written.
const GROUP_BYTES: usize = 24 << 20;
/// A file's footer describes each of its groups, and is held until the file ends.
const FILE_GROUPS: usize = 1024;
const BATCH_ROWS: usize = 1024;
const NULL: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub enum Column {
    /// A number that seldom repeats, so that a dictionary would not pay.
    Time(&'static str),
    Number(&'static str),
    Text(&'static str),
}

/// Neighbouring cells of a row, each as its length and its bytes. Many rows can share them.
#[derive(Clone, Default)]
pub struct Cells(Vec<u8>);

impl Cells {
    /// The upper half of `u64` comes out negative, as Spark has no unsigned numbers.
    #[inline]
    pub fn number(&mut self, number: Option<impl Into<u64>>) -> &mut Self {
        self.push(number.map(|number| number.into().to_le_bytes()))
    }

    pub fn text(&mut self, text: Option<impl AsRef<str>>) -> &mut Self {
        self.push(text.as_ref().map(|text| text.as_ref()))
    }

    #[inline]
    fn push(&mut self, bytes: Option<impl AsRef<[u8]>>) -> &mut Self {
        let bytes = bytes.as_ref().map(AsRef::as_ref);
        self.0.extend(bytes.map_or(NULL, |bytes| bytes.len() as u32).to_le_bytes());
        bytes.into_iter().for_each(|bytes| self.0.extend_from_slice(bytes));
        self
    }

    #[inline]
    pub fn join(&mut self, more: &Cells) -> &mut Self {
        self.0.extend_from_slice(&more.0);
        self
    }
}

pub struct TableWriter {
    file: SerializedFileWriter<File>,
    columns: Vec<Column>,
    row: Cells,
    /// For each column, the cells of the present group.
    held: Vec<Vec<u8>>,
    held_bytes: usize,
}

impl TableWriter {
    pub fn new(file: File, columns: &[Column]) -> io::Result<TableWriter> {
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            // It would be held until the file ends.
            .set_offset_index_disabled(true);
        let mut fields = String::new();
        for column in columns {
            properties = match *column {
                Column::Time(name) => properties
                    .set_column_dictionary_enabled(name.into(), false)
                    .set_column_encoding(name.into(), Encoding::DELTA_BINARY_PACKED),
                Column::Number(_) => properties,
                Column::Text(name) => {
                    properties.set_column_statistics_enabled(name.into(), EnabledStatistics::None)
                }
            };
            fields += &match column {
                Column::Time(name) | Column::Number(name) => format!("optional int64 {name};"),
                Column::Text(name) => format!("optional binary {name} (STRING);"),
            };
        }
        let schema = parse_message_type(&format!("message gputrace {{ {fields} }}"))?;
        Ok(TableWriter {
            file: SerializedFileWriter::new(file, schema.into(), properties.build().into())?,
            columns: columns.into(),
            row: Cells::default(),
            held: vec![Vec::new(); columns.len()],
            held_bytes: 0,
        })
    }

    /// `fill` must add a cell of the right kind for each column.
    pub fn row(&mut self, fill: impl FnOnce(&mut Cells) -> &mut Cells) -> io::Result<()> {
        self.row.0.clear();
        let mut rest = &fill(&mut self.row).0[..];
        self.held_bytes += rest.len();
        for column in &mut self.held {
            let cells = rest;
            take_cell(&mut rest);
            column.extend_from_slice(&cells[..cells.len() - rest.len()]);
        }
        if self.held_bytes >= GROUP_BYTES {
            self.write_group()?;
        }
        Ok(())
    }

    /// Further rows should go into another file.
    pub fn is_full(&self) -> bool {
        self.file.flushed_row_groups().len() >= FILE_GROUPS
    }

    fn write_group(&mut self) -> Result<()> {
        let mut group = self.file.next_row_group()?;
        for (column, held) in self.columns.iter().zip(&mut self.held) {
            let Some(writer) = group.next_column()? else { break };
            if let Column::Text(_) = column {
                let all = ByteArray::from(&held[..]);
                write_column::<ByteArrayType>(writer, held, |place| {
                    all.slice(place.start, place.len())
                })
            } else {
                write_column::<Int64Type>(writer, held, |place| {
                    held[place].try_into().map_or(0, i64::from_le_bytes)
                })
            }?;
            held.clear();
        }
        self.held_bytes = 0;
        group.close().map(drop)
    }

    pub fn finish(mut self) -> io::Result<()> {
        if self.held_bytes > 0 {
            self.write_group()?;
        }
        Ok(self.file.close().map(drop)?)
    }
}

/// Returns the length of its value, unless it is null.
#[inline]
fn take_cell(cells: &mut &[u8]) -> Option<usize> {
    let (length, rest) = cells.split_first_chunk().expect("a row has a cell for each column");
    let length = Some(u32::from_le_bytes(*length)).filter(|length| *length != NULL);
    *cells = &rest[length.unwrap_or(0) as usize..];
    Some(length? as usize)
}

/// `value` is given a place in `cells`.
fn write_column<T: DataType>(
    mut writer: SerializedColumnWriter,
    cells: &[u8],
    value: impl Fn(Range<usize>) -> T::T,
) -> Result<()> {
    let (mut rest, mut values, mut is_present) = (cells, Vec::new(), Vec::new());
    while !rest.is_empty() {
        let (length, end) = (take_cell(&mut rest), cells.len() - rest.len());
        is_present.push(i16::from(length.is_some()));
        values.extend(length.map(|length| value(end - length..end)));
        if is_present.len() == BATCH_ROWS || rest.is_empty() {
            writer.typed::<T>().write_batch(&values, Some(&is_present), None)?;
            values.clear();
            is_present.clear();
        }
    }
    writer.close()
}
