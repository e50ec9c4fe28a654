use jiff::Timestamp;
use precedent_core::{Applied, Import, ImportReport, Row, limits};

use super::Node;
use crate::error::{Error, Result};

impl Node {
    /// Adds all the rows or none. An import with nothing new leaves the journal as it is.
    pub async fn import(&self, source: String, rows: Vec<Row>) -> Result<ImportReport> {
        if source.len() > limits::NAME_BYTES {
            return Err(Error::field(
                "source",
                format!("is longer than {} bytes", limits::NAME_BYTES),
            ));
        }
        let (preview, rows) = self
            .writer
            .with(|base| (base.preview_import(&rows), rows))
            .await?;
        if preview.added == 0 {
            return Ok(preview);
        }
        let import = Import {
            id: uuid::Uuid::new_v4().as_u64_pair().1,
            source,
            at: Timestamp::now(),
        };
        let entries = import.entries(self.view().snapshot.schema(), rows);
        match self.writer.submit(entries, None).await?.applied().await? {
            Applied::Imported(report) => Ok(report),
            _ => unreachable!("an import ends with its commit"),
        }
    }
}
