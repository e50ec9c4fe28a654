//! A batch's proposals as they go on Kafka, encoded while each is still in the cache.

use std::io;

use precedent_core::Asset;
use precedent_formats::output::Proposal;
use precedent_formats::protobuf;
use precedent_proto as pb;
use prost::Message as _;

use crate::config::Encoding;

/// About the size of a proposal with ten attributes.
const USUAL_BYTES: usize = 1 << 10;

pub(crate) struct Drafts {
    /// Without one, nothing is kept.
    encoding: Option<Encoding>,
    bytes: Vec<u8>,
    /// Where each proposal lies in `bytes`, and its asset.
    drafts: Vec<(std::ops::Range<usize>, Option<Asset>)>,
    pub(super) references: Vec<String>,
}

impl Drafts {
    pub(super) fn new(encoding: Option<Encoding>, count: usize) -> Self {
        let count = encoding.map_or(0, |_| count);
        Self {
            encoding,
            bytes: Vec::with_capacity(count * USUAL_BYTES),
            drafts: Vec::with_capacity(count),
            references: Vec::new(),
        }
    }

    pub(super) fn push(&mut self, proposal: &Proposal) -> io::Result<()> {
        let start = self.bytes.len();
        match self.encoding {
            None => return Ok(()),
            Some(Encoding::Json) => proposal.write_draft(&mut self.bytes)?,
            Some(Encoding::Protobuf) => protobuf::proposal(proposal).encode(&mut self.bytes)?,
        }
        let asset = proposal.event.asset.clone();
        self.drafts.push((start..self.bytes.len(), asset));
        Ok(())
    }

    /// Sets `message` to a proposal with its ref, and returns its asset.
    pub fn finish(&self, place: usize, message: &mut Vec<u8>) -> io::Result<Option<&Asset>> {
        let ((span, asset), reference) = (&self.drafts[place], &self.references[place]);
        message.clear();
        message.extend_from_slice(&self.bytes[span.clone()]);
        match self.encoding {
            None | Some(Encoding::Json) => Proposal::finish_draft(message, reference)?,
            // Two messages in a row are read as one, with the fields of both.
            Some(Encoding::Protobuf) => {
                let rest = pb::Proposal {
                    r#ref: reference.clone(),
                    ..Default::default()
                };
                rest.encode(message)?;
            }
        }
        Ok(asset.as_ref())
    }
}
