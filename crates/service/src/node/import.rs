use jiff::Timestamp;
use precedent_core::{Applied, Import, ImportReport, Row, limits};

use super::Node;
use crate::access::Caller;
use crate::error::{Error, Result};

/// An import is held in memory until it is whole, as its cases are afterwards.
const MOST_VALUES: usize = 500_000_000;
const MOST_ROWS: usize = 20_000_000;

impl Node {
    /// Refuses an import once it has grown past the limit.
    pub fn check_import_size(&self, rows: usize) -> Result<()> {
        let most = MOST_ROWS.min(MOST_VALUES / self.config.attributes.len().max(1));
        match rows <= most {
            true => Ok(()),
            false => Err(Error::BadInput(format!(
                "there are more than {most} rows; split the file"
            ))),
        }
    }

    /// Adds all the rows or none. An import with nothing new leaves the journal as it is.
    pub async fn import(
        &self,
        caller: &Caller,
        source: String,
        rows: Vec<Row>,
    ) -> Result<ImportReport> {
        if source.len() > limits::NAME_BYTES {
            return Err(Error::field(
                "source",
                format!("is longer than {} bytes", limits::NAME_BYTES),
            ));
        }
        self.need_writer()?;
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
            by: caller.name(),
            at: Timestamp::now(),
        };
        let entries = import.entries(self.view().snapshot.schema(), rows);
        match self.submit(entries, None).await?.await? {
            Applied::Imported(report) => Ok(report),
            _ => unreachable!("an import ends with its commit"),
        }
    }
}
