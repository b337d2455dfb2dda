//! What changed between a good and a bad payload: their images, and the pull requests of the changelogs between them.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use datafusion::prelude::{Expr, lit};

use crate::detect::suspects::{ImageChange, image_changes};
use crate::model::grouping::by_name;
use crate::model::payload;
use crate::model::rows::{Image, PullRequest};
use crate::query::{View, one_of};

/// Good, then bad.
pub type PayloadPair = [String; 2];

pub struct PayloadChanges {
    /// These two are by payload.
    images: HashMap<String, Vec<Image>>,
    pull_requests: HashMap<String, Vec<PullRequest>>,
    /// The payloads with a changelog after the good one, up to and including the bad one. Some may have no stored run.
    spans: HashMap<PayloadPair, Vec<String>>,
}

async fn payloads_in(view: &View, table: &'static str, filter: Expr) -> Result<impl Iterator<Item = String> + use<>> {
    let tags: Vec<(String,)> = view.rows_where(&format!("SELECT DISTINCT payload FROM {table}"), filter).await?;
    Ok(tags.into_iter().map(|(tag,)| tag))
}

impl PayloadChanges {
    /// Those of `payloads` whose images are stored.
    pub async fn with_images(view: &View, payloads: &BTreeSet<String>) -> Result<HashSet<String>> {
        Ok(payloads_in(view, "images", one_of("payload", payloads)).await?.collect())
    }

    pub async fn load(view: &View, pairs: &BTreeSet<PayloadPair>) -> Result<Self> {
        let logged = payloads_in(view, "pull_requests", lit(true)).await?;
        let mut logged: Vec<_> = logged.map(|tag| (payload::order(&tag), payload::stream(&tag), tag)).collect();
        logged.sort();
        let span = |pair @ [good, bad]: &PayloadPair| {
            let (after, until, of_bad) = (payload::order(good), payload::order(bad), payload::stream(bad));
            let between = logged.iter().filter(|(at, stream, _)| *stream == of_bad && after < *at && *at <= until);
            (pair.clone(), between.map(|(.., tag)| tag.clone()).collect())
        };
        let spans: HashMap<_, Vec<_>> = pairs.iter().map(span).collect();
        let ends = one_of("payload", BTreeSet::from_iter(pairs.iter().flatten()));
        let spanned = one_of("payload", BTreeSet::from_iter(spans.values().flatten()));
        let images = view.rows_where("SELECT * FROM images", ends).await?;
        let pull_requests = view.rows_where("SELECT * FROM pull_requests", spanned).await?;
        Ok(Self {
            images: by_name(images, |image: &Image| &image.payload),
            pull_requests: by_name(pull_requests, |change: &PullRequest| &change.payload),
            spans,
        })
    }

    pub fn images(&self, pair: &PayloadPair) -> Vec<ImageChange> {
        let [good, bad] = pair.each_ref().map(|tag| Vec::from_iter(self.images.get(tag).into_iter().flatten()));
        image_changes(&good, &bad)
    }

    pub fn pull_requests(&self, pair: &PayloadPair) -> Vec<&PullRequest> {
        self.spans.get(pair).into_iter().flatten().filter_map(|tag| self.pull_requests.get(tag)).flatten().collect()
    }
}
