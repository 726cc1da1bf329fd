//! A Parquet file of whole numbers and text, any of which may be null, written row by row.

use parquet::basic::Compression;
use parquet::data_type::{ByteArray, ByteArrayType, Int64Type};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use std::fs::File;
use std::io;

/// Bounds the memory, as rows are held until their group is written.
const GROUP_ROWS: usize = 1 << 17;
const GROUP_TEXT_BYTES: usize = 64 << 20;

#[derive(Clone, Copy)]
pub enum Column {
    Number(&'static str),
    Text(&'static str),
}

/// Cheap to clone. One of the wrong kind for its column is null.
#[derive(Clone)]
pub enum Cell {
    Null,
    Number(i64),
    Text(ByteArray),
}

impl Cell {
    /// The upper half of `u64` comes out negative, as Spark has no unsigned numbers.
    pub fn number(number: Option<impl Into<u64>>) -> Cell {
        number.map_or(Cell::Null, |number| Cell::Number(number.into() as i64))
    }

    pub fn text(text: Option<impl Into<String>>) -> Cell {
        text.map_or(Cell::Null, |text| Cell::Text(text.into().into_bytes().into()))
    }
}

struct Held {
    column: Column,
    is_present: Vec<i16>,
    numbers: Vec<i64>,
    texts: Vec<ByteArray>,
}

pub struct TableWriter {
    file: SerializedFileWriter<File>,
    held: Vec<Held>,
    rows: usize,
    text_bytes: usize,
}

impl TableWriter {
    pub fn new(file: File, columns: &[Column]) -> io::Result<TableWriter> {
        let fields = columns.iter().map(|column| match column {
            Column::Number(name) => format!("optional int64 {name};"),
            Column::Text(name) => format!("optional binary {name} (STRING);"),
        });
        let schema =
            parse_message_type(&format!("message gputrace {{ {} }}", fields.collect::<String>()))?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let held = columns.iter().map(|&column| Held {
            column,
            is_present: Vec::new(),
            numbers: Vec::new(),
            texts: Vec::new(),
        });
        Ok(TableWriter {
            file: SerializedFileWriter::new(file, schema.into(), properties.into())?,
            held: held.collect(),
            rows: 0,
            text_bytes: 0,
        })
    }

    /// Missing cells are null.
    pub fn row<'c>(&mut self, cells: impl IntoIterator<Item = &'c Cell>) -> io::Result<()> {
        let mut cells = cells.into_iter();
        for held in &mut self.held {
            match (held.column, cells.next()) {
                (Column::Number(_), Some(Cell::Number(number))) => held.numbers.push(*number),
                (Column::Text(_), Some(Cell::Text(text))) => {
                    self.text_bytes += text.len();
                    held.texts.push(text.clone());
                }
                _ => {
                    held.is_present.push(0);
                    continue;
                }
            }
            held.is_present.push(1);
        }
        self.rows += 1;
        if self.rows == GROUP_ROWS || self.text_bytes >= GROUP_TEXT_BYTES {
            self.write_group()?;
        }
        Ok(())
    }

    fn write_group(&mut self) -> io::Result<()> {
        let mut group = self.file.next_row_group()?;
        for held in &mut self.held {
            let (Some(mut column), levels) = (group.next_column()?, Some(&held.is_present[..]))
            else {
                break;
            };
            match held.column {
                Column::Number(_) => {
                    column.typed::<Int64Type>().write_batch(&held.numbers, levels, None)?
                }
                Column::Text(_) => {
                    column.typed::<ByteArrayType>().write_batch(&held.texts, levels, None)?
                }
            };
            column.close()?;
            held.is_present.clear();
            held.numbers.clear();
            held.texts.clear();
        }
        (self.rows, self.text_bytes) = (0, 0);
        Ok(group.close().map(drop)?)
    }

    pub fn finish(mut self) -> io::Result<()> {
        if self.rows > 0 {
            self.write_group()?;
        }
        Ok(self.file.close().map(drop)?)
    }
}
