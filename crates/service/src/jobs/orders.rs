//! Learning from a file of work orders: as feedback on proposals, or joined to a history.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{Read, Write};

use precedent_core::assets::{Join, Unmatched, WorkOrder};
use precedent_core::{Refusal, Row};
use precedent_formats::{Want, WorkOrders, protobuf, read_orders};
use precedent_proto as pb;
use tokio::runtime::Handle;

use super::Job;
use crate::access::Role;
use crate::error::{Error, Result};
use crate::node::Admission;

/// A file of work orders is held in memory.
const MOST_BYTES: u64 = 256 << 20;

impl Job<'_> {
    /// Each order is a report of its own, so one that is refused holds up no other.
    pub(super) fn report_orders(&mut self, input: impl Read, job: pb::WorkOrdersJob) -> Result<()> {
        self.caller.need(Role::Evaluate)?;
        let evaluator = self.caller.evaluator(job.evaluator)?;
        let WorkOrders { orders, bad, .. } = self.read_orders(input, &self.name.clone())?;
        let (node, view, runtime) = (self.node, self.node.view(), Handle::current());
        let (snapshot, name) = (&view.snapshot, self.name.clone());
        let (schema, before) = (snapshot.schema(), node.config.work_orders.before);

        let earlier = snapshot.learned_after(0).filter_map(|learned| {
            let (report, stands) = (&learned.feedback, learned.retraction.is_none());
            let event = Some(&report.event).filter(|_| stands && report.evaluator == evaluator)?;
            event.asset.as_ref().zip(event.time)
        });
        let periods = WorkOrder::periods(&orders, before, earlier);
        let (mut new, mut known, mut refused) = (Vec::new(), 0, BTreeMap::new());
        for (order, period) in orders.iter().zip(periods) {
            let mut report = protobuf::report(schema, order);
            report.evaluator.clone_from(&evaluator);
            match node.admit(&self.caller, report) {
                Ok(Admission::Known(_)) => known += 1,
                Ok(Admission::New(report)) => new.push((order.line, report, period)),
                Err(error) => _ = refused.insert(order.line, refusal(error)?),
            }
        }

        self.console.progress("searching", 0, 0);
        let periods = new.iter().map(|(.., period)| period.clone()).collect();
        let (mut queued, mut learned) = (Vec::new(), 0);
        for ((line, report, period), found) in
            new.into_iter().zip(runtime.block_on(node.search(periods))?)
        {
            let found = found.ok_or(Unmatched::NoProposal(period).into());
            queued.push((line, runtime.block_on(node.retain(report, found))));
        }
        for (line, queued) in queued {
            match runtime.block_on(async { queued?.await }) {
                Ok(_) => learned += 1,
                Err(error) => _ = refused.insert(line, refusal(error)?),
            }
        }

        let unmatched = refused.len();
        self.list_unmatched(&name, refused)?;
        writeln!(
            self.console,
            "{learned} work orders learned, {known} already known, {unmatched} not used"
        )?;
        match (bad.len(), learned + known) {
            (0, 0) if unmatched > 0 => {
                Err(Error::BadInput("no work order matches a proposal".into()))
            }
            (0, _) => Ok(()),
            (bad, _) => Err(Error::BadInput(format!("{bad} of the rows cannot be read"))),
        }
    }

    /// The cases that the orders at the head of `input` make of the readings after them, and how
    /// many rows of either are bad.
    pub(super) fn join(
        &mut self,
        mut input: impl Read,
        attached: &pb::Attachment,
    ) -> Result<(Vec<Row>, usize)> {
        let read = self.read_orders(input.by_ref().take(attached.bytes), &attached.name)?;
        let (rows, bad) = self.read_all(input, Want::Problems)?;
        let total = rows.len();
        let mut events: Vec<_> = rows.into_iter().map(|row| row.event).collect();
        events.retain(|event| event.asset.is_some() && event.time.is_some());
        if events.len() < total {
            let count = total - events.len();
            self.console.warn(format!(
                "{count} readings lack an asset or a time; `input.asset` and `input.time` name those columns"
            ))?;
        }

        let (config, view) = (&self.node.config, self.node.view());
        let schema = view.snapshot.schema();
        let join = Join {
            schema,
            diagnoses: &config.diagnoses(schema),
            assembly: config.assembly(),
            before: config.work_orders.before,
            readings: config.work_orders.readings,
            normal_beyond: config.work_orders.normal_beyond,
        };
        let joined = join.run(events, &read.orders);
        let (orders, unmatched) = (read.orders.len(), joined.unmatched.len());
        self.list_unmatched(&attached.name, joined.unmatched)?;
        if joined.faults.is_empty() {
            return Err(Error::BadInput(
                "no work order matches a reading, so nothing was imported; see whether both files \
                 name assets alike, and `work_orders.time_zone` and `work_orders.before` are right"
                    .into(),
            ));
        }
        writeln!(
            self.console,
            "{} of {orders} work orders matched {} readings; {} more are taken as normal",
            orders - unmatched,
            joined.faults.len(),
            joined.normal.len(),
        )?;
        let mut rows = joined.faults;
        rows.extend(joined.normal);
        Ok((rows, bad + read.bad.len()))
    }

    fn read_orders(&self, input: impl Read, name: &str) -> Result<WorkOrders> {
        let mut bytes = Vec::new();
        if input.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 > MOST_BYTES {
            let error = format!("{name} has more than {MOST_BYTES} bytes; split it");
            return Err(Error::BadInput(error));
        }
        let (config, view) = (&self.node.config, self.node.view());
        let input = config.work_orders.input(&config.input);
        let headings = config.work_orders.headings();
        let read = read_orders(view.snapshot.schema(), &*bytes, &input, &headings)
            .map_err(|error| Error::BadInput(format!("{name}: {error}")))?;
        let bad = read.bad.iter().map(ToString::to_string);
        for remark in read.notes.iter().cloned().chain(bad) {
            self.console.warn(format!("{name}: {remark}"))?;
        }
        Ok(read)
    }

    fn list_unmatched(
        &self,
        name: &str,
        orders: impl IntoIterator<Item = (u64, impl Display)>,
    ) -> Result<()> {
        for (line, why) in orders {
            self.console.warn(format!("{name}: line {line}: {why}"))?;
        }
        Ok(())
    }
}

/// Why one order was not learned, or else the error that ends the job.
fn refusal(error: Error) -> Result<String> {
    match error {
        Error::Refused(Refusal::ReusedFeedbackId) => Ok(
            "this order was learned before with other content, which stands; amend it with `precedent feedback --asset`"
                .into(),
        ),
        Error::BadField(_) | Error::Unmatched(_) => Ok(error.to_string()),
        error => Err(error),
    }
}
