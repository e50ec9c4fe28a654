//! The OpenAPI description, made from the Protobuf descriptors and their comments.

use std::sync::LazyLock;

use axum::http::header;
use axum::response::IntoResponse;
use prost_reflect::{FieldDescriptor, FileDescriptor, Kind, MessageDescriptor, MethodDescriptor};
use serde_json::{Map, Value, json};

use super::codec::{JSON, JSON_LINES};
use super::methods::{METHODS, grpc_path};
use crate::access::least_role;

/// The description of the HTTP API, in JSON.
pub fn openapi() -> &'static str {
    static TEXT: LazyLock<String> = LazyLock::new(|| format!("{:#}\n", document()));
    &TEXT
}

pub(super) async fn serve() -> impl IntoResponse {
    ([(header::CONTENT_TYPE, JSON)], openapi())
}

fn document() -> Value {
    let (mut schemas, mut paths, mut tags) = (Schemas::default(), Map::new(), Vec::new());
    for (name, method) in METHODS.iter() {
        let operation = operation(method, &mut schemas);
        paths.insert(format!("/v1/{name}"), json!({"post": operation}));
        let service = method.parent_service();
        let about = comment(&service.parent_file(), service.path());
        tags.push(described(json!({"name": service.name()}), about));
    }
    tags.dedup();
    let error = json!({
        "type": "object",
        "required": ["code", "message"],
        "properties": {
            "code": {"type": "string", "description": "A gRPC status code, such as `NOT_FOUND`."},
            "message": {"type": "string"},
        },
    });
    let failure = json!({"type": "object", "required": ["error"], "properties": {"error": error}});
    schemas.0.insert("Failure".into(), failure);
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "Precedent",
            "version": env!("CARGO_PKG_VERSION"),
            "description": "Every gRPC call, as JSON. A stream is JSON Lines, and its schema is \
                that of one line. A stream of replies that fails ends with a `Failure`.",
        },
        "security": [{"token": []}, {}],
        "tags": tags,
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": schemas.0,
        },
    })
}

fn operation(method: &MethodDescriptor, schemas: &mut Schemas) -> Value {
    let request = json!({"schema": schemas.message(&method.input())});
    let mut accepted = json!({JSON: request});
    if method.is_client_streaming() {
        accepted[JSON_LINES] = request;
    }
    let answered = if method.is_server_streaming() {
        JSON_LINES
    } else {
        JSON
    };
    let role = least_role(&grpc_path(method)).map(|role| format!("Needs the `{role}` role."));
    let about = comment(&method.parent_file(), method.path());
    json!({
        "operationId": method.name(),
        "tags": [method.parent_service().name()],
        "description": about.into_iter().chain(role).collect::<Vec<_>>().join("\n\n"),
        "requestBody": {"required": true, "content": accepted},
        "responses": {
            "200": {
                "description": "Done.",
                "content": {answered: {"schema": schemas.message(&method.output())}},
            },
            "default": {"description": "Failed.", "content": {JSON: {"schema": link("Failure")}}},
        },
    })
}

/// The named schemas that have been referred to so far.
#[derive(Default)]
struct Schemas(Map<String, Value>);

impl Schemas {
    fn message(&mut self, message: &MessageDescriptor) -> Value {
        let name = match message.full_name() {
            "google.protobuf.Struct" => return json!({"type": "object"}),
            "google.protobuf.ListValue" => return json!({"type": "array", "items": {}}),
            "google.protobuf.Value" => return json!({}),
            "google.protobuf.Timestamp" => return json!({"type": "string", "format": "date-time"}),
            "google.protobuf.Duration" => {
                return json!({"type": "string", "pattern": "^-?[0-9.]+s$"});
            }
            name => short(name),
        };
        if !self.0.contains_key(name) {
            // Entered first, since a message may hold its own kind.
            self.0.insert(name.into(), Value::Null);
            let fields = message.fields();
            let properties: Map<_, _> = fields.map(|f| (f.name().into(), self.field(&f))).collect();
            let schema = json!({"type": "object", "properties": properties});
            self.0[name] = described(schema, comment(&message.parent_file(), message.path()));
        }
        link(name)
    }

    fn field(&mut self, field: &FieldDescriptor) -> Value {
        let schema = match field.kind() {
            Kind::Message(entry) if field.is_map() => {
                let value = self.kind(entry.map_entry_value_field().kind());
                json!({"type": "object", "additionalProperties": value})
            }
            kind if field.is_list() => json!({"type": "array", "items": self.kind(kind)}),
            kind => self.kind(kind),
        };
        let choice = field
            .containing_oneof()
            .filter(|oneof| !oneof.is_synthetic());
        let choice = choice.map(|oneof| {
            let names: Vec<_> = oneof.fields().map(|f| format!("`{}`", f.name())).collect();
            format!("Only one of {} is present.", names.join(", "))
        });
        let about = comment(&field.parent_file(), field.path())
            .into_iter()
            .chain(choice);
        described(schema, about.reduce(|a, b| format!("{a} {b}")))
    }

    fn kind(&mut self, kind: Kind) -> Value {
        match kind {
            Kind::Message(message) => self.message(&message),
            Kind::Enum(choices) => {
                let file = choices.parent_file();
                let names: Vec<_> = choices.values().map(|v| v.name().to_owned()).collect();
                let meanings = choices.values().filter_map(|value| {
                    Some(format!(
                        "- `{}`: {}",
                        value.name(),
                        comment(&file, value.path())?
                    ))
                });
                let about = comment(&file, choices.path()).into_iter().chain(meanings);
                let about = about.reduce(|a, b| format!("{a}\n{b}"));
                let name = short(choices.full_name());
                let schema = json!({"type": "string", "enum": names});
                self.0.insert(name.into(), described(schema, about));
                link(name)
            }
            Kind::String => json!({"type": "string"}),
            Kind::Bytes => json!({"type": "string", "contentEncoding": "base64"}),
            Kind::Bool => json!({"type": "boolean"}),
            Kind::Float | Kind::Double => json!({"type": "number"}),
            Kind::Uint32 | Kind::Fixed32 => {
                json!({"type": "integer", "minimum": 0, "maximum": u32::MAX})
            }
            Kind::Uint64 | Kind::Fixed64 => json!({"type": "integer", "minimum": 0}),
            Kind::Int32 | Kind::Sint32 | Kind::Sfixed32 => {
                json!({"type": "integer", "format": "int32"})
            }
            Kind::Int64 | Kind::Sint64 | Kind::Sfixed64 => {
                json!({"type": "integer", "format": "int64"})
            }
        }
    }
}

fn short(name: &str) -> &str {
    name.trim_start_matches("precedent.v1.")
}

fn link(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

fn described(mut schema: Value, description: Option<String>) -> Value {
    if let Some(description) = description {
        schema["description"] = description.into();
    }
    schema
}

/// The comment above the definition at `path`, on one line.
fn comment(file: &FileDescriptor, path: &[i32]) -> Option<String> {
    let locations = &file
        .file_descriptor_proto()
        .source_code_info
        .as_ref()?
        .location;
    let location = locations.iter().find(|location| location.path == path)?;
    let words: Vec<_> = location
        .leading_comments
        .as_ref()?
        .split_whitespace()
        .collect();
    Some(words.join(" "))
}
