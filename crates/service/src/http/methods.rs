//! The methods of `precedent.v1`, by their names in a URL.

use std::sync::LazyLock;

use heck::ToKebabCase;
use indexmap::IndexMap;
use prost_reflect::{DescriptorPool, MethodDescriptor};

/// `SubmitFeedback` is at `/v1/submit-feedback`.
pub(super) static METHODS: LazyLock<IndexMap<String, MethodDescriptor>> = LazyLock::new(|| {
    let pool = DescriptorPool::decode(precedent_proto::DESCRIPTORS);
    let pool = pool.expect("the descriptors were compiled into the program");
    let mut methods = IndexMap::new();
    for service in pool.services() {
        for method in service.methods() {
            let rival = methods.insert(method.name().to_kebab_case(), method);
            assert!(rival.is_none(), "two services have the method {rival:?}");
        }
    }
    methods
});

pub(super) fn grpc_path(method: &MethodDescriptor) -> String {
    format!("/{}/{}", method.parent_service().full_name(), method.name())
}
