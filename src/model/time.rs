/// Every time in denylens is UTC.
pub type Time = chrono::DateTime<chrono::Utc>;
