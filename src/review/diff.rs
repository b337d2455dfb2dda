//! One good payload or run against one bad one.

use std::collections::HashMap;

use anyhow::{Result, bail};
use datafusion::prelude::lit;

use super::counts::{HistoryBuilder, WithoutPayload, each_cell, job_step_rows, step_rows};
use super::gate::Review;
use super::stored_run::StoredRun;
use super::stream::{Judged, Stream};
use super::streams::require_stored;
use super::waivers::Waivers;
use crate::detect::suspects::{ImageChange, image_changes};
use crate::detect::{self, Step};
use crate::model::payload;
use crate::model::rows::Image;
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
        let runs = [StoredRun::find(session, &names[0]).await?, StoredRun::find(session, &names[1]).await?];
        if let Some((id, _)) = names.iter().zip(&runs).find(|(name, run)| run.is_none() && !name.contains('.')) {
            bail!("the store has no run {id}; give its URL instead, and it is ingested");
        }
        let (payloads, mut warnings) = match &runs {
            [Some(good), Some(bad)] => ([good.payload.clone(), bad.payload.clone()], doubts_about_runs(good, bad)),
            [None, None] => (names.clone().map(Some), Vec::new()),
            _ => bail!("one side is a run and the other is not; give two payloads or two runs"),
        };
        if let [Some(good), Some(bad)] = &payloads {
            warnings.extend(doubt_about_payloads(good, bad));
        }
        Ok(Self { names, are_runs: runs[0].is_some(), payloads, warnings })
    }

    fn selection(&self, names: &[String], base: &Selection) -> Selection {
        let base = Selection { until: None, streams: Vec::new(), ..base.with_history() };
        if self.are_runs {
            Selection { runs: names.to_vec(), job_types: Vec::new(), ..base }
        } else {
            Selection { payloads: names.to_vec(), ..base }
        }
    }

    /// The two sides as a stream, with the stored payloads between them.
    pub async fn load(&self, session: &Session, base: &Selection) -> Result<Stream> {
        let [good, bad] = self.names.clone();
        let base = &base.of_all_owners();
        let names = [vec![good], self.payloads_between(session, base).await?, vec![bad]].concat();
        let builder = match self.are_runs {
            true => self.count_runs(session, base).await?,
            false => self.count_payloads(session, &names, base).await?,
        };
        let steps: Vec<_> = names.into_iter().map(|name| Step { time: payload::time(&name), name }).collect();
        Ok(Stream {
            name: self.payloads[1].as_deref().and_then(payload::stream),
            window: steps.len() - 1..steps.len(),
            least_run_ids: vec![String::new(); steps.len()],
            history: builder.build(steps),
        })
    }

    /// Oldest first. Two runs have none between them, nor have payloads of different streams.
    async fn payloads_between(&self, session: &Session, base: &Selection) -> Result<Vec<String>> {
        let [good, bad] = &self.names;
        let stream = payload::stream(good).filter(|stream| Some(stream) == payload::stream(bad).as_ref());
        let Some(stream) = stream.filter(|_| !self.are_runs) else { return Ok(Vec::new()) };
        let of_stream = session.view(&Selection { streams: vec![stream], ..self.selection(&[], base) }).await?;
        let stored = step_rows(&of_stream, WithoutPayload::Together).await?.into_iter().filter_map(|row| row.step);
        let (after, before) = (payload::order(good), payload::order(bad));
        let mut between: Vec<_> =
            stored.filter(|tag| after < payload::order(tag) && payload::order(tag) < before).collect();
        between.sort_by_cached_key(|tag| payload::order(tag));
        Ok(between)
    }

    async fn count_payloads(&self, session: &Session, tags: &[String], base: &Selection) -> Result<HistoryBuilder> {
        require_stored(session, "payload", self.names.iter().collect()).await?;
        let (view, mut builder) = (session.view(&self.selection(tags, base)).await?, HistoryBuilder::default());
        let steps: HashMap<&str, usize> = tags.iter().map(String::as_str).zip(0..).collect();
        for row in job_step_rows(&view).await? {
            builder.add_runs(steps[row.step.as_str()], &row.job, row.known_runs);
        }
        each_cell(&view, lit(true), |row| builder.add_cell(steps[row.step], row.job, row)).await?;
        Ok(builder)
    }

    /// Two runs that someone chose to compare are matched whatever their jobs, so both count as the bad one's.
    async fn count_runs(&self, session: &Session, base: &Selection) -> Result<HistoryBuilder> {
        let (mut builder, mut common_job) = (HistoryBuilder::default(), None);
        for step in [1, 0] {
            let view = session.view(&self.selection(&self.names[step..=step], base)).await?;
            for row in job_step_rows(&view).await? {
                builder.add_runs(step, common_job.get_or_insert(row.job).as_str(), row.known_runs);
            }
            each_cell(&view, lit(true), |row| builder.add_cell(step, common_job.as_deref().unwrap_or(row.job), row))
                .await?;
        }
        Ok(builder)
    }

    pub async fn review<'a>(
        &self,
        session: &Session,
        stream: &'a Stream,
        base: &Selection,
        waivers: &Waivers,
    ) -> Result<Review<'a>> {
        let names: Vec<_> = stream.history.steps.iter().map(|step| step.name.clone()).collect();
        let judged = Judged { stream, step: names.len() - 1, judgement: detect::judge_ends(&stream.history) };
        Review::with_details(session, vec![judged], &self.selection(&names, base), waivers).await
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
                require_stored(session, "payload", vec![tag]).await?;
                bail!("no stored run of {tag} brought its release-images-latest; ingest another of its runs");
            }
        }
        Ok(image_changes(&sides[0], &sides[1]))
    }
}

fn doubts_about_runs(good: &StoredRun, bad: &StoredRun) -> Vec<String> {
    let mut doubts = Vec::new();
    if good.job != bad.job {
        doubts.push("the runs are of different jobs, which may differ in more than the payload".to_owned());
    }
    for StoredRun { run_id, observed, payload, reached_payload, .. } in [good, bad] {
        if !observed {
            doubts.push(format!("run {run_id} is not observed, so it shows nothing to be absent"));
        }
        if payload.is_some() && *reached_payload == Some(false) {
            doubts.push(format!(
                "run {run_id} ended before its upgrade reached the payload, so it says nothing about that"
            ));
        }
    }
    doubts
}

fn doubt_about_payloads(good: &str, bad: &str) -> Option<String> {
    match [good, bad].map(payload::stream) {
        [Some(good), Some(bad)] if good != bad => {
            Some(format!("the payloads are of different streams, {good} and {bad}, so more may differ than one change"))
        }
        [first, second] if first == second && payload::order(good) > payload::order(bad) => {
            Some(format!("the good side, {good}, is newer than the bad one; the order is GOOD BAD"))
        }
        _ => None,
    }
}
