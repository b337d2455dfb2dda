mod commit;
mod connect;
mod fixture;
mod growth;
#[path = "../../../tests/it/minio.rs"]
mod minio;
mod suite;
mod upkeep;
