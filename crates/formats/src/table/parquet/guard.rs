//! Checks the sizes that a file declares, since the parser allocates them on trust.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use bytes::Bytes;
use parquet::basic::Encoding;
use parquet::bloom_filter::Sbbf;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::reader::{ChunkReader, Length, RowGroupReader};
use parquet::record::reader::RowIter;
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor, Type};
use prost::encoding::decode_varint;

const PAGE_BYTES: u64 = 256 << 20;
/// In a page, and in the pages of lists that one row needs.
const MOST_VALUES: i64 = 1 << 24;
const SCHEMA_ELEMENTS: u64 = 6_000;
const DEPTH: usize = 16;
/// The footer's length and the magic number.
const TAIL_BYTES: u64 = 8;

/// In Thrift's compact protocol: the next field is an integer, or a list; a long list of structs.
const INTEGER: u8 = 0x15;
const LIST: u8 = 0x19;
const MANY_STRUCTS: u8 = 0xfc;

fn refusal(why: impl Into<String>) -> ParquetError {
    ParquetError::General(why.into())
}

fn damaged() -> ParquetError {
    refusal("it is damaged or cut short")
}

/// What is left of `room`.
pub fn spend(room: i64, count: i64, what: &str) -> Result<i64> {
    match (0..=room).contains(&count) {
        true => Ok(room - count),
        false => Err(refusal(format!("it declares too many {what}"))),
    }
}

pub fn check_schema(schema: &SchemaDescriptor) -> Result<()> {
    let mut depths = schema.columns().iter().map(|c| c.path().parts().len());
    match schema.num_columns() {
        0 => Err(refusal("it has no columns")),
        _ if depths.any(|depth| depth > DEPTH) => Err(refusal("its columns nest too deep")),
        _ => Ok(()),
    }
}

/// Consumes the first field of a Thrift struct, an integer, and the header of the second.
fn second_field(bytes: &mut &[u8], header: u8) -> Option<()> {
    *bytes = bytes.strip_prefix(&[INTEGER])?;
    decode_varint(bytes).ok()?;
    *bytes = bytes.strip_prefix(&[header])?;
    Some(())
}

pub struct GuardedFile(File);

impl GuardedFile {
    /// Checks the length of the schema, which is the second field of the footer.
    pub fn new(file: File) -> Result<Self> {
        let tail = file.len().checked_sub(TAIL_BYTES).ok_or_else(damaged)?;
        let length = file
            .get_bytes(tail, 4)?
            .first_chunk()
            .copied()
            .map(u32::from_le_bytes);
        let start = length.and_then(|length| tail.checked_sub(length.into()));
        let mut footer = file.get_read(start.ok_or_else(damaged)?)?;
        let bytes = &mut footer.fill_buf()?;
        second_field(bytes, LIST).ok_or_else(damaged)?;
        if let [MANY_STRUCTS, count @ ..] = *bytes
            && !decode_varint(&mut &*count).is_ok_and(|count| count <= SCHEMA_ELEMENTS)
        {
            return Err(refusal("it has too many columns"));
        }
        Ok(Self(file))
    }
}

impl Length for GuardedFile {
    fn len(&self) -> u64 {
        self.0.len()
    }
}

impl ChunkReader for GuardedFile {
    type T = BufReader<File>;

    /// But for the tail, this reads page headers, whose second field is the unpacked size.
    fn get_read(&self, start: u64) -> Result<Self::T> {
        let mut reader = self.0.get_read(start)?;
        if start != self.len() - TAIL_BYTES {
            let bytes = &mut reader.fill_buf()?;
            let zigzag = second_field(bytes, INTEGER).and_then(|()| decode_varint(bytes).ok());
            if zigzag.ok_or_else(damaged)? / 2 > PAGE_BYTES {
                return Err(refusal(format!("a page has more than {PAGE_BYTES} bytes")));
            }
        }
        Ok(reader)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        self.0.get_bytes(start, length)
    }
}

pub struct GuardedGroup<'a> {
    group: Box<dyn RowGroupReader + 'a>,
    /// The values of lists that were unpacked for the row being read.
    listed: Arc<AtomicI64>,
}

