use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use prost::Message;
use prost::encoding::decode_varint;
use prost_reflect::{FileDescriptor, MessageDescriptor};
use prost_types::FileDescriptorProto;
use protox::Compiler;
use protox::file::{File, FileResolver, GoogleFileResolver};

use crate::DecodeError;

const ROOT: &str = "registered-schema.proto";

/// Files that schemas import without a reference, because the registry has them built in.
const BUILT_IN: [(&str, &str); 5] = [
    (
        "confluent/meta.proto",
        r#"syntax = "proto3"; package confluent; import "google/protobuf/descriptor.proto";
        message Meta { string doc = 1; map<string, string> params = 2; repeated string tags = 3;
          repeated Rule rules = 4; }
        message Rule { string name = 1; string doc = 2; string expr = 3; string sql = 4; }
        extend google.protobuf.FileOptions { Meta file_meta = 1088; }
        extend google.protobuf.MessageOptions { Meta message_meta = 1088; }
        extend google.protobuf.FieldOptions { Meta field_meta = 1088; }
        extend google.protobuf.EnumOptions { Meta enum_meta = 1088; }
        extend google.protobuf.EnumValueOptions { Meta enum_value_meta = 1088; }"#,
    ),
    (
        "confluent/type/decimal.proto",
        r#"syntax = "proto3"; package confluent.type;
        message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }"#,
    ),
    (
        "confluent/types/decimal.proto",
        r#"syntax = "proto3"; import public "confluent/type/decimal.proto";"#,
    ),
    (
        "google/type/date.proto",
        r#"syntax = "proto3"; package google.type;
        message Date { int32 year = 1; int32 month = 2; int32 day = 3; }"#,
    ),
    (
        "google/type/timeofday.proto",
        r#"syntax = "proto3"; package google.type;
        message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3; int32 nanos = 4; }"#,
    ),
];

/// Schemas by the path that imports them. Nothing is read from disk.
struct Sources(Vec<(String, String)>);

impl FileResolver for Sources {
    fn open_file(&self, name: &str) -> Result<File, protox::Error> {
        let fetched = self.0.iter().map(|(name, text)| (&**name, &**text));
        let Some((_, text)) = fetched.chain(BUILT_IN).find(|(known, _)| *known == name) else {
            return GoogleFileResolver::new().open_file(name);
        };
        // Clients register a descriptor in base64, and some registries hand it back as it came.
        let bytes = BASE64_STANDARD.decode(text).ok();
        match bytes.and_then(|bytes| FileDescriptorProto::decode(&*bytes).ok()) {
            Some(file) => Ok(File::from_file_descriptor_proto(FileDescriptorProto {
                name: Some(name.into()),
                ..file
            })),
            None => File::from_source(name, text),
        }
    }
}

pub(super) fn compile(
    text: String,
    mut imports: Vec<(String, String)>,
) -> Result<FileDescriptor, String> {
    imports.push((ROOT.into(), text));
    let mut compiler = Compiler::with_file_resolver(Sources(imports));
    let compiled = compiler.open_file(ROOT).map_err(|e| e.to_string())?;
    let file = compiled.descriptor_pool().get_file_by_name(ROOT);
    file.ok_or_else(|| "it is empty".into())
}

/// Consumes the indexes that lead to a message, or to one nested in it. None mean the first.
pub(super) fn message(
    file: &FileDescriptor,
    bytes: &mut &[u8],
) -> Result<MessageDescriptor, DecodeError> {
    let mut next = || {
        let zigzag = decode_varint(bytes).ok().filter(|number| number % 2 == 0)?;
        usize::try_from(zigzag / 2).ok()
    };
    let mut find = || match next()? {
        0 => file.messages().next(),
        count => (1..count).try_fold(file.messages().nth(next()?)?, |outer, _| {
            outer.child_messages().nth(next()?)
        }),
    };
    find().ok_or_else(|| DecodeError::malformed("its message indexes lead to no message"))
}
