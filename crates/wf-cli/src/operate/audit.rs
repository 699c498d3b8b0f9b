//! `wf audit`.

use wf_runtime::{Audit, MAX_AUDIT_PAGE};

use super::{finding_unless, text};
use crate::link::Link;
use crate::{Stop, args, print};

pub(crate) async fn audit(args: args::Audit) -> Result<(), Stop> {
    let read = async |link: &Link| {
        let (mut after, mut all) = (None, None::<Audit>);
        loop {
            let query = [
                ("session", args.session.clone()),
                ("agent", args.agent.clone()),
                ("tool", args.tool.clone()),
                ("since", args.since.clone()),
                ("until", args.until.clone()),
                ("reveal", text(Some(args.reveal))),
                ("limit", text(Some(if args.totals { 1 } else { MAX_AUDIT_PAGE }))),
                ("after", after.take()),
            ];
            let mut page: Audit = link.get(&["audit"], &query).await?;
            page.entries.splice(0..0, all.take().into_iter().flat_map(|it| it.entries));
            page.entries.retain(|_| !args.totals);
            after = page.next.take().filter(|_| !args.totals);
            match after {
                None => return Ok(page),
                Some(_) => all = Some(page),
            }
        }
    };
    let audit = args.report.linked(read).await?;
    match (args.csv, args.totals) {
        (true, _) => print::audit_csv(&audit.entries)?,
        (_, true) => args.report.print(&audit.totals, print::audit_totals)?,
        _ => args.report.print(&audit, print::audit)?,
    }
    audit.unreadable.iter().for_each(|it| print::err(&print::plain(&format!("error: left out: {}", it.cause))));
    finding_unless(audit.unreadable.is_empty())
}
