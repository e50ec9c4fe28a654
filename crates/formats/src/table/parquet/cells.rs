//! Parquet's values as cells. A struct's fields are columns such as `motor.current`, and a list
//! or a map is JSON.

use parquet::basic::{ConvertedType, LogicalType, Repetition, TimeUnit};
use parquet::record::{Field, Row};
use parquet::schema::types::Type;

use crate::datum::{DAY, Datum, MICROSECOND, MILLISECOND};
use crate::table::grid::{write_number, write_text};

fn is_struct(of: &Type) -> bool {
    let info = of.get_basic_info();
    of.is_group()
        && info.converted_type() == ConvertedType::NONE
        && info.repetition() != Repetition::REPEATED
}

pub fn write_names(out: &mut String, prefix: &str, of: &Type) {
    for column in of.get_fields() {
        let name = format!("{prefix}{}", column.name());
        if is_struct(column) {
            write_names(out, &format!("{name}."), column);
        } else {
            write_text(out, &name);
            out.push(',');
        }
    }
}

pub fn write_row(out: &mut String, row: Option<&Row>, of: &Type) {
    let mut fields = row.into_iter().flat_map(Row::get_column_iter);
    for column in of.get_fields() {
        let field = fields.next().map_or(&Field::Null, |(_, field)| field);
        match field {
            Field::Group(row) if is_struct(column) => write_row(out, Some(row), column),
            _ if is_struct(column) => write_row(out, None, column),
            _ => {
                match time(field, column).unwrap_or_else(|| datum(field)) {
                    Datum::Null => {}
                    Datum::Number(number) => write_number(out, number),
                    Datum::Text(text) => write_text(out, &text),
                    other => write_text(out, &other.to_json()),
                }
                out.push(',');
            }
        }
    }
}

/// Only the column's type tells nanoseconds from an integer, and a local time from UTC.
fn time(field: &Field, column: &Type) -> Option<Datum> {
    let LogicalType::Timestamp(of) = column.get_basic_info().logical_type_ref()? else {
        return None;
    };
    let (&Field::Long(count) | &Field::TimestampMillis(count) | &Field::TimestampMicros(count)) =
        field
    else {
        return None;
    };
    let unit = match of.unit {
        TimeUnit::MILLIS => MILLISECOND,
        TimeUnit::MICROS => MICROSECOND,
        TimeUnit::NANOS => 1,
    };
    Some(match of.is_adjusted_to_u_t_c {
        true => Datum::instant(count, unit),
        false => Datum::local_time(count, unit),
    })
}

fn datum(field: &Field) -> Datum {
    match field {
        Field::Null => Datum::Null,
        Field::Bool(flag) => Datum::Boolean(*flag),
        Field::Byte(number) => Datum::integer(*number),
        Field::Short(number) => Datum::integer(*number),
        Field::Int(number) | Field::TimeMillis(number) => Datum::integer(*number),
        Field::Long(number) | Field::TimeMicros(number) => Datum::integer(*number),
        Field::UByte(number) => Datum::integer(*number),
        Field::UShort(number) => Datum::integer(*number),
        Field::UInt(number) => Datum::integer(*number),
        Field::ULong(number) => Datum::integer(*number),
        Field::Float16(number) => Datum::float(number.to_f32()),
        Field::Float(number) => Datum::float(*number),
        Field::Double(number) => Datum::Number(*number),
        Field::Decimal(decimal) => Datum::decimal(decimal.data(), decimal.scale().into()),
        Field::Str(text) => Datum::text(text),
        // Older writers do not mark their text as such.
        Field::Bytes(bytes) => bytes
            .as_utf8()
            .map_or_else(|_| Datum::bytes(bytes.data()), Datum::text),
        Field::Date(days) => Datum::local_time(*days, DAY),
        Field::TimestampMillis(count) => Datum::instant(*count, MILLISECOND),
        Field::TimestampMicros(count) => Datum::instant(*count, MICROSECOND),
        Field::Group(row) => Datum::object(
            row.get_column_iter()
                .map(|(name, field)| (&**name, datum(field))),
        ),
        Field::ListInternal(list) => Datum::List(list.elements().iter().map(datum).collect()),
        Field::MapInternal(map) => {
            let entries = map.entries().iter();
            Datum::object(entries.map(|(key, value)| (datum(key).raw().to_string(), datum(value))))
        }
    }
}
