//! One good payload or run against one bad one.

use anyhow::{Result, bail};

use super::streams::{HistoryBuilder, each_cell, require_stored, step_rows};
use super::waivers::Waivers;
use super::{Judged, Review, Stream};
use crate::detect::suspects::{ImageChange, image_changes};
use crate::detect::{self, Step};
use crate::model::payload;
use crate::model::rows::{Image, Run};
use crate::query::{Selection, Session, one_of};

/// Two sides that were found in the store.
pub struct Pair {
    /// Both are payloads, or both are run ids.
    names: [String; 2],
    are_runs: bool,
    payloads: [Option<String>; 2],
    pub warnings: Vec<String>,
}

impl Pair {
    pub async fn find(session: &Session, names: [String; 2]) -> Result<Self> {
        if names[0] == names[1] {
            bail!("both sides are {}; name two different payloads or runs", names[0]);
        }
        let view = session.view(&Selection::default()).await?;
        let runs: Vec<Run> = view.rows_where("SELECT * FROM runs", one_of("run_id", &names)).await?;
        let [good, bad] = names.each_ref().map(|name| runs.iter().find(|run| run.run_id == *name));
        let mut warnings = Vec::new();
        let payloads =
            match (
                good,
                bad,
                names.iter().find(|name| !name.contains('.') && runs.iter().all(|run| run.run_id != **name)),
            ) {
                (_, _, Some(id)) => bail!("the store has no run {id}; give its URL instead, and it is ingested"),
                (Some(good), Some(bad), _) => {
                    warnings.extend((good.job != bad.job).then(|| {
                        "the runs are of different jobs, which may differ in more than the payload".to_owned()
                    }));
                    warnings.extend(
                        [good, bad]
                            .into_iter()
                            .filter(|run| !run.observed)
                            .map(|run| format!("run {} is not observed, so it shows nothing to be absent", run.run_id)),
                    );
                    [good.payload.clone(), bad.payload.clone()]
                }
                (None, None, _) => names.clone().map(Some),
                _ => bail!("one side is a run and the other is not; give two payloads or two runs"),
            };
        if let [Some(good), Some(bad)] = payloads.each_ref().map(|tag| tag.as_deref().and_then(payload::stream))
            && good != bad
        {
            warnings.push(format!(
                "the payloads are of different streams, {good} and {bad}, so more may differ than one change"
            ));
        }
        if let [Some(good), Some(bad)] = &payloads
            && payload::stream(good) == payload::stream(bad)
            && payload::order(good) > payload::order(bad)
        {
            warnings.push(format!("the good side, {good}, is newer than the bad one; the order is GOOD BAD"));
        }
        Ok(Self { names, are_runs: good.is_some(), payloads, warnings })
    }

    fn selection(&self, names: &[String], base: &Selection) -> Selection {
        let base = Selection { until: None, streams: Vec::new(), ..base.with_history() };
        if self.are_runs {
            Selection { runs: names.to_vec(), job_types: Vec::new(), ..base }
        } else {
            Selection { payloads: names.to_vec(), ..base }
        }
    }

    /// The two sides as a stream of two steps.
    pub async fn load(&self, session: &Session, base: &Selection) -> Result<Stream> {
        if !self.are_runs {
            require_stored(session, "payload", &self.names).await?;
        }
        let mut builder = HistoryBuilder::default();
        builder.steps = self.names.iter().map(|name| Step { name: name.clone(), time: None }).collect();
        // Two runs that someone chose to compare are matched whatever their jobs.
        let mut common_job = None;
        for step in [1, 0] {
            let view = session.view(&self.selection(&self.names[step..=step], base)).await?;
            for row in step_rows(&view).await? {
                let job = if self.are_runs { common_job.get_or_insert(row.job) } else { &row.job };
                builder.add_known(step, job, row.known);
            }
            each_cell(&view, |row| builder.add_cell(step, common_job.as_deref().unwrap_or(row.job), row)).await?;
        }
        Ok(Stream {
            name: self.payloads[1].as_deref().and_then(payload::stream),
            history: builder.finish(),
            window: 1..2,
        })
    }

    pub async fn review<'a>(
        &self,
        session: &Session,
        stream: &'a Stream,
        base: &Selection,
        known: &Waivers,
    ) -> Result<Review<'a>> {
        let view = session.view(&self.selection(&self.names, base)).await?;
        Review::with_details(
            &view,
            vec![Judged { stream, step: 1, judgement: detect::judge_pair(&stream.history) }],
            known,
        )
        .await
    }

    pub async fn image_changes(&self, session: &Session) -> Result<Vec<ImageChange>> {
        let images: Vec<Image> = session
            .view(&Selection::default())
            .await?
            .rows_where("SELECT * FROM images", one_of("payload", self.payloads.iter().flatten()))
            .await?;
        let mut sides = Vec::new();
        for (name, tag) in self.names.iter().zip(&self.payloads) {
            let Some(tag) = tag else { bail!("run {name} has no payload, so it has no images to compare") };
            sides.push(images.iter().filter(|image| image.payload == *tag).collect::<Vec<_>>());
            if sides.last().is_some_and(Vec::is_empty) {
                require_stored(session, "payload", std::slice::from_ref(tag)).await?;
                bail!("no stored run of {tag} brought its release-images-latest; ingest another of its runs");
            }
        }
        Ok(image_changes(&sides[0], &sides[1]))
    }
}
