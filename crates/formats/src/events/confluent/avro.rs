use apache_avro::reader::datum::GenericDatumReader;
use apache_avro::schema::Name;
use apache_avro::types::Value;
use apache_avro::util::max_allocation_bytes;
use apache_avro::{AvroResult, Schema};
use foldhash::HashMap;

use crate::DecodeError;
use crate::datum::{DAY, Datum, MICROSECOND, MILLISECOND};

/// What decoding one value may allocate, whatever lengths it declares.
const VALUE_BYTES: usize = 64 << 20;

pub(super) struct Avro {
    /// With every import written out in it.
    schema: Schema,
    /// The named types, for a schema that uses one twice.
    named: HashMap<Name, Schema>,
}

impl Avro {
    pub fn parse(text: &str, imports: &[(String, String)]) -> AvroResult<Self> {
        max_allocation_bytes(VALUE_BYTES);
        let (mut schema, imports) =
            Schema::parse_str_with_list(text, imports.iter().map(|(_, text)| text))?;
        schema.denormalize(&imports)?;
        let resolved = apache_avro::schema::ResolvedSchema::new(&schema)?;
        let named = resolved.get_names().iter();
        let named = named
            .map(|(name, &of)| (name.clone(), of.clone()))
            .collect();
        Ok(Self { schema, named })
    }

    pub fn decode(&self, mut bytes: &[u8]) -> Result<Datum, DecodeError> {
        let reader = GenericDatumReader::builder(&self.schema).build();
        let value = reader.and_then(|reader| reader.read_value(&mut bytes));
        let value = value.map_err(DecodeError::malformed)?;
        // Avro has no tags, so this is the only sign that the bytes were written to another schema.
        if !bytes.is_empty() {
            return Err(DecodeError::malformed("it is longer than its schema says"));
        }
        Ok(self.datum(value, &self.schema))
    }

    /// The schema is followed for the scale of decimals, which their values lack.
    fn datum(&self, value: Value, schema: &Schema) -> Datum {
        let schema = match schema {
            Schema::Ref { name } => self.named.get(name).unwrap_or(schema),
            _ => schema,
        };
        match (value, schema) {
            (Value::Union(index, value), Schema::Union(of)) => {
                self.datum(*value, of.variants().get(index as usize).unwrap_or(schema))
            }
            (Value::Record(fields), Schema::Record(of)) => {
                let fields = fields.into_iter().zip(&of.fields);
                Datum::object(
                    fields.map(|((name, value), of)| (name, self.datum(value, &of.schema))),
                )
            }
            (Value::Array(items), Schema::Array(of)) => {
                let items = items.into_iter().map(|item| self.datum(item, &of.items));
                Datum::List(items.collect())
            }
            (Value::Map(entries), Schema::Map(of)) => {
                let mut entries: Vec<_> = entries.into_iter().collect();
                entries.sort_by(|a, b| a.0.cmp(&b.0));
                let entries = entries.into_iter();
                Datum::object(entries.map(|(name, value)| (name, self.datum(value, &of.types))))
            }
            (Value::Decimal(decimal), Schema::Decimal(of)) => match Vec::try_from(decimal) {
                Ok(unscaled) => Datum::decimal(&unscaled, of.scale as i64),
                Err(_) => Datum::Number(f64::NAN),
            },
            (value, _) => scalar(value),
        }
    }
}

fn scalar(value: Value) -> Datum {
    match value {
        Value::Boolean(flag) => Datum::Boolean(flag),
        Value::Int(number) | Value::TimeMillis(number) => Datum::integer(number),
        Value::Long(number) | Value::TimeMicros(number) => Datum::integer(number),
        Value::Float(number) => Datum::float(number),
        Value::Double(number) => Datum::Number(number),
        Value::String(text) | Value::Enum(_, text) => Datum::Text(text.into()),
        Value::Bytes(bytes) | Value::Fixed(_, bytes) => Datum::bytes(&bytes),
        Value::Uuid(id) => Datum::text(id),
        Value::BigDecimal(decimal) => {
            let (unscaled, scale) = decimal.into_bigint_and_exponent();
            Datum::decimal(&unscaled.to_signed_bytes_be(), scale)
        }
        Value::Date(days) => Datum::local_time(days, DAY),
        Value::TimestampMillis(count) => Datum::instant(count, MILLISECOND),
        Value::TimestampMicros(count) => Datum::instant(count, MICROSECOND),
        Value::TimestampNanos(count) => Datum::instant(count, 1),
        Value::LocalTimestampMillis(count) => Datum::local_time(count, MILLISECOND),
        Value::LocalTimestampMicros(count) => Datum::local_time(count, MICROSECOND),
        Value::LocalTimestampNanos(count) => Datum::local_time(count, 1),
        _ => Datum::Null,
    }
}
