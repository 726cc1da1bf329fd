//! A Parquet file of whole numbers and text, any of which may be null, written row by row.

use parquet::basic::{Compression, Encoding};
use parquet::data_type::{ByteArray, ByteArrayType, DataType, Int64Type};
use parquet::errors::Result;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::parser::parse_message_type;
use std::fs::File;
use std::io;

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
#[derive(Default)]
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

    pub fn join(&mut self, more: &Cells) -> &mut Self {
        self.0.extend_from_slice(&more.0);
        self
    }
}

pub struct TableWriter {
    file: SerializedFileWriter<File>,
    columns: Vec<Column>,
    held: Cells,
    /// For each row that is held, where its first unwritten cell is.
    cursors: Vec<usize>,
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
            held: Cells::default(),
            cursors: Vec::new(),
        })
    }

    /// `fill` must add a cell of the right kind for each column.
    pub fn row(&mut self, fill: impl FnOnce(&mut Cells) -> &mut Cells) -> io::Result<()> {
        self.cursors.push(self.held.0.len());
        if fill(&mut self.held).0.len() >= GROUP_BYTES {
            self.write_group()?;
        }
        Ok(())
    }

    /// Further rows should go into another file.
    pub fn is_full(&self) -> bool {
        self.file.flushed_row_groups().len() >= FILE_GROUPS
    }

    fn write_group(&mut self) -> Result<()> {
        let next = Vec::with_capacity(self.held.0.len() / 8 * 9);
        let held = ByteArray::from(std::mem::replace(&mut self.held.0, next));
        let (mut group, bytes) = (self.file.next_row_group()?, held.data());
        for column in &self.columns {
            let Some(writer) = group.next_column()? else { break };
            let cursors = &mut self.cursors[..];
            match column {
                Column::Text(_) => {
                    write_column::<ByteArrayType>(writer, bytes, cursors, |at, length| {
                        held.slice(at, length)
                    })
                }
                _ => write_column::<Int64Type>(writer, bytes, cursors, |at, _| {
                    i64::from_le_bytes(word(bytes, at))
                }),
            }?;
        }
        self.cursors.clear();
        group.close().map(drop)
    }

    pub fn finish(mut self) -> io::Result<()> {
        if !self.cursors.is_empty() {
            self.write_group()?;
        }
        Ok(self.file.close().map(drop)?)
    }
}

fn word<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    *bytes[at..].first_chunk().expect("a row has a cell for each column")
}

/// Takes the next cell of each row. `value` gets the place and the length of its bytes.
fn write_column<T: DataType>(
    mut writer: SerializedColumnWriter,
    bytes: &[u8],
    cursors: &mut [usize],
    value: impl Fn(usize, usize) -> T::T,
) -> Result<()> {
    let (mut values, mut is_present) = (Vec::new(), Vec::new());
    for batch in cursors.chunks_mut(BATCH_ROWS) {
        for cursor in batch {
            let length = u32::from_le_bytes(word(bytes, *cursor));
            *cursor += size_of::<u32>();
            is_present.push(i16::from(length != NULL));
            if length != NULL {
                values.push(value(*cursor, length as usize));
                *cursor += length as usize;
            }
        }
        writer.typed::<T>().write_batch(&values, Some(&is_present), None)?;
        values.clear();
        is_present.clear();
    }
    writer.close()
}