impl<'a> GuardedGroup<'a> {
    pub fn new(group: Box<dyn RowGroupReader + 'a>) -> Self {
        let listed = Arc::default();
        Self { group, listed }
    }

    pub fn rows(&self) -> i64 {
        self.metadata().num_rows()
    }

    pub fn end_row(&self) {
        self.listed.store(0, Relaxed);
    }
}

impl RowGroupReader for GuardedGroup<'_> {
    fn metadata(&self) -> &RowGroupMetaData {
        self.group.metadata()
    }

    fn num_columns(&self) -> usize {
        self.group.num_columns()
    }

    fn get_column_page_reader(&self, index: usize) -> Result<Box<dyn PageReader>> {
        Ok(Box::new(GuardedPages {
            pages: self.group.get_column_page_reader(index)?,
            column: self.metadata().schema_descr().column(index),
            listed: self.listed.clone(),
        }))
    }

    fn get_column_bloom_filter(&self, _: usize) -> Option<&Sbbf> {
        None
    }

    fn get_row_iter(&self, projection: Option<Type>) -> Result<RowIter<'_>> {
        RowIter::from_row_group(projection, self)
    }
}

struct GuardedPages {
    pages: Box<dyn PageReader>,
    column: ColumnDescPtr,
    listed: Arc<AtomicI64>,
}

impl GuardedPages {
    fn check(&self, page: &Page) -> Result<()> {
        let count = i64::from(page.num_values());
        if page.is_dictionary_page() {
            return spend(page.buffer().len() as i64, count, "values").map(drop);
        }
        let before = match self.column.max_rep_level() {
            0 => 0,
            _ => self.listed.fetch_add(count, Relaxed),
        };
        spend(MOST_VALUES - before, count, "values")?;
        // Text may follow its lengths, and those of its prefixes, each with a count of its own.
        let runs = match page.encoding() {
            Encoding::DELTA_LENGTH_BYTE_ARRAY => 1,
            Encoding::DELTA_BYTE_ARRAY => 2,
            _ => return Ok(()),
        };
        let values = self.values(page).filter(|values| !values.is_empty());
        let after = (0..runs).try_fold(values.unwrap_or_default(), |rest, _| {
            skip_deltas(rest, page.num_values().into())
        });
        match after.is_some() || self.values(page) == Some(&[]) {
            true => Ok(()),
            false => Err(damaged()),
        }
    }

    /// What follows the page's repetition and definition levels.
    fn values<'p>(&self, page: &'p Page) -> Option<&'p [u8]> {
        let bytes = &page.buffer()[..];
        if let Page::DataPageV2 {
            def_levels_byte_len,
            rep_levels_byte_len,
            ..
        } = page
        {
            return bytes.get(*def_levels_byte_len as usize + *rep_levels_byte_len as usize..);
        }
        let levels = [self.column.max_rep_level(), self.column.max_def_level()];
        levels
            .iter()
            .filter(|&&most| most > 0)
            .try_fold(bytes, |bytes, _| {
                let (length, rest) = bytes.split_first_chunk()?;
                rest.get(u32::from_le_bytes(*length) as usize..)
            })
    }
}

/// What follows a DELTA_BINARY_PACKED run, unless it has more than `most` values.
fn skip_deltas(mut bytes: &[u8], most: u64) -> Option<&[u8]> {
    let [block, miniblocks, count, _first] = [(); 4].map(|()| decode_varint(&mut bytes).ok());
    let per_miniblock = block?.checked_div(miniblocks?).filter(|&size| size > 0)?;
    let mut left = count.filter(|&count| count <= most)?.saturating_sub(1);
    while left > 0 {
        let _least_delta = decode_varint(&mut bytes).ok()?;
        for &width in bytes.split_off(..miniblocks?.try_into().ok()?)? {
            if left > 0 {
                let packed = per_miniblock.checked_mul(width.into())? / 8;
                bytes = bytes.get(packed.try_into().ok()?..)?;
                left = left.saturating_sub(per_miniblock);
            }
        }
    }
    Some(bytes)
}

impl PageReader for GuardedPages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let page = self.pages.get_next_page()?;
        page.iter().try_for_each(|page| self.check(page))?;
        Ok(page)
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.pages.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.pages.skip_next_page()
    }
}

impl Iterator for GuardedPages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}
