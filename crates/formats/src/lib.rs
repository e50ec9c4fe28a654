//! Event and file formats, to and from the core types.
//!
//! Every format reduces its values to [`Raw`], and one set of rules turns those into attributes
//! and solutions, so a row in a file and the same event on Kafka are the same problem.

mod datum;
mod decoder;
mod error;
mod events;
mod infer;
mod input;
mod json;
mod orders;
pub mod output;
pub mod protobuf;
mod rows;
mod scalar;
mod sensor;
mod source;
mod table;

pub use decoder::{DecodeError, Decoder, EventBuilder, Rejection};
pub use error::{BadValue, FileError};
pub use events::{
    BadSchema, EventFormat, Feed, Headers, MESSAGE_EVENTS, Message, MessageError, Place, Record,
    Reference, Registered, Registry, SchemaKey, SchemaType, Schemas, compile_message,
};
pub use infer::{InferOptions, Inferred, InferredAttribute, InferredField, infer};
pub use input::{DateOrder, DecimalMark, Input, NumericTime};
pub use orders::{ORDER_COLUMNS, WorkOrders, read_orders};
pub use rows::{Rows, Want, read_rows};
pub use scalar::{Raw, Unreadable, field_value, parse_time};
pub use sensor::{Literal, Sensor};
pub use source::Format;

/// The most bytes in one event or one record of a file.
pub const RECORD_BYTES: usize = 1 << 20;
