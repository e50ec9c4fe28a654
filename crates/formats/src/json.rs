//! Walking JSON without building a tree, and finding the records in a file of it.

use std::str;

use jiter::{Jiter, JiterError, Peek};

use crate::scalar::number::{EXACT, is_digits};
use crate::source::{Source, is_line_end};
use crate::{DecodeError, FileError, Raw};

impl From<JiterError> for DecodeError {
    fn from(error: JiterError) -> Self {
        Self::Malformed(format!("{} at byte {}", error.error_type, error.index))
    }
}

/// Passes over a byte-order mark, and takes the bare `NaN` that Python writes.
#[inline]
pub fn parser(bytes: &[u8]) -> Jiter<'_> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    Jiter::new(bytes).with_allow_inf_nan()
}

/// Has `read` consume the one object in `bytes`. The parser bounds the depth of nesting.
pub fn object<T>(
    bytes: &[u8],
    read: impl FnOnce(&mut Jiter) -> Result<T, DecodeError>,
) -> Result<T, DecodeError> {
    let parser = &mut parser(bytes);
    if !at_object(parser)? {
        parser.next_skip()?;
        parser.finish()?;
        return Err(DecodeError::NotAnObject);
    }
    let value = read(parser)?;
    parser.finish()?;
    Ok(value)
}

pub fn at_object(parser: &mut Jiter) -> Result<bool, DecodeError> {
    Ok(parser.peek()? == Peek::Object)
}

/// Consumes an object, with `visit` consuming each value. Null counts as an empty object.
pub fn members(
    parser: &mut Jiter,
    mut visit: impl FnMut(&str, &mut Jiter) -> Result<(), DecodeError>,
) -> Result<(), DecodeError> {
    if parser.peek()? == Peek::Null {
        return Ok(parser.known_null()?);
    }
    let mut name = String::new();
    let mut key = parser.next_object()?;
    while let Some(borrowed) = key {
        borrowed.clone_into(&mut name);
        visit(&name, parser)?;
        key = parser.next_key()?;
    }
    Ok(())
}

/// Consumes the next value.
#[inline]
pub fn scalar<'a>(parser: &'a mut Jiter) -> Result<Raw<'a>, JiterError> {
    Ok(match parser.peek()? {
        Peek::String => Raw::Text(parser.known_str()?),
        Peek::Null => parser.known_null().map(|()| Raw::Null)?,
        peek @ (Peek::True | Peek::False) => Raw::Boolean(parser.known_bool(peek)?),
        peek if peek.is_num() => {
            let start = parser.current_index();
            let number = parser.known_float(peek)?;
            // A long id, or a time in nanoseconds, must keep all its digits.
            if number >= EXACT
                && let Ok(text) = str::from_utf8(parser.slice_to_current(start))
                && is_digits(text)
            {
                Raw::Text(text)
            } else {
                Raw::Number(number)
            }
        }
        peek => parser.known_skip(peek).map(|()| Raw::Other)?,
    })
}

/// The records of JSON Lines, of an array, or of objects that each span several lines.
pub struct Records<'a> {
    source: Source<'a>,
    limit: usize,
    record: Vec<u8>,
    started: bool,
    /// Brackets end a record, not line ends. Otherwise a line that was cut short costs only itself.
    spanning: bool,
    /// The line on which the enclosing array was opened.
    array: Option<u64>,
}

impl<'a> Records<'a> {
    pub fn new(source: Source<'a>, limit: usize) -> Self {
        Self {
            source,
            limit,
            record: Vec::new(),
            started: false,
            spanning: false,
            array: None,
        }
    }

    /// The next record and its first line. Never waits for input beyond that record's end.
    pub fn read(&mut self) -> Result<Option<(u64, &[u8])>, FileError> {
        if !self.seek()? {
            let unclosed = |line| {
                Err(FileError::Unclosed {
                    line,
                    what: "array",
                })
            };
            return self.array.map_or(Ok(None), unclosed);
        }
        let line = self.source.line();
        let first = !std::mem::replace(&mut self.started, true);
        self.record.clear();
        let mut bytes = 0;
        if !self.spanning {
            bytes += self.take_until(is_line_end)?;
            self.spanning = first && self.record.trim_ascii() == b"{";
        }
        if self.spanning {
            let mut nesting = Nesting {
                depth: usize::from(bytes > 0),
                ..Nesting::default()
            };
            bytes += self.take_until(|byte| nesting.ends_with(byte))?;
            // What ended a bare word is no part of it.
            self.record.pop_if(|last| *last == b',');
        }
        if bytes > self.limit {
            let error = DecodeError::TooLarge {
                bytes,
                limit: self.limit,
            };
            return Err(FileError::Record { line, error });
        }
        Ok(Some((line, &self.record)))
    }

    /// Moves to the start of a record, if there is one.
    fn seek(&mut self) -> Result<bool, FileError> {
        loop {
            match self.source.skip(|byte| byte.is_ascii_whitespace())? {
                None => return Ok(false),
                Some(b'[') if self.array.is_none() && (self.spanning || !self.started) => {
                    self.array = Some(self.source.line());
                    self.spanning = true;
                }
                Some(b']') if self.array.is_some() => self.array = None,
                Some(b',') if self.spanning => {}
                Some(_) => return Ok(true),
            }
            self.source.consume(1);
        }
    }

    /// Consumes up to and including the byte that `is_last`, and keeps what fits the limit.
    fn take_until(&mut self, mut is_last: impl FnMut(u8) -> bool) -> Result<usize, FileError> {
        let mut taken = 0;
        loop {
            let bytes = self.source.fill()?;
            let end = bytes.iter().position(|&byte| is_last(byte));
            let count = end.map_or(bytes.len(), |end| end + 1);
            taken += count;
            if taken <= self.limit {
                self.record.extend_from_slice(&bytes[..count]);
            }
            self.source.consume(count);
            if end.is_some() || count == 0 {
                return Ok(taken);
            }
        }
    }
}

/// Just enough of JSON's grammar to see where a value ends.
#[derive(Default)]
struct Nesting {
    depth: usize,
    in_string: bool,
    escaped: bool,
}

impl Nesting {
    fn ends_with(&mut self, byte: u8) -> bool {
        match byte {
            _ if self.escaped => self.escaped = false,
            b'"' => self.in_string = !self.in_string,
            _ if self.in_string => self.escaped = byte == b'\\',
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' if self.depth > 1 => self.depth -= 1,
            b'}' | b']' => return true,
            b',' | b'\n' => return self.depth == 0,
            _ => {}
        }
        false
    }
}
