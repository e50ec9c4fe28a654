//! A Parquet file, rewritten row by row as delimited text so that it is read like any other table.

mod cells;
mod guard;

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

use parquet::basic::ConvertedType;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::reader::RowIter;
use parquet::schema::types::{SchemaDescriptor, Type};

use self::guard::{GuardedFile, GuardedGroup};
use crate::FileError;

/// The magic number and the start of a page header. `PAR1` alone is also a light sensor's name.
pub const SIGNATURE: &[u8] = b"PAR1\x15";

const FILE_BYTES: u64 = 4 << 30;
const MOST_ROWS: i64 = 1 << 30;
const CHUNK_BYTES: usize = 64 << 10;
/// The parser recurses once for each level of a schema, before the depth can be checked.
const STACK_BYTES: usize = 64 << 20;

/// The file's index is at its end, so it is first copied to a temporary file.
pub fn read(source: impl Read) -> Result<impl Read, FileError> {
    let mut file = tempfile::tempfile()?;
    if io::copy(&mut source.take(FILE_BYTES + 1), &mut file)? > FILE_BYTES {
        let why = format!("it has more than {FILE_BYTES} bytes");
        return Err(FileError::Parquet(why));
    }
    // The parser panics on some damaged files, which ends only this thread.
    let (sender, chunks) = sync_channel(2);
    let rewriter = thread::Builder::new()
        .name("parquet".into())
        .stack_size(STACK_BYTES);
    Ok(Text {
        rewriter: Some(rewriter.spawn(move || rewrite(file, &sender))?),
        chunks,
        chunk: Cursor::default(),
    })
}

struct Text {
    rewriter: Option<JoinHandle<Result<()>>>,
    chunks: Receiver<String>,
    chunk: Cursor<String>,
}

impl Read for Text {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.chunk.read(buffer)? {
                0 if !buffer.is_empty() => {}
                count => return Ok(count),
            }
            match self.chunks.recv() {
                Ok(chunk) => self.chunk = Cursor::new(chunk),
                Err(_) => break,
            }
        }
        let why = match self.rewriter.take().map(JoinHandle::join) {
            None | Some(Ok(Ok(()))) => return Ok(0),
            Some(Ok(Err(ParquetError::General(why)))) => why,
            Some(Ok(Err(error))) => error.to_string(),
            Some(Err(_)) => "it is damaged, or has a type that is not supported".into(),
        };
        Err(io::Error::other(FileError::Parquet(why)))
    }
}

fn rewrite(file: File, chunks: &SyncSender<String>) -> Result<()> {
    let file = SerializedFileReader::new(GuardedFile::new(file)?)?;
    let schema = file.metadata().file_metadata().schema_descr_ptr();
    guard::check_schema(&schema)?;
    let (columns, mut text) = (readable_columns(&schema)?, String::new());
    cells::write_names(&mut text, "", &columns);
    end_line(&mut text);
    let mut room = MOST_ROWS;
    for index in 0..file.num_row_groups() {
        let group = GuardedGroup::new(file.get_row_group(index)?);
        room = guard::spend(room, group.rows(), "rows")?;
        for row in RowIter::from_row_group(Some(columns.clone()), &group)? {
            cells::write_row(&mut text, Some(&row?), &columns);
            end_line(&mut text);
            group.end_row();
            if text.len() >= CHUNK_BYTES && chunks.send(std::mem::take(&mut text)).is_err() {
                return Ok(());
            }
        }
    }
    _ = chunks.send(text);
    Ok(())
}

/// The parser cannot read an INTERVAL, which should not cost the other columns.
fn readable_columns(schema: &SchemaDescriptor) -> Result<Type> {
    let root = schema.root_schema();
    let mut columns = root.get_fields().to_vec();
    columns.retain(|column| column.get_basic_info().converted_type() != ConvertedType::INTERVAL);
    match columns.is_empty() {
        true => Err(ParquetError::General("it has only intervals".into())),
        false => Type::group_type_builder(root.name())
            .with_fields(columns)
            .build(),
    }
}

/// Each cell is written with a comma after it.
fn end_line(text: &mut String) {
    text.pop();
    text.push('\n');
}
